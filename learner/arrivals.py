"""What comes of being in a cell, whichever command led there.

Such a change comes only with a step, so it does not look like the world's. As a world event it is
learned once: one fall into a pit then warns of pits in every direction.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import UNDERFOOT
from drillmaster.kb.schema import TERRAIN
from drillmaster.learner.features import is_overhead
from drillmaster.learner.protagonists import avatar
from drillmaster.learner.timeline import Mask, Timeline
from drillmaster.learner.transitions import Transitions
from drillmaster.learner.world import Kinds, Law, laws_for, orders_of


def arrival_laws(seen: Mapping[str, Transitions]) -> list[Law]:
    """Those that the player's cell explains without exception."""
    timeline = next(iter(seen.values())).timeline
    schema = timeline.schema
    if not is_overhead(schema) or sum(map(_ways_to_step, seen.values())) < 2:
        return []
    kinds, excluded = set[int](), set[int]()
    for each in seen.values():
        own, rows = Kinds.of(each, each.changes).kinds, each.changes.rows
        is_move = np.any([each.of_symbol(axis) for axis in schema.position], axis=0)
        kinds.update(own.tolist())
        excluded.update(own[is_move | ~np.isin(rows, rows[are_steps(each)])].tolist())
    laws = laws_for({kind: set() for kind in sorted(kinds - excluded)}, seen, {}, [])
    return [law for law in laws if _is_local(law, timeline) and law.is_exact]


def place(timeline: Timeline) -> tuple[t.Fluent, ...]:
    """The player's coordinates."""
    return tuple(t.Fluent(axis, (avatar(timeline),)) for axis in timeline.schema.position)


def are_steps(seen: Transitions) -> Mask:
    """Which changes are to the player's coordinates."""
    own = np.array([seen.before.key(axis) for axis in place(seen.timeline)]).reshape(-1, seen.size)
    return np.asarray((own[:, seen.changes.rows] == seen.changes.keys).any(axis=0))


def _ways_to_step(seen: Transitions) -> int:
    return int(orders_of(seen)[:, seen.changes.rows[are_steps(seen)]].any(axis=1).sum())


def _is_local(law: Law, timeline: Timeline) -> bool:
    here = {t.Fluent(TERRAIN, place(timeline)), t.Fluent(UNDERFOOT, (avatar(timeline),))}
    return all(here.intersection(t.nodes((o.condition, o.effects))) for o in law.operators)
