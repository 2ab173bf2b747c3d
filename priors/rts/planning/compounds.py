"""Open relations that no one command brings about: `or`, `exists`, `forall` and a time to come."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from drillmaster.kb.relations import Relation
from drillmaster.kb.terms import ANY
from drillmaster.planner.plan import Relations
from drillmaster.planner.search import RISK
from drillmaster.priors.rts.drafts import LUCK, Draft
from drillmaster.priors.rts.planning.agenda import LAST_RESORT, OTHER_WAY, Advance, Meet, Partial
from drillmaster.priors.rts.planning.goals import MAX_WAYS, conjuncts
from drillmaster.priors.rts.planning.places import on_place_of, roomiest_place
from drillmaster.priors.rts.planning.projection import place
from drillmaster.priors.rts.quantifiers import instance, members
from drillmaster.priors.rts.situation import Situation
from drillmaster.priors.rts.vocabulary import is_using_up

# A case that leaves one more of the other relations false is as bad as one that needs luck.
LEFT_FALSE = -RISK * math.log(LUCK)


def offered(item: Advance, node: Partial) -> Iterator[Partial]:
    relation, state = item.relation, node.draft.state
    if relation[0] in ("and", "forall"):
        yield node.then(Meet(conjuncts(relation, state), item.scope))
    elif relation[0] == "or":
        yield from _cases(item, relation[1:], node)
    else:
        own = replace(item, scope=replace(item.scope, is_case=True))
        yield from _cases(own, [instance(relation, e) for e in members(relation, state)], node)
        yield node.then(partial(_new_cases, own), handicap=_put_off(item, node))
        if not item.scope.is_case:
            yield node.then(partial(_blamed, relation), handicap=LAST_RESORT)


def waited(draft: Draft, frame: int, start: int) -> Draft:
    """The draft at a later frame. `start` is the frame of the plan's start."""
    state = replace(draft.state, frame=frame)
    return replace(draft, state=state, until=max(draft.until, frame - start))


def _cases(item: Advance, cases: Sequence[Relation], node: Partial) -> Iterator[Partial]:
    yield from (_case(item, case, node) for case in cases[:MAX_WAYS])
    if rest := cases[MAX_WAYS:]:
        yield node.then(partial(_cases, item, rest), handicap=_put_off(item, node))


def _case(item: Advance, case: Relation, node: Partial) -> Partial:
    return node.then(Meet(conjuncts(case), item.scope), partial(_judged, item))


def _judged(item: Advance, node: Partial) -> Iterator[Partial]:
    yield node.then(handicap=_left_false(item, node))


def _left_false(item: Advance, node: Partial) -> float:
    now = Situation(node.draft.state)
    return LEFT_FALSE * sum(not now.value(r) for r in item.others if r != item.relation)


def _put_off(item: Advance, node: Partial) -> float:
    return OTHER_WAY + _left_false(item, node)


def _blamed(exists: Relation, node: Partial) -> list[Partial]:
    node.context.ledger.missing.append(exists)
    return []


def _new_cases(item: Advance, node: Partial) -> Iterator[Partial]:
    """For each type that would do, one more is made."""
    context, start, exists = node.context, node.draft, item.relation
    schema, wanted = start.state.schema, exists[1][2]
    for kind in context.scheduler.recipes.by_product:
        if wanted != ANY and not schema.is_a(kind, wanted):
            continue
        have = start.state.ready(schema.player, kind)
        one_more = (">=", ("count", kind, schema.player), len(have) + 1)
        if draft := context.scheduler.extended((one_more,), start):
            made = draft.state.ready(schema.player, kind)[-1]
            case = instance(exists, made)
            sited = _sited(draft, str(made), conjuncts(case, draft.state))
            yield _case(item, case, node.then(draft=sited))


def _sited(draft: Draft, made: str, relations: Relations) -> Draft:
    """The draft with the entity made at a place that suits, if its command takes one."""
    state, schema = draft.state.copy(), draft.state.schema
    at, step = next((n, s) for n, s in enumerate(draft.steps) if s.made == made)
    signature, wishes = schema.command[step.command[0]], on_place_of(made, relations, state)
    is_free = not any(map(is_using_up, step.effects))
    if not (wishes and is_free and signature.variable("x")):
        return draft
    if not (point := roomiest_place(made, wishes, state)):
        return draft
    place(state, made, point)
    sited = replace(
        step,
        command=schema.order(
            step.command[0], schema.actor(step.command), None, point, state.get(made, "type")
        ),
        side_effects=(
            *step.side_effects,
            *(("=", (axis, made), v) for axis, v in zip(schema.position, point, strict=True)),
        ),
    )
    return replace(draft, state=state, steps=(*draft.steps[:at], sited, *draft.steps[at + 1 :]))
