"""Open relations that no one command brings about: `or`, `exists`, `forall` and a time to come."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from drillmaster.kb.relations import Relation
from drillmaster.kb.terms import ANY
from drillmaster.planner.plan import Relations
from drillmaster.priors.rts.drafts import LIKELY, Draft
from drillmaster.priors.rts.planning.goals import MAX_WAYS, conjuncts
from drillmaster.priors.rts.planning.places import on_place_of, roomiest_place
from drillmaster.priors.rts.planning.projection import place
from drillmaster.priors.rts.planning.subgoals import SubgoalSearch
from drillmaster.priors.rts.quantifiers import instance, members
from drillmaster.priors.rts.situation import Situation

Case = tuple[Relation, Draft]  # what is to be made true, and from where


def met(
    search: SubgoalSearch, relation: Relation, others: Relations, draft: Draft, above: Relations
) -> Draft | None:
    if relation[0] in ("and", "forall"):
        return search.all_of(conjuncts(relation, draft.state), draft, above)
    if relation[0] == "or":
        return _best(search, ((part, draft) for part in relation[1:]), others, draft, above)
    known = len(search.missing)
    present = ((instance(relation, entity), draft) for entity in members(relation, draft.state))
    best = _best(search, present, others, draft, above)
    if not _is_likely(best, draft):
        made = _best(search, _new_cases(search, relation, draft), others, draft, above)
        best = made if made and (not best or made.merit > best.merit) else best
    search.missing[known:] = [] if best else [relation]
    return best


def waited(draft: Draft, frame: int, start: int) -> Draft:
    """The draft at a later frame. `start` is the frame of the plan's start."""
    state = replace(draft.state, frame=frame)
    return replace(draft, state=state, until=max(draft.until, frame - start))


def _best(
    search: SubgoalSearch, cases: Iterable[Case], others: Relations, start: Draft, above: Relations
) -> Draft | None:
    """The case that leaves most of the other relations true, and of those the likeliest."""
    best, rank, found = None, (0, 0.0), 0
    for case, draft in cases:
        if longer := search.all_of(conjuncts(case), draft, above):
            found += 1
            own = (sum(map(bool, map(Situation(longer.state).value, others))), longer.merit)
            best, rank = (longer, own) if best is None or own > rank else (best, rank)
        if found >= MAX_WAYS and _is_likely(best, start):
            break
    return best


def _is_likely(draft: Draft | None, start: Draft) -> bool:
    return draft is not None and draft.probability >= LIKELY * start.probability


def _new_cases(search: SubgoalSearch, exists: Relation, start: Draft) -> Iterator[Case]:
    """For each type that would do, the draft in which one more is made."""
    schema, wanted = start.state.schema, exists[1][2]
    for kind in search.scheduler.book.recipes:
        if wanted != ANY and not schema.is_a(kind, wanted):
            continue
        have = start.state.ready(schema.player, kind)
        one_more = (">=", ("count", kind, schema.player), len(have) + 1)
        if draft := search.scheduler.extended((one_more,), start):
            made = draft.state.ready(schema.player, kind)[-1]
            case = instance(exists, made)
            yield case, _sited(draft, str(made), conjuncts(case, draft.state))


def _sited(draft: Draft, made: str, relations: Relations) -> Draft:
    """The draft with the entity made at a place that suits, if its command takes one."""
    state, schema = draft.state.copy(), draft.state.schema
    at, step = next((n, s) for n, s in enumerate(draft.steps) if s.made == made)
    signature, wishes = schema.command[step.command[0]], on_place_of(made, relations, state)
    is_free = not any(e[0] == "decrease" and e[1][0] == "count" for e in step.effects)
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
