"""A plan as a graph, and what was planned and done as a timeline with a row for each unit."""

from dataclasses import dataclass, field
from typing import Any

from drillmaster.kb.relations import Command, Id, text
from drillmaster.kb.schema import Schema
from drillmaster.planner.plan import Plan, Step
from drillmaster.render.report.graphs import Box, Edge, Graph, layered
from drillmaster.results import Outcome

MAX_BOXES = 40
MAX_LANES, MAX_BARS = 60, 1500


@dataclass(frozen=True)
class Bar:
    command: Command
    start: float
    end: float

    @property
    def arguments(self) -> str:
        """Without the actor, whose row it is in, or the first word of a type's name."""
        return " ".join(word.partition("_")[2] or word for word in map(text, self.command[2:]))


@dataclass
class Lane:
    unit: Id
    kind: str
    alias: str = ""  # its name in the plan, before it was made
    planned: list[Bar] = field(default_factory=list)
    done: list[Bar] = field(default_factory=list)


def plan_graph(plan: Plan) -> Graph | None:
    """Links from the start are left to the table of steps, since nearly every step has some."""
    links = [link for link in plan.links if link.source != "start"]
    if not links or len(plan.steps) > MAX_BOXES:
        return None
    boxes = [_box(number, step) for number, step in enumerate(plan.steps, 1)]
    place: dict[Any, int] = {number: number - 1 for number in range(1, len(boxes) + 1)}
    if any(link.target == "goal" for link in links):
        place["goal"], boxes = len(boxes), [*boxes, Box("goal")]
    edges = [Edge(place[k.source], place[k.target], text(k.relation)) for k in links]
    return layered(boxes, [*edges, *(Edge(place[a], place[b]) for a, b in plan.orderings)])


def _box(number: int, step: Step) -> Box:
    details = [*map(text, step.helpers), *([f"makes {step.made}"] if step.made else [])]
    return Box(f"{number}. {text(step.command)}", tuple(details))


def names_in(outcome: Outcome, revision: int) -> dict[str, Id]:
    """The entities that a plan's names came to stand for, while that plan was in force."""
    start, *later = (each.frame for each in outcome.revisions[revision : revision + 2])
    names = outcome.film.names if outcome.film else []
    return {name: unit for frame, name, unit in names if start < frame <= min(later, default=frame)}


def lanes(outcome: Outcome, schema: Schema) -> list[Lane]:
    """None in a game whose commands have no actors, or take a frame each."""
    assert outcome.film
    found: dict[Id, Lane] = {}

    def lane(unit: Id) -> Lane:
        kind = outcome.after.get(unit, {}).get("type", "not made under this plan")
        return found.setdefault(unit, Lane(unit, str(kind)))

    for command, start, end in outcome.timeline:
        if (actor := schema.actor(command)) is not None:
            lane(actor).done.append(
                Bar(command, start - outcome.film.frame, end - outcome.film.frame)
            )
    if not any(bar.end - bar.start > 1 for each in found.values() for bar in each.done):
        return []
    if outcome.revisions:
        plan, names = outcome.revisions[0].plan, names_in(outcome, 0)
        for name, unit in names.items():
            lane(unit).alias = name
        for actor, bar in _planned(plan, schema):
            lane(names.get(str(actor), actor)).planned.append(bar)
    is_small = len(found) <= MAX_LANES and len(outcome.timeline) <= MAX_BARS
    return list(found.values()) if is_small else []


def _planned(plan: Plan, schema: Schema) -> list[tuple[Id, Bar]]:
    """An order that yields in rounds stands until its unit gets another."""
    timed = [(schema.actor(s.command), s.start, s) for s in plan.steps if s.start is not None]
    bars = []
    for actor, start, step in timed:
        later = (then for other, then, _ in timed if other == actor and then > start)
        stands = step.purpose[:1] == ("yields",)
        end = min(later, default=plan.frames) if stands else start + step.frames
        bars.append((actor, Bar(step.command, start, end)))
    return bars
