"""The page for maps that were played: a table of all, then replays and plans, failures first."""

from dataclasses import dataclass

from drillmaster.kb.relations import Id
from drillmaster.kb.schema import Schema
from drillmaster.planner.plan import Revision
from drillmaster.render.report.graphs import Graph
from drillmaster.render.report.looks import Cast
from drillmaster.render.report.page import rendered, script_data
from drillmaster.render.report.plans import Lane, lanes, names_in, plan_graph
from drillmaster.render.report.reel import reel
from drillmaster.results import MAX_FILMS, Outcome

IN_FULL = 4  # plans of one map; the later ones get no graph, and only their first steps
MAX_STEPS, FIRST_STEPS = 300, 8
MAX_REVISIONS = 400
MAX_CHANGES = 200_000  # over all maps


@dataclass(frozen=True)
class Sheet:
    revision: Revision
    graph: Graph | None
    listed: int  # steps
    names: dict[str, Id]


@dataclass(frozen=True)
class Game:
    outcome: Outcome
    sheets: list[Sheet]
    lanes: list[Lane]

    @property
    def length(self) -> float:
        return max([1, *(bar.end for lane in self.lanes for bar in lane.planned + lane.done)])

    @property
    def ticks(self) -> range:
        """Round numbers of frames, with room for the last one's label."""
        unit = 10 ** max(0, len(str(int(self.length))) - 2)
        step = next(n * unit for n in (1, 2, 5, 10, 20) if self.length <= 6 * n * unit)
        return range(0, int(0.93 * self.length) + 1, step)

    @property
    def hues(self) -> dict[str, int]:
        """By command, since a short bar has no room for a name."""
        bars = (bar for lane in self.lanes for bar in lane.planned + lane.done)
        names = dict.fromkeys(bar.command[0] for bar in bars)
        return {name: (220 + 360 * at // len(names)) % 360 for at, name in enumerate(names)}


def game_html(outcomes: list[Outcome], schema: Schema) -> str:
    ordered = sorted(outcomes, key=lambda outcome: bool(outcome.achieved))
    shown = dict([(at, o) for at, o in enumerate(ordered) if o.film][:MAX_FILMS])
    cast = Cast(schema)
    reels = {
        f"map-{at}": reel(o.film, cast, o.timeline, MAX_CHANGES // len(shown))
        for at, o in shown.items()
        if o.film
    }
    return rendered(
        "game.html",
        title="Drillmaster at play",
        outcomes=ordered,
        many_seeds=len({outcome.seed for outcome in outcomes}) > 1,
        games={at: Game(o, _sheets(o), lanes(o, schema)) for at, o in shown.items()},
        data=script_data(cast, reels),
    )


def _sheets(outcome: Outcome) -> list[Sheet]:
    return [
        Sheet(each, plan_graph(each.plan), MAX_STEPS, names_in(outcome, at))
        if at < IN_FULL
        else Sheet(each, None, FIRST_STEPS, names_in(outcome, at))
        for at, each in enumerate(outcome.revisions[:MAX_REVISIONS])
    ]
