"""PageRank over the links between the indexed pages."""

import numpy as np

from souluo.ingest.survey import Survey

DAMPING = 0.85
_ROUNDS = 60
_SETTLED = 1e-6


def link_ranks(survey: Survey) -> dict[int, float]:
    """On a log scale, from 0 for a page that nothing links to, to 1 for the best linked."""
    ids = np.array(sorted(number for number, node in survey.nodes.items() if node.summary.kind != "image"), np.int64)
    links = np.frombuffer(b"".join(node.summary.links for node in survey.pages), np.int64)
    if not len(links):
        return {}
    froms = ids.searchsorted([node.id for node in survey.pages]).astype(np.int32)
    froms = np.repeat(froms, [len(node.summary.links) // 8 for node in survey.pages])
    targets, which = np.unique(links, return_inverse=True)
    targets = np.array([survey.resolve(number) for number in targets.tolist()], np.int64)
    places = ids.searchsorted(targets).clip(max=len(ids) - 1).astype(np.int32)
    tos = np.where(ids[places] == targets, places, -1)[which]
    is_kept = (tos >= 0) & (tos != froms)
    froms, tos = froms[is_kept], tos[is_kept]
    out = np.bincount(froms, minlength=len(ids))
    ranks = np.full(len(ids), 1 / len(ids))
    for _ in range(_ROUNDS):
        passed = np.bincount(tos, (ranks / np.maximum(out, 1))[froms], len(ids))
        ranks, before = DAMPING * (passed + ranks[out == 0].sum() / len(ids)) + (1 - DAMPING) / len(ids), ranks
        if np.abs(ranks - before).sum() < _SETTLED:
            break
    levels = np.log(ranks / ranks.min())
    return dict(zip(ids.tolist(), (levels / max(levels.max(), 1.0)).tolist(), strict=True))
