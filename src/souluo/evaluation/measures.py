"""The measures of one ranking, as trec_eval defines them: linear gain, and an unjudged document is not relevant."""

import math

CUTOFF = 10
RECALL_LEVELS = [level / 10 for level in range(11)]


def measure(ranking: list[str], grades: dict[str, int], depth: int) -> dict[str, float]:
    gains = [max(grades.get(document, 0), 0) for document in ranking]
    ideal = sorted((grade for grade in grades.values() if grade > 0), reverse=True)
    ranks = _relevant_ranks(ranking, grades)
    return {
        f"nDCG@{CUTOFF}": _discounted(gains) / _discounted(ideal),
        "MAP": sum(found / rank for found, rank in enumerate(ranks, 1)) / len(ideal),
        f"MRR@{CUTOFF}": 1 / ranks[0] if ranks and ranks[0] <= CUTOFF else 0.0,
        f"R@{depth}": len(ranks) / len(ideal),
    }


def precision_curve(ranking: list[str], grades: dict[str, int]) -> list[float]:
    """At each level of recall, the best precision at that recall or beyond."""
    relevant = sum(grade > 0 for grade in grades.values())
    points = [(found / relevant, found / rank) for found, rank in enumerate(_relevant_ranks(ranking, grades), 1)]
    return [max((precision for recall, precision in points if recall >= level), default=0.0) for level in RECALL_LEVELS]


def _relevant_ranks(ranking: list[str], grades: dict[str, int]) -> list[int]:
    return [rank for rank, document in enumerate(ranking, 1) if grades.get(document, 0) > 0]


def _discounted(gains: list[int]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains[:CUTOFF], 1))
