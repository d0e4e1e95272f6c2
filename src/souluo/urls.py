"""One spelling for each URL."""

import ada_url


def canonical(url: str, base: str | None = None, encoding: str = "utf-8") -> str | None:
    """The absolute form of `url`, with no fragment, or None if it is no http, https or file URL."""
    try:
        joined = ada_url.join_url(base, url) if base else ada_url.normalize_url(url)
    except ValueError:
        return None
    return joined.partition("#")[0] if joined.startswith(("http:", "https:", "file:")) else None


def host_of(url: str) -> str:
    """The host of a canonical URL, with its port if it has one."""
    return url.split("/", 3)[2]
