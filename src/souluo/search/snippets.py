"""Where the query stands in a text, and the stretch of it that is shown. Marks land on the original characters.

Ten snippets are half of a search's time, so the work is left to `find` and `replace`: a pattern made for the query
would take longer to compile than the search to run.
"""

import re
from bisect import bisect_right
from html import escape

from souluo.index.entries import Stored
from souluo.search.words import Word
from souluo.text.analysis import Analysis, is_run, units
from souluo.text.folding import fold
from souluo.text.words import stem_of

_CHINESE_CHARS, _LATIN_CHARS = 110, 220
_MAX_NEEDLES = 24
_TRIED_PLACES, _TRIED_WORDS = 3, 500
_PARTS_PAST_BEST = 8  # a long page is not read to its end for a slightly better snippet
_OPEN, _CLOSE = "\ud800", "\ud801"  # no stored text holds a lone surrogate
_MASKED = re.compile("\0+")
_WORD_END = re.compile(r"[^\W\u0e01-\U000323af_]*")
_CLAUSE_START = re.compile(r".*(?:[\n。！？；]|[.!?] )|.*?[，、, ]", re.DOTALL)


class Marker:
    """Finds one query's words."""

    def __init__(self, stretches: list[list[Word]], analysis: Analysis) -> None:
        words = [word for row in stretches for word in row]
        words = [word for word in words if not word.is_stop] or words
        literal = [word.signed or word.typed for word in words if word.signed or word.typed]
        found = [unit for word in words if not (word.signed or word.typed) for unit in word.units]
        found += [unit for word in words for other in word.others for unit in units(other)]
        runs = [unit for unit in found if is_run(unit)]
        self._characters = list(dict.fromkeys("".join(runs)))
        # For a word of a spaced script: the start that all its forms share, and the stems that a find may have.
        self._stems: dict[str, set[str]] = {}
        for unit in (unit for unit in found if unit not in runs):
            self._stems.setdefault(_start_of(unit), set()).add(stem_of(unit))
        wholes = ["".join([word.text for word in row]) for row in stretches if len(row) > 1]
        needles = [*runs, *filter(is_run, wholes), *self._stems, *literal]
        self._needles = sorted(dict.fromkeys(needles), key=len, reverse=True)[:_MAX_NEEDLES]
        self._inner = [
            part
            for run in runs
            if len(run) > 2
            for part in analysis.dictionary.nested_words(run)
            if 1 < len(part) < len(run)
        ]
        self._inner += [unit.lower() for word in words if word.typed for unit in word.units if len(unit) > 1]
        self._padded = [" ".join(run) for run in runs if len(run) > 1]
        self._has_letters = any(needle[0] < "\u0e01" for needle in self._needles)

    def _folded(self, text: str, is_plain: bool) -> str:
        return text if is_plain and not self._has_letters else fold(text)

    def _present(self, folded: str) -> list[str]:
        """The needles that a text holds, or failing those, the shorter words inside them."""
        present = [needle for needle in self._needles if needle in folded]
        if not present and " " in folded:  # a padded label, such as 通 知
            present = [needle for needle in self._padded if needle in folded]
        return present + [
            part for part in self._inner if part in folded and not any(part in needle for needle in present)
        ]

    def marked(self, text: str, *, is_plain: bool = False) -> str:
        folded = self._folded(text, is_plain)
        return self._html(text, folded, self._present(folded))

    def lines_with_a_word(self, text: str, *, is_plain: bool) -> list[int]:
        """For each word of two characters or more, the first line that has it."""
        folded = self._folded(text, is_plain)
        starts = [
            self._next(text, folded, needle, 0)[0] for needle in self._needles if len(needle) > 1 and needle in folded
        ]
        return [text.count("\n", 0, start) for start in starts if start >= 0]

    def shares_enough(self, stored: Stored, common: dict[str, float]) -> bool:
        """Whether a document has more of the query than one common character."""
        text = f"{stored.document.title}\n{str(stored.parts[self._best_part(stored)], 'utf-8')}"
        folded = self._folded(text, stored.is_plain)
        held = [char for char in self._characters if char in folded]
        return (
            len(held) > 1
            or any(char not in common for char in held)
            or any(needle in folded for needle in self._needles if needle[0] < "\u0e01")
        )

    def snippet(self, stored: Stored) -> tuple[str, int | None]:
        """The snippet, and the offset in the main text of the match that it shows."""
        part = self._best_part(stored) if len(stored.parts) > 1 else 0
        whole, offset = str(stored.parts[part], "utf-8"), stored.starts[part]
        main_chars = max(stored.text_chars - offset, 0)
        for text, is_main in ((whole[:main_chars], True), (whole[main_chars:].lstrip(), False)):
            folded = self._folded(text, stored.is_plain)
            if present := self._present(folded):
                width = _width(text)
                if (first := self._best_place(text, folded, present, width)) >= 0:
                    return self._stretch(text, folded, present, first, width), offset + first if is_main else None
        folded = self._folded(whole, stored.is_plain)
        if (
            self._characters
            and not stored.document.description
            and (held := [char for char in self._characters if char in folded])
        ):
            return self._stretch(
                whole, folded, held, self._best_place(whole, folded, held, _CHINESE_CHARS), _CHINESE_CHARS
            ), None
        text = (stored.document.description or str(stored.parts[0], "utf-8")[: stored.text_chars])[: _LATIN_CHARS + 1]
        return self._stretch(text, fold(text), self._needles, 0, _width(text)), None

    def _best_part(self, stored: Stored) -> int:
        """The first part with the most of the query. Where folding would change nothing, the bytes are searched."""
        needles = [needle.encode() for needle in self._needles]
        best, best_weight, most = 0, 0, sum(map(len, needles))
        for place, part in enumerate(stored.parts):
            content = bytes(part) if stored.is_plain else fold(str(part, "utf-8")).encode()
            content = content.lower() if self._has_letters else content
            held = [needle for needle in needles if needle in content]
            if self._stems and sum(map(len, held)) > best_weight:  # the letters may be inside another word
                text = str(part, "utf-8")
                folded = fold(text)
                held = [needle for needle in held if self._next(text, folded, needle.decode(), 0)[0] >= 0]
            weight = sum(map(len, held))
            if weight > best_weight:
                best, best_weight = place, weight
            if weight == most or (best_weight and place >= best + _PARTS_PAST_BEST):
                break
        return best

    def _next(self, text: str, folded: str, needle: str, start: int) -> tuple[int, int]:
        """The next span of a needle from `start` on, or -1."""
        start = folded.find(needle, start)
        if needle not in self._stems:
            return start, start + len(needle)
        for _ in range(_TRIED_WORDS):
            if start < 0 or (end := _word_at(text, folded, start, needle, self._stems[needle])):
                return start, 0 if start < 0 else end
            start = folded.find(needle, start + 1)
        return -1, 0

    def _best_place(self, text: str, folded: str, present: list[str], width: int) -> int:
        """Of the first places of the longest word, the one with the most other words near it."""
        best, best_count = -1, 0
        for needle in present:
            start, _ = self._next(text, folded, needle, 0)
            for _ in range(_TRIED_PLACES if len(present) > 1 else 0):
                if start < 0:
                    break
                near = folded[max(0, start - width // 4) : start + width * 3 // 4]
                if (count := len([other for other in present if other in near])) > best_count:
                    best, best_count = start, count
                    if count == len(present):
                        break
                start, _ = self._next(text, folded, needle, start + width // 2)
            if best >= 0 or start >= 0:
                return start if best < 0 else best
        return -1

    def _stretch(self, text: str, folded: str, present: list[str], first: int, width: int) -> str:
        """The text around `first`, from the start of its sentence if that is near."""
        start = max(0, min(first - width // 4, len(text) - width))
        if start and (lead := _CLAUSE_START.match(text, start, min(first, start + width // 4))):
            start = lead.end()
        end = start + width
        if end < len(text) and text[end] < "\u0e01" and (space := text.rfind(" ", end - 20, end)) > first:
            end = space
        body = " ".join(self._html(text[start:end], folded[start:end], present).split())
        return "…" * (start > 0 and text[start - 1] not in "\n。！？") + body + "…" * (end < len(text))

    def _html(self, text: str, folded: str, needles: list[str]) -> str:
        mask = folded
        for needle in needles:
            if needle not in self._stems:
                mask = mask.replace(needle, "\0" * len(needle))
                continue
            start, end = self._next(text, folded, needle, 0)
            while start >= 0:
                mask = mask[:start] + "\0" * (end - start) + mask[end:]
                start, end = self._next(text, folded, needle, end)
        if "\0" not in mask:
            return escape(text)
        parts, done = list[str](), 0
        for found in _MASKED.finditer(mask):
            start, end = found.span()
            parts += text[done:start], _OPEN, text[start:end], _CLOSE
            done = end
        return escape("".join(parts) + text[done:]).replace(_OPEN, "<mark>").replace(_CLOSE, "</mark>")


def section_at(stored: Stored, offset: int) -> int:
    """The place of the section that holds this offset, or -1."""
    return bisect_right(stored.document.sections, offset, key=lambda section: section.start) - 1


def _start_of(unit: str) -> str:
    word, root = unit.lower(), stem_of(unit)
    while not word.startswith(root) or (len(root) > 3 and root[-1] in "eiy"):
        root = root[:-1]
    return root if len(root) >= min(3, len(word)) else word


def _word_at(text: str, folded: str, start: int, needle: str, roots: set[str]) -> int:
    """Where the word that starts here ends, or 0 if it is another word. A capital starts a word inside a name."""
    before = folded[start - 1] if start else " "
    if before.isalnum() and before < "\u0e01" and not text[start].isupper() and before.isdigit() == needle[0].isdigit():
        return 0
    end = max(_WORD_END.match(folded, start, start + 80).end(), start + 1)  # type: ignore[union-attr]
    if stem_of(folded[start:end]) in roots:
        return end
    word = text[start:end]
    if word.isalpha() and (word.isupper() or word[1:].islower()):
        return 0
    breaks = (
        at
        for at in range(start + len(needle), end)
        if text[at].isupper() or text[at].isdigit() != text[at - 1].isdigit()
    )
    return next((at for at in breaks if stem_of(folded[start:at]) in roots), 0)


def _width(text: str) -> int:
    sample = text[:80]
    return _CHINESE_CHARS if len(sample.encode()) > 1.6 * len(sample) else _LATIN_CHARS
