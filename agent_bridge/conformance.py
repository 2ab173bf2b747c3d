"""Checks that an agent keeps the protocol's promises. Each finding says what to fix."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.facts import facts_of
from drillmaster.agent_bridge.protocol import Edit
from drillmaster.kb.errors import GameError, InputError
from drillmaster.kb.relations import Command, text
from drillmaster.kb.scenario import Scenario
from drillmaster.kb.schema import TERRAIN, Parameter
from drillmaster.kb.state import State

FRAMES = 40


class Breach(Exception):
    pass


@dataclass(frozen=True)
class Finding:
    check: str
    problem: str | None  # None if it passed


@dataclass
class Checker:
    """The client has checked the schema at the handshake, and checks each value as it arrives."""

    client: Client
    scenario: Scenario

    def findings(self) -> Iterator[Finding]:
        checks: dict[str, Callable[[], None]] = {
            "views": self._views,
            "changes": self._changes,
            "determinism": self._determinism,
            "orders that never end": self._endless,
            "error replies": self._errors,
        }
        checks |= {"facts": self._facts} if self.client.schema.predicates else {}
        checks |= {"terrain": self._terrain} if self.client.schema.terrain else {}
        checks |= {"snapshots": self._snapshots} if "snapshot" in self.client.capabilities else {}
        checks |= {"edits": self._edits} if "edit" in self.client.capabilities else {}
        yield Finding("schema", None)
        first: dict[str, str] = {}  # by problem, the check that met it
        for name, check in checks.items():
            try:
                check()
                yield Finding(name, None)
            except (Breach, InputError, GameError) as fault:
                earlier = first.setdefault(str(fault), name)
                yield Finding(name, str(fault) if earlier == name else f"the same as for {earlier}")

    def _load(self) -> State:
        return self.client.load(self.scenario, 1)

    def _commands(self) -> Iterator[Command]:
        """One of each command, with whatever arguments the map offers."""
        state = self._load()
        actors = state.ready(state.schema.player)[:1]
        others = [entity for entity in state.living() if entity not in actors][-1:]
        values: dict[str, list[Any]] = {"actor": actors, "entity": others or actors, "number": [1]}
        values |= {axis: [int(side) // 2] for axis, side in zip("xy", state.size, strict=False)}
        values["type"] = list(state.schema.type_values)[:1]
        for signature in state.schema.commands:
            arguments = [_declared(p, state) or values.get(p.kind) for p in signature.parameters]
            if not all(arguments):
                raise Breach(
                    f"the map has nothing to give {signature.name}; check with a fuller --map"
                )
            yield (signature.name, *(each[0] for each in arguments if each))

    def _play(self, state: State, command: Command | None) -> State:
        """The state after a command and some frames, worked out from the changes alone."""
        state, last = state.copy(), state.frame + FRAMES
        self.client.order([command] if command else [])
        while state.frame < last:
            run = self.client.run(last - state.frame)
            if not state.frame < run.frame <= last:
                raise Breach(
                    f"a run from frame {state.frame} to {last} reached {run.frame}; run at least 1, at most all"
                )
            frames = [state.frame + 1, *(change[0] for change in run.changes), run.frame]
            if frames != sorted(frames):
                raise Breach(
                    "a change's frame is out of order or outside its run; number each with the frame that it ends"
                )
            state.apply(run.changes, facts_of(state.schema, run))
            state.frame = run.frame
        return state

    def _views(self) -> None:
        state = self._load()
        _same(
            state,
            self.client.observe(),
            "observe differs from the reply to load; do not run frames in between",
        )
        for unit, kind in self.scenario.types().items():
            if state.get(unit, "type") != kind and not self.scenario.fog:
                raise Breach(
                    f"unit {unit} is missing from the view; keep the scenario's ids and types"
                )
        if state.schema.position and len(state.size) != 2:
            raise Breach("the view has no size; give the map's width and height")

    def _facts(self) -> None:
        state = self._load()
        for fact in () if self.scenario.fog else self.scenario.facts:
            if state.facts.get(fact[:-1]) != fact[-1]:
                raise Breach(
                    f"the fact {text(fact[:-1])} is not as the scenario has it; keep its facts"
                )
        parameters = {predicate.name: predicate.parameters for predicate in state.schema.predicates}
        for fact in state.facts:
            for parameter, value in zip(parameters.get(str(fact[0]), ()), fact[1:], strict=False):
                if parameter.kind in ("actor", "entity") and value not in state.entities:
                    raise Breach(
                        f"the fact {text(fact)} names {value}, which is not in the view; send the entity too"
                    )

    def _terrain(self) -> None:
        state = self._load()
        cells = {fact[1:] for fact in state.facts if fact[0] == TERRAIN}
        whole = set(product(*(range(int(side)) for side in state.size)))
        if not cells <= whole:
            raise Breach(
                "the terrain is larger than the map; send a row for each y, and in it a kind for each x"
            )
        if not cells:
            raise Breach("the view has no terrain; send its rows, with null for a cell not seen")
        for y, row in enumerate(self.scenario.terrain):
            if any(state.facts.get((TERRAIN, x, y), kind) != kind for x, kind in enumerate(row)):
                raise Breach(
                    f"the terrain at y = {y} is not the scenario's; send its rows in order, from y = 0"
                )

    def _changes(self) -> None:
        for command in list(self._commands()):
            problem = (
                f"after {text(command)}, the changes do not add up to the view; report every change"
            )
            _same(self._play(self._load(), command), self.client.observe(), problem)

    def _determinism(self) -> None:
        for command in list(self._commands()):
            first, second = (self._play(self._load(), command) for _ in range(2))
            _same(
                first,
                second,
                f"{text(command)} went two ways; on load, reset everything and seed all chance",
            )

    def _endless(self) -> None:
        """Runs must end on time with no order, and with one order given over another."""
        self._play(self._load(), None)
        commands = list(self._commands())
        state = self._load()
        for command in commands:
            self.client.order([command])
        self._play(state, None)
        acts = [command for command in commands if state.schema.actor(command) is not None]
        if acts and all(map(self._stands_idle, acts)):
            raise Breach(
                "no order ends, though nothing more happens; list its actor in the run's `ended`"
            )

    def _stands_idle(self, command: Command) -> bool:
        """Whether the order outlasts the schema's patience, with no change in the later half."""
        frame = changed = self._load().frame
        last = frame + (patience := self.client.schema.patience)
        self.client.order([command])
        for _ in range(patience):
            run = self.client.run(last - frame)
            frame, changed = run.frame, run.frame if run.changes or run.facts else changed
            if run.ended or frame >= last:
                return not run.ended and last - changed > max(FRAMES, patience / 2)
        return False

    def _errors(self) -> None:
        unknown = Scenario(self.scenario.size, units=[{"id": 1, "type": "no such type"}])
        self._load()
        requests: dict[str, Callable[[], object]] = {
            "an unknown command": lambda: self.client.order([("no-such-command", 1)]),
            "an unknown type": lambda: self.client.load(unknown),
            "an unknown snapshot": lambda: self.client.restore(10**9),
        }
        for what, request in requests.items():
            try:
                request()
            except InputError:
                continue
            except GameError as fault:
                raise Breach(f'for {what}, {fault}; give the error the kind "input"') from None
            raise Breach(f'{what} was accepted; reply with an error of the kind "input"')
        self._load()

    def _snapshots(self) -> None:
        for command in list(self._commands()):
            start, saved = self._load(), self.client.snapshot()
            first = self._play(start, command)
            for _ in range(2):
                _same(
                    start,
                    self.client.restore(saved),
                    "restore did not bring the state back; copy it whole, in and out",
                )
                _same(
                    first,
                    self._play(start, command),
                    f"{text(command)} went another way after restore; save orders and the random state too",
                )

    def _edits(self) -> None:
        for unit in self._load().living()[-1:]:
            if self.client.edit(Edit(remove=[unit])).exists(unit):
                raise Breach(
                    f"unit {unit} is still there after an edit removed it; take it out of the view"
                )


def _declared(parameter: Parameter, state: State) -> list[Any]:
    """The arguments that the schema says the parameter takes, if it says."""
    if parameter.kind not in ("actor", "entity") or parameter.type == "object":
        return list(parameter.choices)
    found = state.ready(state.schema.player) if parameter.kind == "actor" else state.living()
    return [each for each in found if state.schema.is_a(state.get(each, "type"), parameter.type)]


def _same(a: State, b: State, problem: str) -> None:
    for fact in a.facts | b.facts:
        first, second = a.facts.get(fact, 0), b.facts.get(fact, 0)
        if first != second:
            raise Breach(f"{problem} ({text(fact)} is {first} and {second})")
    for entity in a.entities | b.entities:
        if not (a.exists(entity) or entity in b.entities):  # a view may leave out what is gone
            continue
        old, new = a.entities.get(entity, {}), b.entities.get(entity, {})
        for name in (name for name in old | new if old.get(name) != new.get(name)):
            raise Breach(
                f"{problem} (the {name} of {entity} is {old.get(name)} and {new.get(name)})"
            )
