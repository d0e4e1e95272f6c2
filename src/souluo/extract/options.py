"""What an operator can say about how a site is read."""

import re

from msgspec import Struct

from souluo.errors import UsageError
from souluo.settings import Crawling, EntityRule


class ReadOptions(Struct, frozen=True):
    encoding: str | None = None
    content: str | None = None  # a CSS selector for the main text
    ignore: str | None = None
    entities: tuple[EntityRule, ...] = ()
    links: bool = True  # resolving them is a third of the work

    @classmethod
    def of(cls, site: Crawling, entities: list[EntityRule]) -> "ReadOptions":
        return cls(site.encoding, site.content, site.ignore, tuple(entities))

    def check(self) -> None:
        """Refuse a wrong selector or encoding now, not on every page."""
        if self == ReadOptions():
            return
        import turbohtml
        from w3lib.encoding import resolve_encoding

        if self.encoding and not resolve_encoding(self.encoding):
            raise UsageError(f"encoding is {self.encoding!r}, which is not known. Try utf-8, gb18030 or big5.")
        fields = [split_selector(selector)[0] for rule in self.entities for selector in rule.fields.values()]
        for selector in filter(
            None, [self.content, self.ignore, *fields, *(s for rule in self.entities for s in rule.require)]
        ):
            try:
                turbohtml.parse("").select(selector)
            except (ValueError, RecursionError) as error:
                raise UsageError(f"{selector!r} is not a CSS selector: {error}") from None


def split_selector(selector: str) -> tuple[str, str]:
    """The CSS, and the attribute after its `@`."""
    found = re.fullmatch(r"(.*\S)\s*@([\w:-]+)", selector.strip(), re.DOTALL)
    return (found[1], found[2]) if found else (selector, "")
