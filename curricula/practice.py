"""Other ways to practise a curriculum's subject, to measure what its staging is worth."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from random import Random

from drillmaster.agent_bridge.client import Client
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.curriculum import Stage
from drillmaster.curricula.generator import Generator
from drillmaster.curricula.teacher import Teacher

ORDERS = ("staged", "shuffled", "final", "random")
FINAL_STAGES = 2  # of a curriculum, that stand for its subject at full difficulty


class _BudgetSpent(Exception):
    pass


def arranged(stages: list[Stage], order: str, generator: Generator, seed: int) -> Iterator[Stage]:
    dice = Random(f"order {seed}")
    if order == "staged":
        yield from stages
    elif order == "shuffled":
        yield from dice.sample(stages, len(stages))
    elif order == "final":
        share = sum(stage.experiments for stage in stages) // FINAL_STAGES
        yield from (replace(stage, experiments=share) for stage in stages[-FINAL_STAGES:])
    else:
        for found in generator.checked_maps(f"practice {seed}"):
            yield Stage("random", found, (dice.choice(generator.commands),))


def practise(client: Client, bank: Bank, stages: Iterator[Stage], budget: int, seed: int) -> None:
    """Runs the stages until they end, or the budget of executions does."""
    done = count(1)

    def spend() -> None:
        if next(done) >= budget:
            raise _BudgetSpent

    teacher = Teacher(client, bank, seed, spend)
    with suppress(_BudgetSpent):
        for stage in stages:
            teacher.teach(stage)
