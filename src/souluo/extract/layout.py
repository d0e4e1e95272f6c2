"""One walk over the parsed tree, which gives the page's blocks of text, the boxes around them, and its links."""

import re

from turbohtml import Element, Text

from souluo.extract import hints
from souluo.extract.hints import BODY
from souluo.text.folding import UNSPACED

MAX_DEPTH = 300  # below this many elements, the rest is read as one block
_BOXES = frozenset(
    "address article aside blockquote body button caption center dd details dialog dir div dl dt fieldset figcaption figure "  # noqa: SIM905
    "footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main marquee menu nav ol p pre section summary table "
    "tbody td tfoot th thead tr ul".split()
)
UNSEEN = frozenset(
    ["script", "style", "template", "noscript", "svg", "iframe", "object", "video", "audio", "canvas", "select"]
) | {"textarea", "head", "title", "rt", "rp", "annotation", "noframes", "noembed", "datalist"}
_WIDE = f"{UNSPACED}\u3001-\u303f\uff01-\uff5e"
_HAS_WIDE = re.compile("[\u2e80-\uffef]")
_WRAPPED = re.compile(f"\n(?<=[{_WIDE}]\n)\\s*(?=[{_WIDE}])")
_INVISIBLE = re.compile("[\0-\x08\x0e-\x1b\x7f\xad\u200b\u200e\u200f\u2060\ufeff\ue000-\uf8ff]")


def tidy(text: str) -> str:
    """One line of text. A source line break between two Chinese characters leaves no space."""
    text = text.strip()
    if text.isprintable() and "  " not in text:
        return text
    if "\n" in text and not text.isascii() and _HAS_WIDE.search(text, 0, 200):
        text = _WRAPPED.sub("", "\n".join([line.strip() for line in text.split("\n")]))
    text = " ".join(text.split())
    return text if text.isprintable() else " ".join(_INVISIBLE.sub("", text).split())


class Box:
    """A block-level element. It holds `blocks[start:end]`."""

    __slots__ = ("element", "end", "flags", "parent", "start", "tag")

    def __init__(self, element: Element, tag: str, parent: "Box | None", flags: int, start: int) -> None:
        self.element, self.tag, self.parent, self.flags = element, tag, parent, flags
        self.start = self.end = start


class Block:
    """A paragraph, a cell, a heading: text with no break in it."""

    __slots__ = ("box", "hidden", "linked", "text")

    def __init__(self, text: str, linked: float, box: Box, hidden: bool) -> None:
        self.text, self.box, self.hidden = text, box, hidden
        self.linked = linked  # the share of the text that is in links


class Layout:
    def __init__(self, body: Element) -> None:
        self.blocks: list[Block] = []
        self.boxes = [Box(body, "body", None, 0, 0)]  # in document order, so each comes after its parent
        self.anchors: list[tuple[Element, int, str]] = []  # each with the place of its block, and its text
        self.images: list[tuple[Element, int]] = []
        self._parts: list[str] = []
        self._linked = self._open_links = 0
        self._walk(body, self.boxes[0], False, 0)
        self._flush(self.boxes[0], False)
        self.boxes[0].end = len(self.blocks)

    def _flush(self, box: Box, hidden: bool) -> None:
        raw = "".join(self._parts)
        self._parts.clear()
        if text := tidy(raw):
            linked = 1.0 if self._open_links else min(1.0, self._linked / len(text))
            self.blocks.append(Block(text, linked, box, hidden))
        self._linked = 0

    def _walk(self, element: Element, box: Box, hidden: bool, depth: int) -> None:
        parts = self._parts
        for child in element.children:
            if type(child) is Text:
                text = child.data
                if parts or not text.isspace():
                    parts.append(text)
            elif type(child) is not Element or (tag := child.tag) in UNSEEN:
                continue
            elif depth > MAX_DEPTH:
                parts.append(child.remove("script, style").text)
            elif tag in _BOXES:
                self._enter(child, tag, box, hidden, depth + 1)
            elif tag == "br":
                self._flush(box, hidden)
            elif tag == "img":
                self.images.append((child, len(self.blocks)))
            elif tag == "a":
                self._link(child, box, hidden, depth + 1)
            elif not ((style := child.attr("style")) and hints.hides(style)) and child.attr("hidden") is None:
                self._walk(child, box, hidden, depth + 1)

    def _link(self, element: Element, box: Box, hidden: bool, depth: int) -> None:
        href = element.attr("href")
        if href is None:
            self._walk(element, box, hidden, depth)
            return
        text = tidy(element.text[:1000])
        if href[:1] == "#" and text in ("¶", "#", "§"):  # a heading's own link
            return
        self.anchors.append((element, len(self.blocks), text))
        before = len(self.blocks)
        self._open_links += 1
        self._walk(element, box, hidden, depth)
        self._open_links -= 1
        if len(self.blocks) == before:
            self._linked += len(text)

    def _enter(self, element: Element, tag: str, parent: Box, hidden: bool, depth: int) -> None:
        if self._parts:
            self._flush(parent, hidden)
        attr = element.attr
        if tag == "p":
            flags = hints.flags_of(tag, attr("class"), None, None, None)
        else:
            flags = hints.flags_of(tag, attr("class"), attr("id"), attr("role"), attr("itemprop"))
        if ((style := attr("style")) and hints.hides(style) and not flags & BODY) or attr("hidden") is not None:
            hidden = True
        box = Box(element, tag, parent, flags, len(self.blocks))
        self.boxes.append(box)
        self._walk(element, box, hidden, depth)
        if self._parts:
            self._flush(box, hidden)
        box.end = len(self.blocks)
