"""Lets the explorer loose on some maps, for the API."""

from functools import partial
from pathlib import Path
from random import Random

from drillmaster.agent_bridge.client import Client
from drillmaster.api.adding import adding
from drillmaster.api.knowledge import knowledge_for
from drillmaster.curricula.explorer import Explorer
from drillmaster.curricula.maps import Map
from drillmaster.results import Exploration, Progress

NAME = "explore"  # of the source, and of its stage


def explore_maps(
    client: Client,
    maps: list[Map],
    kb: Path | None,
    budget: int,
    seed: int,
    progress: Progress | None,
) -> Exploration:
    with adding(kb, NAME, client, maps, seed, create=True) as (bank, game):
        starts = [partial(found.load, game) for found in maps]
        explorer = Explorer(game, starts, bank, NAME, budget, Random(seed))
        if progress:
            explorer.on_execution = lambda: progress("exploring", explorer.executions, budget)
        is_sure = explorer.run()
    knowledge = knowledge_for(kb, bank.schema) if kb else bank.knowledge()
    return Exploration(explorer.executions, explorer.loads, is_sure, knowledge)
