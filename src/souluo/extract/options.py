"""What an operator can say about how a site is read."""

from msgspec import Struct

from souluo.settings import Crawling, EntityRule


class ReadOptions(Struct, frozen=True):
    encoding: str | None = None
    content: str | None = None  # a CSS selector for the main text
    ignore: str | None = None
    entities: tuple[EntityRule, ...] = ()

    @classmethod
    def of(cls, site: Crawling, entities: list[EntityRule]) -> "ReadOptions":
        return cls(site.encoding, site.content, site.ignore, tuple(entities))
