"""Plans for as many parts of a `most` as can be, one after another. Each need only be true once."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from drillmaster.kb.relations import Relation, subject
from drillmaster.planner.plan import Relations
from drillmaster.priors.rts.drafts import UNLIKELY, Draft
from drillmaster.priors.rts.planning.context import Context, OutOfTime
from drillmaster.priors.rts.planning.goals import awaited, named_in
from drillmaster.priors.rts.planning.portfolio import Met, by_each_way
from drillmaster.priors.rts.situation import Situation, is_true


def most_of(context: Context, parts: Relations, start: Draft) -> Iterator[Met]:
    """The likeliest and quickest parts go first, unless that bars others."""
    parts = tuple(part for part in parts if not is_true(part, context.origin))
    alone = {part: met[0] for part in parts if (met := _part(context, part, start))}
    likely = [p for p in alone if alone[p].probability >= UNLIKELY * start.probability]
    order = sorted(likely or alone, key=lambda part: -alone[part].merit)
    if parts and not order:
        return
    best, barred = _in_turn(context, order, start)
    if barred:
        other, still = _in_turn(context, [*barred, *(p for p in order if p not in barred)], start)
        best = other if len(still) < len(barred) else best
    yield best


def _part(context: Context, part: Relation, start: Draft) -> Met | None:
    context.ledger.effort = 0
    try:
        found = [met for met in by_each_way(context, part, start) if met[0].probability]
    except OutOfTime:
        return None
    return max(found, key=lambda met: met[0].merit, default=None)


def _in_turn(
    context: Context, parts: Iterable[Relation], draft: Draft
) -> tuple[Met, list[Relation]]:
    """Also returns the parts that it had to leave out."""
    barred, reached = [], list[tuple[int, Relations]]()
    for part in parts:
        met = _part(context, part, draft)
        if met and (not reached or met[0].probability >= UNLIKELY * draft.probability):
            draft = met[0]
            reached.append((len(draft.steps), met[1]))
        else:
            barred.append(part)
    for done, relations in reached:
        draft = _seen_first(relations, done, draft)
    now = Situation(draft.state)
    last = (r for _, each in reached for r in each if now.value(r) or awaited(r, context.origin))
    return (draft, tuple(last)), barred


def _seen_first(relations: Relations, done: int, draft: Draft) -> Draft:
    """The first later step that could undo the relations needs them, so they are true at once."""
    state, steps = draft.state, list(draft.steps)
    named, terms = named_in(relations, state), set(map(subject, relations))
    for number, step in enumerate(steps[done:], done):
        changed = map(subject, (*step.effects, *step.side_effects))
        if not (terms.isdisjoint(changed) and named.isdisjoint(step.actors(state.schema))):
            steps[number] = replace(step, needs=(*step.needs, *relations))
            break
    return replace(draft, steps=tuple(steps))
