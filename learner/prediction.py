"""What a command does to one state, if it works."""

from collections.abc import Sequence

import numpy as np

from drillmaster.kb.operators import Operator
from drillmaster.kb.relations import Value
from drillmaster.kb.state import Ground, State
from drillmaster.learner.intake import Prospect, timeline_of
from drillmaster.learner.replay import chances_of
from drillmaster.learner.scope import Scope
from drillmaster.learner.transitions import NEW, NO_ONE
from drillmaster.learner.writes import writes


def likeliest(
    operators: Sequence[Operator], state: State
) -> tuple[Operator, float, dict[Ground, Value]] | None:
    """Of operators without parameters, the likeliest that applies, its chance, and what it changes.

    What it creates is left out.
    """
    timeline = timeline_of(state.schema, (), Prospect(state, [{}]))
    scope = Scope(timeline, np.zeros(1, np.int64), dict.fromkeys(NEW, np.full(1, NO_ONE)))
    chances = [float(chances_of(operator, scope)[0]) for operator in operators]
    if not any(chances):
        return None
    operator, grounds, decoded = (
        operators[chances.index(max(chances))],
        timeline.grounds,
        timeline.codes.decoded,
    )
    found = writes(operator.effects, scope, np.ones(1, bool))
    places, known = timeline.ground(found.keys)
    kept = known & (found.chances >= 0.5) & (found.values != found.old)
    changes: dict[Ground, Value] = {}
    for at, value in zip(places[kept], found.values[kept], strict=True):
        arguments = grounds.arguments[at][~np.isnan(grounds.arguments[at])]
        changes[(grounds.symbols[grounds.symbol[at]], *map(decoded, arguments))] = decoded(value)
    return operator, max(chances), changes
