"""Offers for several relations: a timetable for what can be produced, then each that is open in turn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from drillmaster.kb.relations import Relation
from drillmaster.kb.state import State
from drillmaster.planner.plan import Relations
from drillmaster.priors.rts.battlefield import hostiles_in
from drillmaster.priors.rts.drafts import Draft
from drillmaster.priors.rts.planning.agenda import Advance, Meet, Partial, Scope
from drillmaster.priors.rts.planning.goals import DUAL
from drillmaster.priors.rts.planning.hunts import quarry
from drillmaster.priors.rts.situation import Situation, is_true

MAX_REORDERINGS = 3


def offered(item: Meet, node: Partial) -> Iterator[Partial]:
    start, scheduler = node.draft, node.context.scheduler
    produced = tuple(filter(scheduler.takes, item.relations))
    if not all(is_true(relation, start.state) for relation in produced):
        start = scheduler.extended(produced, start) or start
    order = _Order(item.relations, item.scope, start, min(len(item.relations), MAX_REORDERINGS))
    return order.taken_up(0, node.then(draft=start))


@dataclass(frozen=True)
class _Order:
    relations: Relations
    scope: Scope
    start: Draft
    reorderings: int  # that are left

    def taken_up(self, first: int, node: Partial) -> Iterator[Partial]:
        """From the first open relation that has at least this number."""
        state, relations = node.draft.state, self.relations
        at = next((n for n in range(first, len(relations)) if not is_true(relations[n], state)), -1)
        if at < 0:
            yield from self._ended(node)
            return
        node = node if node.agenda else replace(node, open=len(relations) - at)
        advance = Advance(relations[at], relations, self.scope)
        yield node.then(advance, partial(self._advanced, at, state))

    def _advanced(self, at: int, before: State, node: Partial) -> Iterator[Partial]:
        relation, state, context = self.relations[at], node.draft.state, node.context
        if not _is_nearer(relation, before, state):
            return
        # Many kills ahead, a plan would cost much to make and would not last.
        if not node.agenda and context.ledger.effort > context.horizon and quarry(relation, state):
            yield node.then(draft=replace(node.draft, is_opening=True))
        else:
            yield from self.taken_up(at, node)

    def _ended(self, node: Partial) -> Iterator[Partial]:
        """Those that a later step undid are put off to the end; the last time, they are redone."""
        undone = tuple(r for r in self.relations if not is_true(r, node.draft.state))
        if not undone:
            yield node
        elif self.reorderings:
            relations = (*(r for r in self.relations if r not in undone), *undone)
            order = replace(self, relations=relations, reorderings=self.reorderings - 1)
            yield from order.taken_up(0, node.then(draft=self.start) if order.reorderings else node)


def _is_nearer(relation: Relation, before: State, after: State) -> bool:
    if is_true(relation, after) or len(hostiles_in(after)) < len(hostiles_in(before)):
        return True
    if len(relation) != 3 or relation[0] in ("in", *DUAL):
        return False
    gap = ("-", *relation[1:])
    old, new = Situation(before).value(gap), Situation(after).value(gap)
    return old is not None and new is not None and abs(new) < abs(old)
