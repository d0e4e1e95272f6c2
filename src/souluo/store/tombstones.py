"""What the operator removed: a URL or a record's key, or all that start with a prefix, written `prefix*`."""


class Tombstones:
    def __init__(self, patterns: list[str]) -> None:
        self._exact = {_bare(pattern) for pattern in patterns if not pattern.endswith("*")}
        self._prefixes = tuple(_bare(pattern[:-1]) for pattern in patterns if pattern.endswith("*"))

    def __contains__(self, url: str) -> bool:
        return bool(self._exact or self._prefixes) and (
            (bare := _bare(url)) in self._exact or bare.startswith(self._prefixes)
        )


def _bare(url: str) -> str:
    """A page that is removed does not come back by changing to https."""
    return f"http{url[5:]}" if url.startswith("https:") else url
