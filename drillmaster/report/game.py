"""The page for maps that were played: each plan as a graph, and a timeline beside the replay."""

from typing import Any

from drillmaster.kb.relations import text
from drillmaster.kb.schema import Schema
from drillmaster.planner.plan import Plan
from drillmaster.report.drawing import Box, Graph, layered
from drillmaster.report.page import rendered, replay, scene
from drillmaster.results import Outcome

MAX_PLANS = 8  # drawn for one map; the later repairs are only listed
MAX_ORDERS = 200
MAX_CHANGES = 200_000  # over all maps


def game_html(outcomes: list[Outcome], schema: Schema) -> str:
    shown = [outcome for outcome in outcomes if outcome.film]
    replays: dict[str, Any] = {
        f"map-{at}": replay(outcome.film, schema, list(outcome.timeline), MAX_CHANGES // len(shown))
        for at, outcome in enumerate(shown)
        if outcome.film
    }
    return rendered(
        "game.html",
        title="Drillmaster at play",
        games=[(o, [plan_graph(r.plan) for r in o.revisions[:MAX_PLANS]]) for o in shown],
        hidden=len(outcomes) - len(shown),
        max_orders=MAX_ORDERS,
        data={"scene": scene(schema), "replays": replays},
    )


def plan_graph(plan: Plan) -> Graph:
    """Links from the start are drawn only to steps that wait for no other."""
    steps = [
        Box(f"{n}. {text(s.command)}", f"{s.probability:.0%}, {s.reason}", "")
        for n, s in enumerate(plan.steps, 1)
    ]
    boxes = [
        Box("start", "", ""),
        *steps,
        Box("goal", f"{plan.probability:.0%}, about {plan.frames:.0f} frames", ""),
    ]
    place: dict[Any, int] = {"start": 0, "goal": len(steps) + 1}
    later = {after for _, after in plan.orderings}
    links = [k for k in plan.links if k.source != "start" or k.target not in later]
    edges = [
        (place.get(k.source, k.source), place.get(k.target, k.target), text(k.relation))
        for k in links
    ]
    return layered(boxes, [*edges, *((a, b, "") for a, b in plan.orderings)])  # type: ignore[list-item]
