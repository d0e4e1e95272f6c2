"""The words of a stretch of a query: what each must match, and how each scores."""

import re
from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from msgspec import Struct

from souluo.index.plan import Field, Node, Term, any_of, in_a_row
from souluo.search.wordlists import WordLists
from souluo.text.analysis import Analysis, is_run, phrase, units
from souluo.text.cutting import pairs
from souluo.text.folding import fold
from souluo.text.words import signed_names, stem_of


class Weights(Struct):
    """Each multiplies a BM25 score. docs/ranking.md shows what each is worth."""

    character: float = 1.0
    word: float = 0.15
    pair: float = 0.28
    stem: float = 1.1  # a word of a spaced script stands for its characters too
    anywhere: float = 0.6  # a stem in any part of the page, menus included
    neighbours: float = 0.2  # two stems in a row
    whole: float = 0.1  # a short query, unbroken
    title: float = 0.3  # times the weight in the text
    stop: float = 0.4  # times the weight of any other word
    expansion: float = 0.35  # a synonym's most, as a share of the typed word's rarity


WEIGHTS = Weights()
_SHORT_CHARS = 4  # a stretch this short is one thing, so its stop words count
_NOT_HAN = re.compile("([\u30a1-\u30ff]+|[\u3041-\u309f]+|[\uac00-\ud7a3]+|[\u0e01-\u17d3]+)")
_JOINERS = "._-:'@"
_WHOLE_GRAMS = 7
_LONGEST_ENTRY = 4  # words that may join into one entry of the synonyms

Leaf = tuple[Field, tuple[str, ...]]
Scoring = dict[str, dict[Leaf, float]]  # by the signal's name, which `explain` shows


class Word(NamedTuple):
    units: tuple[str, ...]  # several for 5.10.46 and 7号, which must stand in a row
    is_stop: bool = False
    others: tuple[str, ...] = ()  # synonyms, or the words that its pinyin spells
    signed: str = ""  # c++, where the unit is c
    typed: str = ""  # folded, where there are several units

    @property
    def text(self) -> str:
        return "".join(self.units).lower()


def cut(chunk: str, analysis: Analysis, lists: WordLists) -> list[Word]:
    """The words of text that was typed without a space."""
    rows: list[list[str]] = []
    folded, end = fold(chunk), 0
    for unit in units(chunk):
        start = folded.find(unit.lower(), end)
        between, end = folded[end:start], start + len(unit)
        last = rows[-1][-1] if rows else ""
        if is_run(unit):
            first, *rest = _words_of(unit, analysis)
            if last and not between and len(first) == 1 and first not in lists.stop_words:
                rows[-1].append(first)
            else:
                rows.append([first])
            rows += [[word] for word in rest]
        elif last and not is_run(last) and len(between) == 1 and between in _JOINERS:
            rows[-1].append(unit)
        else:
            rows.append([unit])
    is_short = len(chunk) <= _SHORT_CHARS and len(rows) > 1
    signs = {name.strip("+#."): name for name in signed_names(folded)}
    words = []
    for row in rows:
        text = "".join(row).lower()
        is_stop = not is_short and text in lists.stop_words and not row[0][1:].isupper()
        words.append(Word(tuple(row), is_stop, (), signs.get(text, ""), _as_typed(row, folded) if len(row) > 1 else ""))
    return words


def _as_typed(row: list[str], folded: str) -> str:
    spellings = (sign.join(row).lower() for sign in ("", *_JOINERS))
    return next((spelling for spelling in spellings if spelling in folded), "")


def _words_of(run: str, analysis: Analysis) -> list[str]:
    """The dictionary knows Chinese alone. A stretch of katakana, hiragana or another script is one word."""
    if not _NOT_HAN.search(run):
        return analysis.dictionary.words(run)
    parts = [part for part in _NOT_HAN.split(run) if part]
    return [word for part in parts for word in ([part] if _NOT_HAN.match(part) else analysis.dictionary.words(part))]


def with_synonyms(words: list[Word], lists: WordLists) -> list[Word]:
    """Joins the words that make up an entry, and gives each entry its other wordings."""
    joined, start = [], 0
    texts = [word.signed or word.text for word in words]
    while start < len(words):
        for end in range(min(len(words), start + _LONGEST_ENTRY), start, -1):
            if others := lists.synonyms.get("".join(texts[start:end])):
                row = tuple(units(" ".join(unit for word in words[start:end] for unit in word.units)))
                joined.append(words[start]._replace(units=row, is_stop=False, others=tuple(others)))
                break
        else:
            joined.append(words[start])
        start = end
    return joined


def matching(parts: list[str] | tuple[str, ...], analysis: Analysis) -> Node:
    """The documents where these units stand in a row."""
    grams = phrase(list(parts))
    if len(grams) == 1 and len(grams[0]) == 1 and is_run(grams[0]):
        return Term("terms" if analysis.is_default else "words", grams[0])
    return in_a_row("grams", grams)


def wording(text: str, analysis: Analysis) -> Node:
    signed = signed_names(text)
    return Term("terms", text) if signed == [text] else matching(units(text), analysis)


def word_match(word: Word, analysis: Analysis) -> Node:
    typed = Term("terms", word.signed) if word.signed else matching(word.units, analysis)
    is_stem = isinstance(typed, Term) and typed.field == "grams" and typed.text.isascii()
    inside_names = [Term("terms", typed.text)] if is_stem and isinstance(typed, Term) else []
    return any_of(typed, *inside_names, *(wording(other, analysis) for other in word.others))


def scoring(stretches: list[list[Word]], analysis: Analysis) -> Scoring:
    """The weight of each leaf, for stretches of words that were typed without a space."""
    signals: Scoring = defaultdict(lambda: defaultdict(float))
    all_stop = all(word.is_stop for words in stretches for word in words)

    def add(signal: str, token: str, weight: float) -> None:
        signals[signal]["terms", (token,)] += weight
        signals["title"]["title", (token,)] += weight * WEIGHTS.title

    row: list[tuple[str, float]] = []
    for words in stretches:
        run: list[tuple[str, float]] = []
        for word in words:
            weight = WEIGHTS.stop if word.is_stop and not all_stop else 1.0
            if word.signed:
                signals["words"]["terms", (word.signed,)] += WEIGHTS.stem
            for unit in word.units:
                if not is_run(unit):
                    row.append((root := stem_of(unit), weight))
                    add("words", root, weight * WEIGHTS.stem)
                    signals["words"]["grams", (root,)] += weight * WEIGHTS.anywhere
                    run.append(("", 0.0))
                    continue
                row.append(("", 0.0))
                run += [(char, weight) for char in unit]
                if analysis.is_default:
                    for char in unit:
                        add("characters", char, weight * WEIGHTS.character)
                    for inner in analysis.dictionary.nested_words(unit) if len(unit) > 1 else ():
                        if len(inner) > 1:
                            add("words", inner, weight * WEIGHTS.word)
        text = "".join(char or " " for char, _ in run)
        if not analysis.is_default:
            for token in (token for part in text.split() for token in analysis.cut(part)):
                add("words", token, run[text.index(token)][1] * WEIGHTS.stem)
            continue
        for pair, ((_, one), (_, other)) in zip(pairs(text), pairwise(run), strict=True):
            if " " not in pair:
                signals["closeness"]["grams", (pair,)] += min(one, other) * WEIGHTS.pair
        if len(words) > 1 and " " not in text and 2 < len(text) <= _WHOLE_GRAMS:
            signals["closeness"]["grams", tuple(pairs(text))] += WEIGHTS.whole
    for (first, one), (second, other) in pairwise(row):
        if one == other == 1:
            signals["closeness"]["grams", (first, second)] += WEIGHTS.neighbours
    return signals
