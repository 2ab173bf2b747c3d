"""A domain as a game. A map is a problem's objects and facts, and a command takes one frame."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import msgspec

from drillmaster.agent_bridge.game import Game
from drillmaster.agent_bridge.games.pddl.actions import Action
from drillmaster.agent_bridge.games.pddl.axioms import Stratum, strata
from drillmaster.agent_bridge.games.pddl.world import Atom, World
from drillmaster.agent_bridge.protocol import Frames, View
from drillmaster.kb.errors import InputError, pick, prefixed
from drillmaster.kb.facts import completed, fact_problems
from drillmaster.kb.formulas import COST
from drillmaster.kb.pddl.reading import read_operators
from drillmaster.kb.relations import Command, text
from drillmaster.kb.scenario import Scenario
from drillmaster.kb.schema import Schema
from drillmaster.kb.soundness import schema_problems
from drillmaster.kb.state import Fact
from drillmaster.kb.terms import ANY


class Saved(NamedTuple):
    objects: dict[str, str]
    facts: dict[Atom, float]
    frame: int
    orders: tuple[Command, ...]
    rng: Any


def simulator(domain: Path) -> Callable[[], Game]:
    """Reads the domain, and returns what makes games of it."""
    schema, operators = read_operators(domain)
    with prefixed(f"{domain}: "):
        for problem in schema_problems(schema):
            raise InputError(problem)
        actions = {operator.command: Action(operator, schema) for operator in operators}
        return partial(Simulation, schema, actions, list(strata(schema)))


class Simulation(Game):
    capabilities = ("snapshot",)

    def __init__(self, schema: Schema, actions: dict[str, Action], strata: list[Stratum]) -> None:
        self.schema, self._actions, self._strata = schema, actions, strata
        self._orders: list[Command] = []

    def checked_scenario(self, data: dict[str, Any]) -> Scenario:
        """PDDL allows what a typed scenario does not: objects of no type, and facts of any."""
        try:
            scenario = msgspec.convert(data, Scenario)
        except msgspec.ValidationError as fault:
            raise InputError(f"not a map of objects and facts: {fault}") from None
        for at, unit in enumerate(scenario.units):
            if unit.keys() != {"id", "type"}:
                raise InputError("give an object just an id and a type", ("units", at))
            unit["type"] = pick(
                unit["type"], [*self.schema.type_values, ANY], "type", ("units", at)
            )
        for problem in fact_problems(self.schema, scenario.facts):
            raise InputError(problem, ("facts",))
        return scenario

    def load(self, scenario: Scenario, seed: int) -> None:
        objects = self.schema.constants | {str(k): str(v) for k, v in scenario.types().items()}
        facts: dict[Atom, float] = {(COST,): 0} if self.schema.kinds.get(COST) == "number" else {}
        for *words, value in completed(self.schema, scenario.facts):
            facts[tuple(map(str, words))] = float(value) if isinstance(value, str) else value
        for atom in facts:
            _check_names(atom, objects)
        self.restore(Saved(objects, facts, 0, (), Random(seed).getstate()))
        for stratum in self._strata:
            stratum.derive(self._world)

    def observe(self) -> View:
        objects, facts = self._world.objects.items(), self._world.facts.items()
        return View(
            self._frame,
            [{"id": name, "type": kind} for name, kind in objects],
            facts=[(*atom, value) for atom, value in facts],
        )

    def order(self, command: Command) -> None:
        _check_names(command := tuple(map(str, command)), self._world.objects)
        self._orders.append(command)

    def run(self, frames: int) -> Frames:
        orders, self._orders = self._orders, []
        self._frame += 1 if orders else frames
        return Frames(self._frame, facts=[fact for order in orders for fact in self._step(order)])

    def snapshot(self) -> Saved:
        objects, facts = dict(self._world.objects), dict(self._world.facts)
        return Saved(objects, facts, self._frame, tuple(self._orders), self._rng.getstate())

    def restore(self, snapshot: Saved) -> None:
        self._world = World(self.schema, snapshot.objects, snapshot.facts.items())
        self._frame, self._orders, self._rng = snapshot.frame, list(snapshot.orders), Random(0)
        self._rng.setstate(snapshot.rng)

    def _step(self, command: Command) -> list[Fact]:
        world, (name, *arguments) = self._world, command
        values = self._actions[name].values(world, arguments, self._rng)
        changes = {atom: value for atom, value in values.items() if world.set(atom, value)}
        for stratum in self._strata:
            if any(atom[0] in stratum.reads for atom in changes):
                changes |= stratum.derive(world)
        return [(*atom, value) for atom, value in changes.items()]


def _check_names(atom: Atom, objects: dict[str, str]) -> None:
    for name in atom[1:]:
        if name not in objects:
            raise InputError(f"{text(atom)[:80]} names no object of the map; correct {name[:40]}")
