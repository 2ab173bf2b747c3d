"""Karlsson: two against two, where only one team cooperates, in each combination of three ways."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import combinations
from random import Random
from typing import Any
from uuid import uuid4

import numpy as np
from scipy.stats import binomtest

from drillmaster.agent_bridge.client import Client
from drillmaster.api.jobs import workers
from drillmaster.api.opening import Agent
from drillmaster.curricula.experience import Experience
from drillmaster.curricula.match import Match
from drillmaster.curricula.teamplay import Seat, play_out
from drillmaster.kb.events import Knowledge
from drillmaster.kb.scenario import Scenario
from drillmaster.papers import Rerun
from drillmaster.priors.rts.tactics.team.commander import WAYS, Commander
from drillmaster.render.as_json import Json

COMBINATIONS = [ways for size in range(len(WAYS) + 1) for ways in combinations(WAYS, size)]
PUBLISHED = dict(zip(COMBINATIONS[1:], (-0.4, -7.0, 11.4, 23.6, 3.7, -18.1, 16.2), strict=True))
SIDE, LONGEST = 2400, 15_000  # pixels, and frames until a game is drawn
BASE = ("Barracks", "Barracks", "Factory", "Factory", "Academy", "Machine_Shop")
SQUAD = {
    "Terran_Marine": (4, 10),
    "Terran_Medic": (1, 2),
    "Terran_Vulture": (1, 3),
    "Terran_Siege_Tank_Tank_Mode": (1, 4),
}
BANK = {"minerals": 3000, "gas": 1200, "supply": 400}


def experiment(rerun: Rerun) -> Json:
    """Each start is played twice, with the teams exchanged. The first series is a control."""
    knowledge, games, series = (
        rerun.knowledge("economy", "tactics", makes=SQUAD),
        rerun.games or 200,
        [],
    )
    starts = [(f"{rerun.seed} {number // 2}", number % 2) for number in range(games)]
    with workers(Agent("skirmish"), rerun.jobs) as spread:
        for ways in COMBINATIONS:
            results = Counter(spread(partial(game, knowledge, ways), starts))
            won, lost = results["won"], results["lost"]
            series.append(
                {"ways": ways, "won": won, "lost": lost, "drawn": results["drawn"]}
                | {"lead": round(100 * (won - lost) / games, 1), "published": PUBLISHED.get(ways)}
                | {"p": float(binomtest(won, won + lost).pvalue) if won + lost else 1.0}
            )
    return {"games": games, "series": series}


def game(
    knowledge: Knowledge, ways: tuple[str, ...], client: Client, start: tuple[str, int]
) -> str:
    """How it ends for the team that cooperates."""
    rng, team, table = Random(start[0]), start[1], uuid4().hex
    with ExitStack() as stack:
        players = []
        for seat in range(4):
            link = stack.enter_context(closing(Client(client.address)))
            squad = {kind: rng.randint(*span) for kind, span in SQUAD.items()}
            commander = Commander(knowledge, squad, ways if seat // 2 == team else ())
            match = Match(link, link.load(_base(table, seat, rng)))
            players.append(Seat(match, Experience(knowledge), commander=commander))
        play_out(players, LONGEST)
    ours, theirs = players[2 * team].has_won, players[2 - 2 * team].has_won
    return "drawn" if ours == theirs else "won" if ours else "lost"


def _base(table: str, seat: int, rng: Random) -> Scenario:
    """Somewhere in one corner: top against bottom."""
    x, y = (
        SIDE - margin if far else margin
        for far, margin in ((seat % 2, rng.randint(250, 750)), (seat // 2, rng.randint(200, 450)))
    )
    places = [(x + 170 * (n % 3 - 1), y + 150 * (n // 3) - 75) for n in range(len(BASE))]
    rows = [*zip(BASE, places, strict=True), ("SCV", (x + 85, y))]
    units: list[Any] = [
        {"id": 10 * seat + n, "type": f"Terran_{kind}", "owner": "self", "x": at[0], "y": at[1]}
        for n, (kind, at) in enumerate(rows)
    ]
    return Scenario((SIDE, SIDE), False, dict(BANK), units, {"table": table, "team": seat // 2})


def _name(row: Json) -> str:
    return " + ".join(row["ways"]) or "none"


def lines(result: Json) -> Iterator[str]:
    yield f"{result['games']} games each. The lead is in points of win rate; p is of a sign test."
    yield f"{'Cooperation':<26}{'won':>5}{'lost':>6}{'drawn':>7}{'lead':>8}{'p':>10}{'Karlsson':>10}"
    for row in result["series"]:
        published = "" if row["published"] is None else f"{row['published']:+.1f}"
        counts = f"{row['won']:>5}{row['lost']:>6}{row['drawn']:>7}"
        yield f"{_name(row):<26}{counts}{row['lead']:>+8.1f}{row['p']:>10.1g}{published:>10}".rstrip()


def draw(result: Json, figure: Any) -> None:
    axes, series = figure.subplots(), result["series"]
    places = np.arange(len(series))
    axes.bar(places - 0.2, [row["lead"] for row in series], 0.4, label="ours")
    axes.bar(places + 0.2, [row["published"] or 0 for row in series], 0.4, label="Karlsson's")
    labels = [_name(row).replace(" + ", "\n") for row in series]
    axes.set(title="Lead in win rate, in points", xticks=places, xticklabels=labels)
    axes.legend()
