"""Fixed facts that need no presuming, because the events themselves keep them true."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from drillmaster.kb import terms as t
from drillmaster.learner.presumptions import Presumptions
from drillmaster.learner.scope import variables


def inherited(own: Presumptions, everyone: Sequence[Presumptions]) -> Iterator[t.Term]:
    """Needs that speak of where something is, if it can only ever move to where they hold.

    By induction they hold wherever it is, as they have in every state seen.
    """
    changing = own.timeline.changing
    needs = [need for need in own.needs if isinstance(need, t.Fluent)]
    for fixed in (n for n in needs if n.symbol not in changing and n not in own.confirmed):
        for place in (
            n for n in needs if n.symbol in changing and variables(fixed) <= variables(n)
        ):
            moves = [(mover, to) for mover in everyone for to in _added(mover, place.symbol)]
            is_kept = moves and all(_demands(*move, place, fixed) for move in moves)
            if is_kept and not own.is_possible(t.Not(fixed), [place]):
                yield fixed


def _added(mover: Presumptions, symbol: str) -> Iterator[t.Fluent]:
    for effect in t.nodes(mover.way.effects):
        if (
            isinstance(effect, t.Assign)
            and effect.value != t.ZERO
            and effect.fluent.symbol == symbol
        ):
            yield effect.fluent


def _demands(mover: Presumptions, to: t.Fluent, place: t.Fluent, fixed: t.Fluent) -> bool:
    """Whether it leaves one place for another, and needs the fixed fact of the new one."""
    there = t.replaced(fixed, dict(zip(place.args, to.args, strict=True)))
    left = [fact for fact in mover.deleted if fact.symbol == to.symbol]
    return there in mover.needs and any(variables(there) - variables(fact) for fact in left)
