"""What comes of being in a cell, whichever command led there.

Such a change comes only with a step, so it does not look like the world's. As a world event it is
learned once: one fall into a pit then warns of pits in every direction.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import UNDERFOOT
from drillmaster.kb.schema import TERRAIN, Schema
from drillmaster.learner.features import is_overhead
from drillmaster.learner.timeline import Mask
from drillmaster.learner.transitions import Transitions
from drillmaster.learner.world import Kinds, Law, laws_for


def arrival_laws(seen: Mapping[str, Transitions]) -> list[Law]:
    """Those that the player's cell explains without exception."""
    schema = next(iter(seen.values())).timeline.schema
    if not is_overhead(schema) or sum(are_steps(each).any() for each in seen.values()) < 2:
        return []
    kinds, excluded = set[int](), set[int]()
    for each in seen.values():
        own, rows = Kinds.of(each, each.changes).kinds, each.changes.rows
        is_move = np.any([each.of_symbol(axis) for axis in schema.position], axis=0)
        kinds.update(own.tolist())
        excluded.update(own[is_move | ~np.isin(rows, rows[are_steps(each)])].tolist())
    laws = laws_for({kind: set() for kind in sorted(kinds - excluded)}, seen, {}, [])
    return [law for law in laws if _is_local(law, schema) and law.is_exact]


def place(schema: Schema) -> tuple[t.Fluent, ...]:
    """The player's coordinates."""
    return tuple(t.Fluent(axis, (t.Const(schema.player),)) for axis in schema.position)


def are_steps(seen: Transitions) -> Mask:
    """Which changes are to the player's coordinates."""
    own = [seen.before.key(axis)[:1] for axis in place(seen.timeline.schema)]
    return np.isin(seen.changes.keys, own)


def _is_local(law: Law, schema: Schema) -> bool:
    here = {t.Fluent(TERRAIN, place(schema)), t.Fluent(UNDERFOOT, (t.Const(schema.player),))}
    return all(here.intersection(t.nodes(operator.condition)) for operator in law.operators)
