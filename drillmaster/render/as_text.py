"""Results as text, for people."""

import textwrap
from collections.abc import Iterable, Iterator

from drillmaster.kb.events import WORLD, Event, Knowledge, Precondition
from drillmaster.kb.relations import text
from drillmaster.kb.schema import Schema
from drillmaster.planner.plan import Plan, Prediction
from drillmaster.priors.genres import is_rts
from drillmaster.priors.rts.provenance import detects_effect, offers_quantity
from drillmaster.render.english import laws
from drillmaster.render.english.glossary import glossary_lines
from drillmaster.render.english.phrases import command_of, counted, evidence, odds, share
from drillmaster.render.english.sentences import headline, rule
from drillmaster.render.indenting import aligned, laid_out, packed
from drillmaster.results import (
    Attempt,
    Check,
    Difference,
    Explanation,
    Exploration,
    Lesson,
    Outcome,
    Viewing,
)

MAX_LISTED = 60
MAX_COLUMNS = 12  # of a table, after its names
PRIOR = "(prior)"


def lesson_lines(lesson: Lesson) -> Iterator[str]:
    for stage in lesson.stages:
        yield f"{stage.name}: {counted(stage.executions, 'execution')}"
        attempts = list(dict.fromkeys(stage.attempts))
        if len(attempts) > MAX_LISTED and len({attempt.achieved for attempt in attempts}) == 1:
            attempts = [Attempt(f"{len(attempts):,} different commands", attempts[0].achieved)]
        for attempt in attempts:
            result = {True: ": achieved", False: ": not achieved", None: ""}[attempt.achieved]
            yield f"  {attempt.command}{result}"
    if lesson.resumed == lesson.executions > 0:
        yield "This run was stored already, so nothing was added. For new traces, give another --seed."
    elif lesson.resumed:
        yield f"It went on after {counted(lesson.resumed, 'execution')}, where an earlier run stopped."
    for run, number in lesson.replaced.items():
        yield f"It replaced {counted(number, 'execution')} of {run}."
    for source, number in lesson.set_aside.items():
        yield f"The game has changed, so it set aside {counted(number, 'execution')} of {source}."
    yield from _prediction_lines(lesson.knowledge)
    events = counted(len(lesson.knowledge.events), "event")
    yield f"{counted(lesson.executions, 'execution')}; the knowledge base now has {events}."


def viewing_lines(viewing: Viewing) -> Iterator[str]:
    yield from (f"{file}: watched before, skipped" for file in viewing.skipped)
    yield from _prediction_lines(viewing.knowledge)
    yield f"{viewing.executions:,} executions added; {len(viewing.knowledge.events)} events."


def exploration_lines(found: Exploration) -> Iterator[str]:
    knowledge = found.knowledge
    yield from _prediction_lines(knowledge)
    working = {event.command for event in knowledge.events if event.success}
    if idle := [
        c.name for c in knowledge.schema.commands if c.name not in working and not c.tactic
    ]:
        yield f"Never seen to do anything: {', '.join(idle)}."
        yield "If it can, explore other maps or with another --seed, or show it in a stage's `demonstration`."
    end = "nothing in reach is left in doubt" if found.sure else "the budget is spent"
    yield (
        f"{counted(found.executions, 'execution')} on {counted(found.loads, 'load')} of a map; "
        f"{end}. The knowledge base now has {counted(len(knowledge.events), 'event')}."
    )


def _prediction_lines(knowledge: Knowledge) -> Iterator[str]:
    yield from ["Executions that the events predict"] if knowledge.predicted else []
    for name, predicted in knowledge.predicted.items():
        executions = knowledge.executions[name]
        yield f"  {name}: {predicted:,} of {executions:,} ({share(predicted, executions)})"


def knowledge_lines(knowledge: Knowledge, names: list[str]) -> Iterator[str]:
    """`names` are commands, or WORLD."""
    events = [event for event in knowledge.events if event.command in names]
    for name in names:
        yield "The world, after any command" if name == WORLD else _heading(knowledge, name)
        yield from (f"  {line}" for line in laws.conduct(knowledge, name))
        for event in (event for event in events if event.command == name):
            yield from _event_lines(event, knowledge.schema)
        yield ""
    yield from _law_lines(knowledge) if len(names) > 1 else ()
    if events and is_rts(knowledge.schema):
        yield f"{PRIOR} marks a quantity that the RTS prior offered, or an effect that it detects."
    yield from glossary_lines(knowledge.schema, events)


def _law_lines(knowledge: Knowledge) -> Iterator[str]:
    if not (tables := laws.tables(knowledge)):
        return
    yield "The laws of a fight: their form is the prior's, and their values were learned"
    for table in tables:
        yield from textwrap.wrap(table.caption, 100, initial_indent="  ", subsequent_indent="  ")
        for start in range(1, len(table.rows[0]), MAX_COLUMNS):
            part = [[row[0], *row[start : start + MAX_COLUMNS]] for row in table.rows]
            yield from (*(f"    {line}" for line in aligned(part)), "")
    for sentence in laws.sentences(knowledge):
        yield from textwrap.wrap(sentence, 100, initial_indent="  ", subsequent_indent=" " * 4)
    yield ""


def _heading(knowledge: Knowledge, name: str) -> str:
    call = text((name, *(p.variable for p in knowledge.schema.command[name].parameters)))
    executions, predicted = knowledge.executions.get(name, 0), knowledge.predicted.get(name)
    heading = f"{call}: {counted(executions, 'execution')}"
    if predicted is None:
        return heading
    return f"{heading}, {predicted:,} predicted ({share(predicted, executions)})"


def _event_lines(event: Event, schema: Schema) -> Iterator[str]:
    kind = "World" if event.command == WORLD else "Success" if event.success else "Fail"
    average = "" if event.formula is None else " on average"
    yield f"  {kind} event, probability {odds(event.probability)}{average}, from {evidence(event)}"
    yield from textwrap.wrap(
        headline(event, schema), 100, initial_indent=" " * 4, subsequent_indent=" " * 4
    )
    entities = [
        f"{v} ({types[0] if len(types) == 1 else f'{len(types)} types'})"
        for v, types in event.entities
        if types
    ]
    needs = [
        line
        for each in event.preconditions
        for line in _marked(_precondition(each), offers_quantity(each.quantity, schema))
    ]
    effects = [
        line
        for each in (*event.effects, *event.side_effects)
        for line in _marked(laid_out(each), detects_effect(each, event, schema))
    ]
    needed = [each.relation for each in event.preconditions]
    frames = _marked(laid_out(event.duration), offers_quantity(event.duration, schema))
    yield from _section("Entities", [", ".join(entities)])
    yield from _section("Preconditions", needs or ["none"])
    yield from _section("Chance", _chance(event))
    yield from _section("Effects", effects or ["none"])
    yield from _section("Prevents", packed(event.prevents))
    yield from _section("Holds", packed(hold for hold in event.holds if hold not in needed))
    yield from _section("Frames", frames if kind == "Success" else [])


def _marked(lines: list[str], is_from_prior: bool) -> list[str]:
    return [*lines[:-1], f"{lines[-1]}  {PRIOR}"] if is_from_prior else lines


def _chance(event: Event) -> list[str]:
    if event.formula is not None:
        return laid_out(event.formula)
    is_vague = event.chance is not None and any(need.spread for need in event.preconditions)
    return [f"{event.chance:.2f} far from the bounds"] if is_vague else []


def _precondition(precondition: Precondition) -> list[str]:
    *lines, last = laid_out(precondition.relation)
    spread = f"  ±{precondition.spread:.0%}" if precondition.spread else ""
    return [*lines, f"{last}{spread}{'' if precondition.confirmed else '  (unconfirmed)'}"]


def _section(title: str, lines: Iterable[str]) -> Iterator[str]:
    for at, line in enumerate(filter(None, lines)):
        yield f"    {'' if at else title + ':':<15}{line}"


def thesis_lines(events: Iterable[Event]) -> Iterator[str]:
    """The layout of the thesis's figures."""
    for event in events:
        yield from (
            "----- Event -----",
            f"{command_of(event)}: {'Success' if event.success else 'Fail'} condition",
        )
        yield f"Entities: [{', '.join(variable for variable, _ in event.entities)}]"
        for title, parts in (
            ("Preconditions", event.preconditions),
            ("Effects", event.effects),
            ("Holds", event.holds),
        ):
            yield from (f"{title}:", *(f"  {text(part)}" for part in parts))
        formula = "" if event.formula is None else f" on average, by {text(event.formula)}"
        yield from (f"Probability: {event.probability:.2f}{formula}", "")


def explanation_lines(explanations: list[Explanation]) -> Iterator[str]:
    if not explanations:
        yield "No event is known for this command."
    for each in explanations:
        first, *rest = packed(each.event.effects) or ["nothing happens"]
        instead = f", preventing {text(each.event.prevents[0])}" if each.event.prevents else ""
        start = f"{each.chance:.2f}  {'Success' if each.event.success else 'Fail'}: "
        yield f"{start}{first}{instead}"
        yield from (" " * len(start) + line for line in rest)
        for check in each.checks:
            *lines, last = laid_out(check.precondition.relation)
            yield from (f"      {line}" for line in (*lines, f"{last}: {_finding(check)}"))


def _finding(check: Check) -> str:
    verdict = "holds" if check.holds else "does not hold"
    if check.value is None:
        return f"it is unknown here, so this {verdict}"
    if check.precondition.flag:
        return f"this {verdict}"
    value = f"{check.value:.3g}" if isinstance(check.value, float) else check.value
    margin = "" if check.margin is None else f", by {abs(check.margin):.3g}"
    return f"it is {value}, so this {verdict}{margin}"


def prediction_lines(prediction: Prediction) -> Iterator[str]:
    changes = (
        text(("changes", fluent) if value is None else ("=", fluent, value))
        for fluent, value in prediction.changes.items()
    )
    yield f"{odds(prediction.probability)}: {' '.join(changes) or 'nothing changes'}"


def difference_lines(differences: list[Difference]) -> Iterator[str]:
    if not differences:
        yield "The events are the same."
    for difference in differences:
        for sign, event in (("-", difference.old), ("+", difference.new)):
            yield from [f"{sign} {rule(event)}"] if event else []
        yield ""


def plan_lines(plan: Plan) -> Iterator[str]:
    if plan.status == "impossible" and plan.missing:
        yield f"No plan: {text(plan.missing)} can no longer come about."
        return
    if not plan.steps and plan.frames:
        yield f"Plan: wait {plan.frames:.0f} frames, probability {plan.probability:.2f}"
        return
    if not plan.steps:
        yield "The goal already holds." if plan.status == "planned" else f"No plan: {plan.verdict}."
        return
    size = counted(len(plan.steps), "step")
    warning = "" if plan.status == "planned" else f"; {plan.verdict}"
    frames = f"about {plan.frames:.0f} frames"
    yield f"Plan: {size}, probability {plan.probability:.2f}, {frames}{warning}"
    for number, step in enumerate(plan.steps, 1):
        after = f", after {', '.join(map(str, plan.before(number)))}" if plan.before(number) else ""
        yield f"{number:>3}. {text(step.command)}  probability {step.probability:.2f}{after}"
        yield from [f"       with {' '.join(map(text, step.helpers))}"] if step.helpers else []
        made = f", making {step.made}" if step.made else ""
        when = f", at about frame {step.start:.0f}" if step.start else ""
        yield f"       for {text(step.purpose)}{made}{when}"
        yield f"       {step.reason}"
        yield from (f"       outside experience: {novelty}" for novelty in step.novelties)
        for other in step.rejected:
            yield f"       rejected {text(other.command)}, {other.probability:.2f}: {other.reason}"
    yield "Causal links"
    yield from (f"  {k.source} --{text(k.relation)}--> {k.target}" for k in plan.links)


def why(outcome: Outcome) -> str:
    against = f" against {outcome.opponent}" if outcome.opponent else ""
    return f"{outcome.result}{against}: {outcome.cause}" if outcome.cause else outcome.verdict


def outcome_lines(outcome: Outcome) -> Iterator[str]:
    verdict = f"not achieved ({why(outcome)})" if outcome.achieved is False else outcome.verdict
    verdict += f" ({why(outcome)})" if outcome.achieved and outcome.cause else ""
    yield f"{outcome.map}: {verdict}, {counted(outcome.frames, 'frame')}"
    yield from (f"  {command}" for command in outcome.commands[:MAX_LISTED])
    if len(outcome.commands) > MAX_LISTED or len(outcome.after) > MAX_LISTED:
        yield f"  (only the first {MAX_LISTED} commands and units are listed; --json has all)"
    yield from (f"  reached {part}" for part in outcome.reached)
    yield from (f"  repaired at frame {r.frame}: {r.cause}" for r in outcome.revisions[1:])
    for entity, values in list(outcome.after.items())[:MAX_LISTED]:
        old = outcome.before.get(entity, {})
        changes = [
            f"{name} {old[name]} -> {value}" if name in old else f"{name} {value}"
            for name, value in values.items()
            if old.get(name) != value and name not in ("id", "type")
        ]
        if changes:
            yield f"    {values.get('type', 'player')} {entity}: {', '.join(changes)}"
