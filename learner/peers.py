"""Types that the world is taken to treat alike, so that one law is learned for them all."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.protagonists import protagonists
from drillmaster.learner.timeline import Timeline, keys

ACTING = 0.1  # of the executions that have an actor


def with_peers(timeline: Timeline) -> Timeline:
    """Types are peers if they have the same attributes, unless they carry commands out."""
    apart, firsts = {*protagonists(timeline), *_actors(timeline)}, dict[frozenset[str], str]()
    found = {}
    for kind in (kind for kind in timeline.types if kind not in apart):
        own = frozenset(a for a in timeline.schema.attribute if kind in timeline.holders(a))
        if (first := firsts.setdefault(own, kind)) != kind:
            found[timeline.codes[kind]] = timeline.codes[first]
    return replace(timeline, peers=found) if found else timeline


def _actors(timeline: Timeline) -> list[str]:
    types = [
        timeline.lookup(keys(t.TYPE, [steps.arguments[:, at]], len(steps.times)), steps.times)
        for name, steps in timeline.steps.items()
        for at, parameter in enumerate(timeline.schema.command[name].parameters)
        if parameter.kind == "actor"
    ]
    acted = np.concatenate([np.zeros(0), *types])
    return [k for k in timeline.types if (acted == timeline.codes[k]).sum() > ACTING * len(acted)]
