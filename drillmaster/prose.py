"""Results as text, for people."""

import textwrap
from collections.abc import Iterable, Iterator

from drillmaster.history import Difference
from drillmaster.kb.events import Event, Knowledge, Precondition
from drillmaster.kb.relations import atoms, text
from drillmaster.planner.plan import Plan
from drillmaster.results import Explanation, Lesson, Outcome

MAX_LISTED = 60
TERMS = {
    "?aim": "the enemy that stands at the command's point",
    "clears_path": "the enemies that it meets on the way are gone",
    "otherwise": "no success event's preconditions hold",
    "yields": "raises a stock by so much in each round, until the unit gets another order",
    "nearest": "(nearest TYPE ENTITY) is the gap from the entity to our nearest unit of the type",
    "sum": "(sum GROUP TERM) adds TERM up over each enemy ?e of the group",
    "least": "(least GROUP TERM) is the smallest TERM among the enemies ?e of the group",
    "possible": "(possible WAY) says that that way of getting there comes to an end",
    "frames": "(frames WAY) is how long that way of getting there takes",
    "near_path": "the enemies near enough to the straight path to matter",
    "near_end": "the enemies near enough to the path's end to matter",
    "path_gap": "an entity's distance from the straight path",
    "end_gap": "an entity's distance from the path's end",
    "path_length": "the straight distance to the command's point or target",
    "passing": "walking there without a stop",
    "approaching": "walking up to the target, and staying until done with it",
    "clearing": "walking there, and dealing with each enemy met",
    "clearing_to_aim": "dealing with each enemy met, until done with the target",
    "arriving": "walking there without a stop, then dealing with the enemies there",
}
WAY_AS_TERM = "(WAY ?e) is the frames for which ?e has the unit within reach, on that way"


def lesson_lines(lesson: Lesson) -> Iterator[str]:
    for stage in lesson.stages:
        yield f"{stage.name}: {_counted(stage.executions, 'execution')}"
        for attempt in dict.fromkeys(stage.attempts):
            result = {True: ": achieved", False: ": not achieved", None: ""}[attempt.achieved]
            yield f"  {attempt.command}{result}"
    if lesson.resumed == lesson.executions > 0:
        yield "This run was stored already, so nothing was added. For new traces, give another --seed."
    elif lesson.resumed:
        yield f"It went on after {_counted(lesson.resumed, 'execution')}, where an earlier run stopped."
    for run, number in lesson.replaced.items():
        yield f"It replaced {_counted(number, 'execution')} of {run}."
    for source, number in lesson.set_aside.items():
        yield f"The game has changed, so it set aside {_counted(number, 'execution')} of {source}."
    events = _counted(len(lesson.knowledge.events), "event")
    yield f"{_counted(lesson.executions, 'execution')}; the knowledge base now has {events}."


def knowledge_lines(knowledge: Knowledge, names: list[str]) -> Iterator[str]:
    for name in names:
        call = text((name, *(p.variable for p in knowledge.schema.command[name].parameters)))
        yield f"{call}: {_counted(knowledge.executions.get(name, 0), 'execution')}"
        for event in knowledge.by_command[name]:
            yield from _event_lines(event)
        yield ""
    yield from _glossary(
        knowledge, [event for name in names for event in knowledge.by_command[name]]
    )


def _event_lines(event: Event) -> Iterator[str]:
    kind, evidence = (
        "Success" if event.success else "Fail",
        _counted(event.support, "execution"),
    )
    yield f"  {kind} event, probability {event.probability:.2f}, from {evidence}"
    entities = [
        f"{v} ({types[0] if len(types) == 1 else f'{len(types)} types'})"
        for v, types in event.entities
    ]
    yield from _section("Entities", [", ".join(entities)])
    yield from _section("Preconditions", [*map(_precondition, event.preconditions)] or ["none"])
    yield from _section("Effects", [*map(text, (*event.effects, *event.side_effects))] or ["none"])
    yield from _section("Prevents", [" ".join(map(text, event.prevents))])
    holds = " ".join(text(hold).replace(" ", "\0") for hold in event.holds)
    yield from _section("Holds", [line.replace("\0", " ") for line in textwrap.wrap(holds, 80)])
    yield from _section("Frames", [text(event.duration)] if event.success else [])


def _precondition(precondition: Precondition) -> str:
    spread = f"  ±{precondition.spread:.0%}" if precondition.spread else ""
    return f"{precondition}{spread}{'' if precondition.confirmed else '  (unconfirmed)'}"


def _section(title: str, lines: Iterable[str]) -> Iterator[str]:
    for at, line in enumerate(filter(None, lines)):
        yield f"    {'' if at else title + ':':<15}{line}"


def _glossary(knowledge: Knowledge, events: list[Event]) -> Iterator[str]:
    used = set()
    for event in events:
        quantities = tuple(precondition.quantity for precondition in event.preconditions)
        used |= set(atoms((quantities, event.effects, event.side_effects, event.duration)))
    figures = {figure.name: figure.meaning or figure.formula for figure in knowledge.schema.figures}
    if not all(p.confirmed for event in events for p in event.preconditions):
        yield "An unconfirmed precondition held in every success; no failure shows that it matters."
    if knowledge.schema.predicates:
        return
    terms = {term: meaning for term, meaning in (TERMS | figures).items() if term in used}
    if terms:
        yield "Terms"
        yield from (f"  {term:<19}{meaning}" for term, meaning in terms.items())
        yield from [f"  {'':<19}{WAY_AS_TERM}"] if "sum" in terms else []


def thesis_lines(events: Iterable[Event]) -> Iterator[str]:
    """The layout of the thesis's figures."""
    for event in events:
        yield from (
            "----- Event -----",
            f"{event.command}: {'Success' if event.success else 'Fail'} condition",
        )
        yield f"Entities: [{', '.join(variable for variable, _ in event.entities)}]"
        for title, parts in (
            ("Preconditions", event.preconditions),
            ("Effects", event.effects),
            ("Holds", event.holds),
        ):
            yield from (f"{title}:", *(f"  {text(part)}" for part in parts))
        yield from (f"Probability: {event.probability:.2f}", "")


def explanation_lines(explanations: list[Explanation]) -> Iterator[str]:
    if not explanations:
        yield "No event is known for this command."
    for each in explanations:
        result = " ".join(map(text, each.event.effects)) or "nothing happens"
        instead = f", preventing {text(each.event.prevents[0])}" if each.event.prevents else ""
        yield f"{each.chance:.2f}  {'Success' if each.event.success else 'Fail'}: {result}{instead}"
        for check in each.checks:
            value = f"{check.value:.3g}" if isinstance(check.value, float) else check.value
            margin = "" if check.margin is None else f", by {abs(check.margin):.3g}"
            verdict = "holds" if check.holds else "does not hold"
            yield f"      {check.precondition}: it is {value}, so this {verdict}{margin}"


def difference_lines(differences: list[Difference]) -> Iterator[str]:
    if not differences:
        yield "The events are the same."
    for difference in differences:
        for sign, event in (("-", difference.old), ("+", difference.new)):
            if event:
                needs, result = (
                    " ".join(map(str, event.preconditions)),
                    " ".join(map(text, event.effects)),
                )
                kind = "success" if event.success else "fail"
                rule = f"{needs or 'always'} -> {result or 'nothing'}"
                yield f"{sign} {event.command}, {kind} {event.probability:.2f}: {rule}"
        yield ""


def plan_lines(plan: Plan) -> Iterator[str]:
    if not plan.steps:
        yield "The goal already holds." if plan.status == "planned" else f"No plan: {plan.verdict}."
        return
    size = _counted(len(plan.steps), "step")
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


def outcome_lines(outcome: Outcome) -> Iterator[str]:
    verdict = f"not achieved ({outcome.verdict})" if outcome.achieved is False else outcome.verdict
    yield f"{outcome.map}: {verdict}, {_counted(outcome.frames, 'frame')}"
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


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
