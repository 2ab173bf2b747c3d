"""Features that look up two names in a chart, as with the elements that beat each other."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.bases import SIFTED
from drillmaster.learner.features import Feature, Grammar
from drillmaster.learner.timeline import Mask

MAX_NAMES = 8
REPEATS = 3  # rows for each cell, in the mean; with fewer, a chart would only list the rows


def charts(grammar: Grammar, positives: Mask, negatives: Mask) -> Iterator[Feature]:
    """The smallest that tells the rows apart without exception. Each of its cells costs a bit."""
    names = sorted((f for f in grammar.attributes if f.kind == "name"), key=lambda f: f.cost)
    rows, found = positives | negatives, list[Feature]()
    for pair in combinations(names[:MAX_NAMES], 2):
        values = grammar.scope.values([feature.term for feature in pair])
        if np.isnan(values[:, rows]).any():
            continue
        inside, outside = ({*zip(*values[:, side], strict=True)} for side in (positives, negatives))
        cells = len(inside) + len(outside)
        is_crossed = all(
            len({a[at] for a in inside} & {b[at] for b in outside}) > 1 for at in (0, 1)
        )
        if is_crossed and inside.isdisjoint(outside) and rows.sum() >= REPEATS * cells:
            decoded = grammar.scope.timeline.codes.decoded
            listed = sorted(
                [str(decoded(code)) for code in cell] for cell in min(inside, outside, key=len)
            )
            term = t.disjunction(
                t.conjunction(
                    t.Compare("=", f.term, t.Const(name))
                    for f, name in zip(pair, cell, strict=True)
                )
                for cell in listed
            )
            found.append(Feature(term, "flag", SIFTED + float(np.log(2)) * cells))
    yield from sorted(found, key=lambda feature: feature.cost)[:1]
