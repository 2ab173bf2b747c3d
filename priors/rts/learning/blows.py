"""How much of a blow is of use, for each pair of types: armor, size and overkill waste the rest.

Only duels count, since in a crowd a trace does not say whose blow it was.
"""

from collections.abc import Iterator
from itertools import groupby

from drillmaster.kb.events import Share
from drillmaster.kb.relations import Id
from drillmaster.kb.state import State, Trace
from drillmaster.priors.rts.battlefield import hostiles_in, life_of


def blows_in(trace: Trace, start: State) -> Iterator[Share]:
    units = start.living()
    if len(units) != 2 or len(hostiles_in(start)) != 1:
        return
    for striker, victim in (units, units[::-1]):
        full = start.by_role(striker, "damage") * start.by_role(striker, "hits", 1)
        losses = list(_losses(trace, start, victim))
        # What is wasted in killing the wounded depends on the wound, and not on the type.
        if (
            full
            and losses
            and not (_is_wounded(start, victim) and sum(losses) >= life_of(start, victim))
        ):
            kinds = (start.get(striker, "type"), start.get(victim, "type"))
            yield Share(*kinds, round(sum(losses) / full / len(losses), 3), len(losses))


def _is_wounded(state: State, unit: Id) -> bool:
    limits = ((name, state.schema.attribute[name].limit) for name in state.schema.lives)
    return any(
        (state.get(unit, name) or 0) < (state.get(unit, most) or 0) for name, most in limits if most
    )


def _losses(trace: Trace, start: State, victim: Id) -> Iterator[float]:
    """The life lost in each frame in which some was."""
    life = {name: start.get(victim, name) or 0 for name in start.schema.lives}
    changes = (c for c in trace.changes if c[1] == victim and c[2] in life)
    for _, group in groupby(changes, key=lambda change: change[0]):
        before = sum(life.values())
        life |= {name: value for _, _, name, value in group}
        if (lost := before - sum(life.values())) > 0:
            yield lost
