"""The point system: from a bare base, train an army that beats a fixed troop, as soon as possible."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import product
from random import Random
from statistics import fmean
from typing import Any

from msgspec.structs import replace

from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.protocol import Frames
from drillmaster.api.jobs import Spread, workers
from drillmaster.api.opening import Agent
from drillmaster.curricula.executor import Executor
from drillmaster.curricula.experience import Experience
from drillmaster.curricula.match import Match
from drillmaster.curricula.rts_player import RtsPlayer
from drillmaster.kb.events import Knowledge
from drillmaster.kb.scenario import Scenario
from drillmaster.papers import WON, Rerun
from drillmaster.priors.rts.battlefield import hostiles_in
from drillmaster.priors.rts.planning.assaults import ENOUGH
from drillmaster.priors.rts.recipes import Recipes
from drillmaster.render.as_json import Json

KINDS = {
    "tanks": "Terran_Siege_Tank_Tank_Mode",
    "Vultures": "Terran_Vulture",
    "Marines": "Terran_Marine",
}
FIGHTERS = (*KINDS.values(), "Terran_Firebat")
FIXED = [(15, 5, 5), (10, 15, 10)]
PUBLISHED = 0.1  # its share of wins against the second
ROWS = 7
STEP = 0.05  # of the odds, in matching a single type's wins to the planner's


def experiment(rerun: Rerun) -> Json:
    knowledge = rerun.knowledge("combat", "economy", "tactics", makes=KINDS.values())
    rng = Random(f"troops {rerun.seed}")
    troops = [*FIXED, *(random_troop(rng) for _ in range(rerun.games or 20))]
    maps = [battlefield(troop, rng) for troop in troops]
    with workers(Agent("skirmish"), rerun.jobs) as spread:
        armies = {"planner": (ours := _series(spread, knowledge, maps, ENOUGH))}
        for name, kind in KINDS.items():
            armies[name] = _matched(partial(_series, spread, _only(kind, knowledge), maps), ours)
    shares = [[knowledge.shares.get((a, b)) for b in KINDS.values()] for a in KINDS.values()]
    return {"troops": troops, "shares": shares, "armies": armies, "published": PUBLISHED}


def random_troop(rng: Random) -> tuple[int, ...]:
    """From 8 to 35 units, split among the types at two random places."""
    size = rng.randint(8, 35)
    first, second = sorted(rng.randint(0, size) for _ in range(2))
    return first, second - first, size - second


def battlefield(troop: tuple[int, ...], rng: Random) -> Scenario:
    """The troop waits, and then fights as one, as in the thesis's final conflict."""
    kinds = [kind for kind, n in zip(KINDS.values(), troop, strict=True) for _ in range(n)]
    top = rng.randint(300, 800)
    rows = [
        ("Terran_Command_Center", "self", 400, 700),
        *(("Terran_SCV", "self", 355 + 30 * n, 770) for n in range(4)),
        *(("Resource_Mineral_Field", "neutral", 190, 620 + 40 * n) for n in range(5)),
        ("Resource_Vespene_Geyser", "neutral", 420, 480),
        *(
            (kind, "enemy", 2100 + 48 * (n // ROWS), top + 48 * (n % ROWS))
            for n, kind in enumerate(rng.sample(kinds, len(kinds)))
        ),
    ]
    keys = ("id", "type", "owner", "x", "y")
    units: list[Any] = [dict(zip(keys, (n, *row), strict=True)) for n, row in enumerate(rows, 1)]
    return Scenario((2500, 1400), False, {"minerals": 50}, units, {"opponent": "guard"})


class _Rush(Match):
    """The first army decides the game."""

    attack: int | None = None  # the frame of its first blow
    army: Sequence[Any] = ()

    def advance(self, frames: int | None = None) -> Frames:
        troop, run = hostiles_in(self.state), super().advance(frames)
        if self.attack is None:
            self.attack = next((c[0] for c in run.changes if c[1] in troop and c[2] == "hp"), None)
            self.army = [unit for kind in FIGHTERS for unit in self.state.ready("self", kind)]
        return run

    @property
    def over(self) -> bool:
        return self.attack is not None and not any(map(self.state.exists, self.army))


def rush(knowledge: Knowledge, enough: float, client: Client, scenario: Scenario) -> Json:
    match = _Rush(client, client.load(scenario), WON)
    Executor(RtsPlayer(match, Experience(knowledge), enough=enough)).run()
    army = Counter(match.state.get(unit, "type") for unit in match.army)
    return {"won": match.achieved, "attack": match.attack, "army": army}


def _series(spread: Spread, knowledge: Knowledge, maps: list[Scenario], enough: float) -> Json:
    games = list(spread(partial(rush, knowledge, enough), maps))
    return {
        "odds": round(enough, 2),
        "wins": sum(game["won"] for game in games),
        "attack": round(fmean([game["attack"] for game in games if game["attack"]] or [0])),
        "games": games,
    }


def _matched(series: Callable[[float], Json], ours: Json) -> Json:
    """The least odds that win as often as the planner. Past its time, there is no use in more."""
    found = series(ENOUGH)
    while found["wins"] < ours["wins"] and 0 < found["attack"] < ours["attack"]:
        found = series(found["odds"] + STEP)
    while found["wins"] >= ours["wins"] and STEP < found["odds"] <= ENOUGH:
        if (bolder := series(found["odds"] - STEP))["wins"] < ours["wins"]:
            break
        found = bolder
    return found


def _only(kind: str, knowledge: Knowledge) -> Knowledge:
    """The knowledge, less how to make the other fighters."""
    recipes = Recipes(knowledge).by_product
    others = [recipes[other].event for other in FIGHTERS if other != kind and other in recipes]
    return replace(knowledge, events=tuple(e for e in knowledge.events if e not in others))


def lines(result: Json) -> Iterator[str]:
    yield f"{'Share of useful damage':<24}" + "".join(f"{name:>10}" for name in KINDS)
    for name, row in zip(KINDS, result["shares"], strict=True):
        yield f"  {name + ' on':<22}" + "".join(f"{share or 0:>10.2f}" for share in row)
    yield f"{'Army':<12}{'wins':>9}{'mean frame of the attack':>27}{'odds':>7}"
    for name, row in result["armies"].items():
        wins = f"{row['wins']} of {len(row['games'])}"
        yield f"  {name:<10}{wins:>9}{row['attack']:>27,}{row['odds']:>7.2f}"
    for troop, game in zip(FIXED, result["armies"]["planner"]["games"], strict=False):
        army = ", ".join(f"{number} {kind}" for kind, number in game["army"].items())
        yield f"Against {troop} it {'wins' if game['won'] else 'loses'}, with {army}."
    yield f"The thesis wins {PUBLISHED:.0%} against {FIXED[1]}."


def draw(result: Json, figure: Any) -> None:
    shares, times = figure.subplots(1, 2)
    table = [[share or 0 for share in row] for row in result["shares"]]
    shares.imshow(table, vmin=0, vmax=1.5, cmap="Blues")
    for row, column in product(range(len(KINDS)), repeat=2):
        shares.text(column, row, f"{table[row][column]:.2f}", ha="center")
    shares.set(title="Share of useful damage", xlabel="on", xticks=range(3), yticks=range(3))
    shares.set(xticklabels=list(KINDS), yticklabels=list(KINDS))
    armies = result["armies"]
    bars = times.bar(list(armies), [row["attack"] for row in armies.values()])
    times.bar_label(bars, [f"{row['wins']} won" for row in armies.values()])
    times.set(title="Mean frame of the attack")
