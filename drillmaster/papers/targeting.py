"""Gruber: 25 tanks against 25, and three searches compared by hypervolume a second."""

import time
from collections.abc import Iterator
from functools import partial
from random import Random
from typing import Any

import numpy as np
from pymoo.indicators.hv import HV

from drillmaster.agent_bridge.client import Client
from drillmaster.api.jobs import workers
from drillmaster.api.opening import Agent
from drillmaster.curricula.match import Match
from drillmaster.kb.events import Knowledge
from drillmaster.kb.scenario import Scenario
from drillmaster.kb.state import State
from drillmaster.papers import WON, Rerun
from drillmaster.papers.moeas import GENERATIONS, SEARCHES
from drillmaster.papers.rounds import Round
from drillmaster.priors.rts.battlefield import gap_between, hostiles_in
from drillmaster.priors.rts.fights.model import model_of

PUBLISHED = {"group_closest": 0.8, "closest": 0.7, "weakest": 1.0}
TANK, SIDE, SIZE = "Terran_Siege_Tank_Tank_Mode", 25, (1600, 1200)
MOMENTS = 12  # from the battles, on which the searches are compared


def experiment(rerun: Rerun) -> dict[str, Any]:
    seed, battles, knowledge = rerun.seed, rerun.games or 200, rerun.knowledge("thesis")
    fight, round_of = partial(_fight, knowledge), partial(_round, knowledge)
    wins, moments = dict.fromkeys(PUBLISHED, 0), list[State]()
    with workers(Agent("skirmish"), rerun.jobs) as spread:
        for script in PUBLISHED:
            maps = [_battle(Random(f"{seed} {n // 2}"), n % 2, script) for n in range(battles)]
            for won, seen in spread(fight, maps):
                wins[script] += won
                moments += seen
    moments = moments[:: max(1, len(moments) // MOMENTS)]
    return {
        "battles": battles,
        "wins": {script: won / battles for script, won in wins.items()},
        "published": PUBLISHED,
        "decision_ms": 1000
        * float(
            np.mean([_timed(lambda s=state: round_of(s).ours.greedy())[1] for state in moments])
        ),
        "searches": {name: _gain(name, list(map(round_of, moments)), seed) for name in SEARCHES},
    }


def _fight(knowledge: Knowledge, client: Client, scenario: Scenario) -> tuple[bool, list[State]]:
    """Whether we won, and the state once three enemies had fallen."""
    match, moments = Match(client, client.load(scenario), WON, knowledge), list[State]()
    while not match.achieved and (ours := match.state.ready("self")):
        aim = min(
            hostiles_in(match.state), key=lambda enemy: gap_between(match.state, ours[0], enemy)
        )
        match.order([("focus", unit, aim) for unit in ours])
        while not match.advance(1000).ended:
            pass
        moments += [match.state.copy()] if len(hostiles_in(match.state)) == SIDE - 3 else []
    return bool(match.achieved and match.state.ready("self")), moments


def _battle(rng: Random, flipped: int, script: str) -> Scenario:
    """Two loose formations. Each start is played twice, with the sides exchanged."""
    units: list[Any] = []
    for side, owner in enumerate(("self", "enemy")[:: -1 if flipped else 1]):
        rows, top = rng.randint(6, 12), rng.randint(250, 450)
        for n, cell in enumerate(rng.sample(range(rows * 5), SIDE)):
            x, y = 200 + 900 * side + 50 * (cell // rows), top + 50 * (cell % rows)
            units.append({"id": 100 * side + n + 1, "type": TANK, "owner": owner, "x": x, "y": y})
    return Scenario(SIZE, units=units, settings={"opponent": script})


def _round(knowledge: Knowledge, state: State) -> Round:
    return Round(model_of(knowledge), state, state.ready("self"), hostiles_in(state))


def _timed(call: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def _gain(name: str, rounds: list[Round], seed: int) -> dict[str, float]:
    """The hypervolume that the later generations add to the first, for each second."""
    gains, times = [], []
    for model in rounds:
        first = model.objectives(SEARCHES[name](model, 1, seed))
        targets, seconds = _timed(lambda m=model: SEARCHES[name](m, GENERATIONS, seed))
        low, span = first.min(axis=0), np.ptp(first, axis=0) + 1
        before, after = (
            HV(ref_point=np.full(4, 1.1))((s - low) / span)
            for s in (first, model.objectives(targets))
        )
        gains.append(after - before)
        times.append(seconds)
    return {
        "ms": 1000 * float(np.mean(times)),
        "hypervolume_per_second": float(np.sum(gains) / np.sum(times)),
    }


def lines(result: dict[str, Any]) -> Iterator[str]:
    yield f"Wins in {result['battles']} battles against each script, ours (Gruber's):"
    yield from (f"  {s:<15}{share:.1%} ({PUBLISHED[s]:.0%})" for s, share in result["wins"].items())
    yield f"A decision takes {result['decision_ms']:.1f} ms (his: about 250)."
    for name, row in result["searches"].items():
        yield f"  {name:<15}{row['ms']:.0f} ms, {row['hypervolume_per_second']:.0f} hypervolume a second"


def draw(result: dict[str, Any], figure: Any) -> None:
    wins, searches = figure.subplots(1, 2)
    places = np.arange(len(PUBLISHED))
    wins.bar(places - 0.2, list(result["wins"].values()), 0.4, label="ours")
    wins.bar(places + 0.2, list(PUBLISHED.values()), 0.4, label="Gruber's")
    wins.set(title="Share of battles won", xticks=places, xticklabels=list(PUBLISHED))
    wins.legend(loc="lower right")
    searches.bar(
        list(result["searches"]),
        [row["hypervolume_per_second"] for row in result["searches"].values()],
    )
    searches.set(title="Hypervolume gained a second")
