"""Searches for each way to meet a goal under ever freer settings, until a plan is likely."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from drillmaster.kb.relations import Relation
from drillmaster.planner.plan import Relations
from drillmaster.priors.rts.drafts import Draft, best_of
from drillmaster.priors.rts.planning.agenda import Meet
from drillmaster.priors.rts.planning.context import Context
from drillmaster.priors.rts.planning.goals import conjuncts, is_restorable, named_in, resolved, ways
from drillmaster.priors.rts.planning.protection import Protection, is_vital
from drillmaster.priors.rts.planning.shelters import Shelters
from drillmaster.priors.rts.planning.space import searched
from drillmaster.priors.rts.situation import Situation

Met = tuple[Draft, Relations]  # a draft, and the simple relations that it was made for


class Config(NamedTuple):
    is_reversed: bool = False  # the order of the goal's relations
    may_produce: bool = False


PORTFOLIO = (Config(), Config(is_reversed=True), Config(may_produce=True))


def by_each_way(context: Context, goal: Relation, start: Draft) -> Iterator[Met]:
    for relations in ways(goal):
        if draft := _planned(context, relations, start):
            yield draft, tuple(resolved(relations, Situation(draft.state)))


def _planned(context: Context, relations: Relations, start: Draft) -> Draft | None:
    best, parts = None, {relation: {*conjuncts(relation, start.state)} for relation in relations}
    for own in protecting(context, relations, start):
        kept = {*own.protection.relations}
        wanted = tuple(r for r in relations if not (parts[r] and parts[r] <= kept))
        plan = partial(_best, own, wanted)
        draft = plan(start) if own.selector else Shelters(own, start, relations).planned(plan)
        if (best := best_of([best, draft])) and best.is_likely:
            break
    return best


def protecting(context: Context, relations: Relations, start: Draft) -> list[Context]:
    """What holds and cannot be restored is protected; in the first of these, each life is too."""
    state, knowledge = start.state, context.knowledge
    parts = conjuncts(("and", *relations), state)
    holding = list(filter(Situation(state).value, parts))
    lasting = tuple(r for r in holding if not is_restorable(r, knowledge))
    wary = tuple(r for r in holding if r in lasting or is_vital(r, state))
    return [
        replace(context, protection=Protection(knowledge, kept), named=named_in(parts, state))
        for kept in dict.fromkeys((wary, lasting))
    ]


def _best(context: Context, wanted: Relations, start: Draft) -> Draft | None:
    best = None
    for config in PORTFOLIO:
        if config.is_reversed and not (best and len(best.steps) > 1 and len(wanted) > 1):
            continue
        if config.may_produce:
            if context.max_steps == 1 or not context.scheduler.has_makers(start.state):
                continue
            context.ledger.effort = 0  # what failed without an army must not use up its turn
        goal = Meet(wanted[::-1] if config.is_reversed else wanted)
        draft = searched(replace(context, may_produce=config.may_produce), start, goal)
        if (best := best_of([best, draft])) and best.is_likely:
            break
    return best
