"""Where the query stands in a text, and the stretch of it that is shown. Marks land on the original characters."""

import re
from bisect import bisect_right
from html import escape
from os.path import commonprefix

from souluo.index.entries import Stored
from souluo.search.words import Word
from souluo.text.analysis import Analysis, is_run, units
from souluo.text.folding import fold
from souluo.text.words import plain, stem_of

Span = tuple[int, int, int]  # start, end, which needle
_CHINESE_CHARS, _LATIN_CHARS = 110, 220
_MAX_NEEDLES = 24
_PARTS_PAST_BEST = 24  # a long page is not read to its end for a slightly better snippet
_WORD_END = re.compile(r"[^\W\u0e01-\U000323af_]*")
_CLAUSE_START = re.compile(r".*(?:[\n。！？；]|[.!?] )|.*?[，、, ]", re.DOTALL)


class Marker:
    """Finds one query's words. Plain `find` is used throughout: compiling a pattern costs more than a search."""

    def __init__(self, stretches: list[list[Word]], analysis: Analysis) -> None:
        words = [word for row in stretches for word in row]
        words = [word for word in words if not word.is_stop] or words
        found = [word.signed for word in words if word.signed]
        for word in words:
            found += [
                *(word.units if not word.signed else ()),
                *(unit for other in word.others for unit in units(other)),
            ]
        runs = [unit for unit in found if is_run(unit)]
        self._characters = list(dict.fromkeys("".join(runs)))
        inner = [
            part for run in runs if len(run) > 2 for part in analysis.dictionary.nested_words(run) if len(part) > 1
        ]
        wholes = ["".join(word.text for word in row) for row in stretches if any(word.is_stop for word in row)]
        self._needles = [_needle(unit) for unit in dict.fromkeys([*found, *inner, *filter(is_run, wholes)])][
            :_MAX_NEEDLES
        ]
        self._bytes = [(text.encode(), len(text) if root is None else 3) for text, root in self._needles]
        self._has_letters = any(text.isascii() for text, _ in self._needles)

    def spans(self, text: str, most: int = 12) -> list[Span]:
        """In order, and up to `most` of each word."""
        folded, spans = fold(text), []
        for which, (needle, root) in enumerate(self._needles):
            start, left, tries = folded.find(needle), most, most + 200
            while start >= 0 and left and tries:
                end = start + len(needle) if root is None else _word_at(text, folded, start, needle, root)
                if end:
                    spans.append((start, end, which))
                    left -= 1
                start, tries = folded.find(needle, start + len(needle)), tries - 1
        if not spans and self._characters:
            spans = [
                (at, at + 1, which) for which, char in enumerate(self._characters) if (at := folded.find(char)) >= 0
            ]
        spans.sort()
        return spans

    def shares_enough(self, stored: Stored, common: dict[str, float]) -> bool:
        """Whether a document has more of the query than one common character."""
        document = stored.document
        folded = fold(f"{document.title}\n{str(stored.parts[self._best_part(stored)], 'utf-8')}")
        held = [char for char in self._characters if char in folded]
        is_beyond = len(held) > 1 or any(char not in common for char in held)
        return is_beyond or any(needle in folded for needle, root in self._needles if root is not None)

    def marked(self, text: str, most: int = 20) -> str:
        spans = self.spans(text, most)
        return _html(text, 0, len(text), spans if not spans or self._is_word(text, spans[0]) else [])

    def _is_word(self, text: str, span: Span) -> bool:
        return span[1] - span[0] > 1 or any(needle == fold(text[span[0]]) for needle, _ in self._needles)

    def snippet(self, stored: Stored) -> tuple[str, int | None]:
        """The snippet, and the offset of its first mark in the text."""
        part = self._best_part(stored)
        text, offset = str(stored.parts[part], "utf-8"), stored.starts[part]
        main_end = stored.text_chars - offset
        spans = self.spans(text)
        if not spans:
            text = stored.document.description or str(stored.parts[0], "utf-8")[: stored.text_chars]
            return _stretch(text, 0, len(text), 0, self.spans(text[:400])), None
        in_main = [span for span in spans if span[0] < main_end]
        first = _densest(in_main or spans, _width(text) * 3 // 4)
        low, high = (0, min(main_end, len(text))) if in_main else (max(main_end + 1, 0), len(text))
        if len(spans) >= 12:  # some later ones were not looked for
            near = max(low, first - 100)
            spans = [(near + a, near + b, which) for a, b, which in self.spans(text[near : first + _LATIN_CHARS], 60)]
        return _stretch(text, low, high, first, spans, continued=part > 0), offset + first if in_main else None

    def _best_part(self, stored: Stored) -> int:
        """The first part with the most of the query.

        Folding barely changes Simplified Chinese or English, so their parts are searched as the bytes that they are.
        """
        is_plain = stored.document.language.startswith(("zh-cn", "en"))
        best, best_weight, most = 0, 0, sum([weight for _, weight in self._bytes])
        for is_folded in (False, True)[not is_plain :] if len(stored.parts) > 1 else ():
            for place, part in enumerate(stored.parts):
                content = fold(str(part, "utf-8")).encode() if is_folded else bytes(part).lower() if self._has_letters else bytes(part)
                weight = sum([weight for needle, weight in self._bytes if needle in content])
                if weight > best_weight:
                    best, best_weight = place, weight
                if weight == most or (best_weight and place >= best + _PARTS_PAST_BEST):
                    break
            if best_weight:
                break
        return best


def section_at(stored: Stored, offset: int) -> int:
    """The place of the section that holds this offset, or -1."""
    return bisect_right(stored.document.sections, offset, key=lambda section: section.start) - 1


def _needle(unit: str) -> tuple[str, str | None]:
    """What to look for, and for a word of a spaced script the stem that a find must have."""
    if is_run(unit) or not unit.isalnum():
        return unit, None
    root = stem_of(unit)
    shared = commonprefix([unit.lower(), root if plain(unit) == unit.lower() else ""])  # noqa: RUF071
    shared = shared[:-1] if len(shared) > 3 and shared[-1] in "eiy" else shared
    return shared if len(shared) >= min(3, len(unit)) else unit.lower(), root


def _word_at(text: str, folded: str, start: int, needle: str, root: str) -> int:
    """Where the word that starts here ends, or 0 if it is another word. A capital starts a word inside a name."""
    before = folded[start - 1] if start else " "
    if before.isalnum() and before < "\u0e01" and not text[start].isupper() and before.isdigit() == needle[0].isdigit():
        return 0
    end = _WORD_END.match(folded, start).end()  # type: ignore[union-attr]
    if stem_of(folded[start : max(end, start + 1)]) == root:
        return end
    inner = (at for at in range(start + len(needle), min(end, start + 40)) if not text[at].islower())
    is_part = not text[start:end].isupper() and not text[start:end].isdigit()
    return next((at for at in inner if is_part and stem_of(folded[start:at]) == root), 0)


def _width(text: str) -> int:
    return _CHINESE_CHARS if len(text[:200].encode()) > 1.8 * len(text[:200]) else _LATIN_CHARS


def _densest(spans: list[Span], width: int) -> int:
    """The start of the span from which a snippet shows the most different words."""
    best, best_weight, kinds = spans[0][0], 0, len({span[2] for span in spans})
    for place, (start, _, _) in enumerate(spans if kinds > 1 else ()):
        seen = {which: end - at for at, end, which in spans[place : place + 12] if end - start <= width}
        weight = len(seen) + min(sum(seen.values()), 20)
        if weight > best_weight:
            best, best_weight = start, weight
            if len(seen) == kinds:
                break
    return best


def _stretch(text: str, low: int, high: int, first: int, spans: list[Span], *, continued: bool = False) -> str:
    """The text around `first`, from the start of its sentence if that is near."""
    width = _width(text[first:high]) if high - first > 100 else _width(text)
    start = max(low, min(first - width // 4, high - width))
    if start > low and (lead := _CLAUSE_START.match(text, start, min(first, start + width // 4))):
        start = lead.end()
    end = min(high, start + width)
    if end < high and text[end].isascii():
        end = max(text.rfind(" ", end - 20, end), end - 20 * (" " in text[end - 20 : end]))
    body = " ".join(_html(text, start, end, spans).split())
    is_cut = (start > low and text[start - 1] not in "\n。！？") or (continued and start == 0 and text[:1].islower())
    return "…" * is_cut + body + "…" * (end < high)


def _html(text: str, start: int, end: int, spans: list[Span]) -> str:
    parts: list[str] = []
    done = start
    for first, last, _ in spans:
        if start <= first < end and last > done:
            if first > done or not parts:
                parts += ["</mark>" * bool(parts), escape(text[done:first]), "<mark>"]
            parts.append(escape(text[max(first, done) : last]))
            done = last
    return "".join([*parts, "</mark>" * bool(parts), escape(text[done:end])])
