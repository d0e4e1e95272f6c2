"""Sitemaps, RSS and Atom feeds, and list fragments: sources of URLs.

They are scanned, not parsed: real ones are often not well-formed, and no entity can be expanded this way.
"""

import re
from xml.sax.saxutils import unescape

from souluo.extract.links import Links
from souluo.extract.scripts import stored_links
from souluo.model import Page

FEED_START = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF|datastore|recordset)[\s>]")
_ADDRESS = re.compile(
    r"<(?:loc|link|(?:sm|sitemap|ns\d):loc)>\s*(?:<!\[CDATA\[)?\s*([^<\]\s][^<\]]{0,2100})|<link\s([^<>]{1,2500})>"
)
_HREF = re.compile(r"href\s*=\s*[\"']([^\"']+)")
_ENTITIES = {"&quot;": '"', "&apos;": "'", "&#38;": "&", "&#038;": "&", "&#x26;": "&"}


def read_feed(url: str, source: str, encoding: str) -> Page:
    links = Links(url, url, encoding)
    is_index = "sitemapindex" in source[:4000]
    for address, attributes in _ADDRESS.findall(source):
        if attributes and not re.search(r"rel\s*=\s*[\"'](?:self|hub|edit|replies)", attributes):
            address = found[1] if (found := _HREF.search(attributes)) else ""
        links.add(unescape(address, _ENTITIES), role="feed" if is_index else "page")
    for href, text, role in stored_links(source) if "<record" in source else ():
        links.add(href, text, role, True)
    if not links.found and source.lstrip().startswith("http"):  # a sitemap may be one URL a line
        for line in source.splitlines():
            links.add(line)
    return Page(url, "feed", "xml", links=list(links.found.values()))
