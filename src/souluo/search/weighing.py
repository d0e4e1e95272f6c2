"""The leaves that score a query, given what the index holds."""

from collections import defaultdict

from souluo.index.plan import AllOf, AnyOf, Field, Node, Phrase, Term, Weighted, in_a_row
from souluo.search.snapshot import Snapshot
from souluo.search.words import WEIGHTS, Scoring, Word, matching, scoring, wording
from souluo.text.analysis import built_in_stop_words, phrase, units

_MAX_LEAVES = 200  # a longer query is scored by its rarest
_RARE_SHARE = 0.02  # of the documents: a character in fewer makes a partial match by itself
_COSTLY_DOCUMENTS, _COSTLY_SHARE, _KEPT_LEAVES = 4000, 0.05, 2
_MOST_BM25 = 2.2  # times its idf, what one leaf can score


class Weighing:
    def __init__(self, stretches: list[list[Word]], snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        signals = scoring(stretches, snapshot.analysis)
        tokens = list({(field, token) for leaves in signals.values() for field, row in leaves for token in row})
        self._counts = dict(zip(tokens, snapshot.frequencies(tokens), strict=True))
        self.signals: dict[str, list[Weighted]] = defaultdict(list)
        self.ideal = 0.0  # the score of a document of average length that holds each term once
        self.common_characters: dict[str, float] = defaultdict(float)  # the most that each can score
        self._weigh(signals)
        for word in (word for words in stretches for word in words if word.others):
            self._expand(word)
        leaves_found = [weighted for leaves in self.signals.values() for weighted in leaves]
        if len(leaves_found) > _MAX_LEAVES:
            kept = set(sorted(leaves_found, key=lambda item: -item[1] * self._rarity(item[0]))[:_MAX_LEAVES])
            self.signals = {name: [item for item in items if item in kept] for name, items in self.signals.items()}
        self.leaves = tuple(weighted for leaves in self.signals.values() for weighted in leaves)

    def _weigh(self, signals: Scoring) -> None:
        """In a large collection a very common character costs the most and tells the least: its words stand for it."""
        counts, idf, size = self._counts, self._snapshot.idf, self._snapshot.view.size
        costly = max(_COSTLY_DOCUMENTS, size * _COSTLY_SHARE)
        rarest = sorted([count for (field, _), count in counts.items() if count and field != "title"])[:_KEPT_LEAVES]
        costly = max([costly, *rarest])
        for signal, leaves in signals.items():
            for (field, row), weight in leaves.items():
                token = row[0]
                if len(row) > 1:
                    if weight and all(0 < counts[field, token] <= costly for token in row):
                        self.signals[signal].append((Phrase(field, row), weight))
                    continue
                count, in_text = counts[field, token], counts.get(("terms", token), 0)
                if (len(token) == 1 or token in built_in_stop_words()) and max(count, in_text) > costly:
                    continue
                score = weight * idf(count)
                if count and weight:
                    self.signals[signal].append((Term(field, token), weight))
                if field == "terms":
                    self.ideal += score
                if signal in ("characters", "title") and len(token) == 1 and count and in_text > _RARE_SHARE * size:
                    self.common_characters[token] += score * _MOST_BM25

    def _expand(self, word: Word) -> None:
        """However rare another wording is, it scores below the typed one."""
        typed = matching(word.units, self._snapshot.analysis) if word.units else None
        is_known = isinstance(typed, Term | Phrase) and self.can_match(typed)
        for other in word.others:
            leaf = wording(other, self._snapshot.analysis)
            if isinstance(leaf, Term | Phrase) and self.can_match(leaf):
                share = self._rarity(typed) / self._rarity(leaf) if is_known and isinstance(typed, Term | Phrase) else 3
                weight = WEIGHTS.expansion * min(share, 1 if is_known else 3)
                self.signals["expansions"] += [(leaf, weight), (in_a_row("title", phrase(units(other))), weight / 2)]

    def _rarity(self, leaf: Term | Phrase) -> float:
        return sum(map(self._snapshot.idf, self._snapshot.frequencies(_tokens(leaf))))

    def can_match(self, node: Node) -> bool:
        """False if the node needs a term that no document has, so that the engine need not be asked."""
        if isinstance(node, Term | Phrase):
            return all(self._snapshot.frequencies(_tokens(node)))
        if isinstance(node, AllOf | AnyOf):
            return (all if isinstance(node, AllOf) else any)(map(self.can_match, node.parts))
        return True


def _tokens(leaf: Term | Phrase) -> list[tuple[Field, str]]:
    return [(leaf.field, leaf.text)] if isinstance(leaf, Term) else [(leaf.field, token) for token in leaf.tokens]
