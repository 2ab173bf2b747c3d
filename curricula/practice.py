"""Other ways to practise a curriculum's subject, to measure what its staging is worth."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count, cycle, islice
from random import Random
from typing import Any

from drillmaster.agent_bridge.client import Client
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.curriculum import Stage
from drillmaster.curricula.generator import Generator
from drillmaster.curricula.match import Match
from drillmaster.curricula.teacher import Teacher
from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import Command
from drillmaster.kb.schema import Parameter, Schema, Signature
from drillmaster.kb.state import State, Trace
from drillmaster.planner.explore import fitting

ORDERS = ("staged", "shuffled", "unstaged", "final", "random")
FINAL_STAGES = 2  # of a curriculum, that stand for its subject at full difficulty
EPISODE = 50  # random commands, after which a map is loaded again
NUMBERS = range(1, 11)  # that a random command may take


class _BudgetSpent(Exception):
    pass


def arranged(stages: list[Stage], order: str, schema: Schema, seed: int) -> Iterator[Stage]:
    """`unstaged` is measured against the curriculum as it is written."""
    rng = Random(f"order {seed}")
    if order in ("staged", "unstaged"):
        yield from stages
    elif order == "shuffled":
        yield from rng.sample(stages, len(stages))
    elif order == "final":
        share = sum(stage.experiments for stage in stages) // FINAL_STAGES
        yield from (replace(stage, experiments=share) for stage in stages[-FINAL_STAGES:])
    else:
        generator = Generator.like(stages, schema)
        for found in generator.checked_maps(f"practice {seed}"):
            yield Stage("random", found, (rng.choice(generator.commands),))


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


def practise_unstaged(
    client: Client, bank: Bank, stages: list[Stage], staged: dict[str, int], seed: int
) -> None:
    """Random commands on the last maps. They are those of `staged`, and as many in all."""
    rng = Random(f"unstaged {seed}")
    commands = [c for c in client.schema.commands if c.name in staged and not c.tactic]
    traces = _random_play(client, stages[-FINAL_STAGES:], commands, rng)
    for trace in islice(traces, sum(staged.values())):
        bank.add(trace, "unstaged", "trial")


def _random_play(
    client: Client, stages: list[Stage], commands: list[Signature], rng: Random
) -> Iterator[Trace]:
    idle = 0
    for stage in cycle(stages):
        match = Match(client, stage.load(client, rng.getrandbits(30)))
        while len(match.commands) < EPISODE and not match.over:
            if not (command := random_command(commands, match.state, rng)):
                break
            yield (trace := match.perform(command, stage.frames))
            if trace.ended is None:  # it would blur the next
                break
        idle = 0 if match.commands else idle + 1
        if idle == len(stages):
            raise InputError(
                "no command fits the curriculum's last maps, which unstaged practice uses; "
                "end it with a fuller stage"
            )


def random_command(commands: list[Signature], state: State, rng: Random) -> Command | None:
    """A well-typed one, if any has arguments here."""
    for signature in rng.sample(commands, len(commands)):
        domains = [_arguments(parameter, state) for parameter in signature.parameters]
        if all(domains):
            return (signature.name, *map(rng.choice, domains))
    return None


def _arguments(parameter: Parameter, state: State) -> Sequence[Any]:
    if parameter.kind in ("x", "y"):
        return range(int(state.size["xy".index(parameter.kind)]))
    return NUMBERS if parameter.kind == "number" else fitting(parameter, state)
