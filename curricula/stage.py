"""A stage: a map, how it is set up, and what is tried on it."""

from collections.abc import Iterator
from dataclasses import dataclass

from drillmaster.agent_bridge.client import Client
from drillmaster.curricula.documents import Document
from drillmaster.curricula.maps import Map
from drillmaster.curricula.match import Match
from drillmaster.curricula.variation import Variation
from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import Command, text
from drillmaster.kb.state import State
from drillmaster.planner.explore import meanings

_NOWHERE = Document.of("a stage", {})


@dataclass(frozen=True)
class Stage:
    name: str
    map: Map
    commands: tuple[str | Command, ...] = ()  # names to aim, or whole commands
    attempts: int = 1
    experiments: int = 0  # the most to spend on each command
    types: dict[str, list[str]] | None = None  # by owner, what experiments may put on the map
    frames: int | None = None  # after which an order that has not ended is cut short
    test: bool = False  # solve the map by planning, rather than try each command
    setup: tuple[Command, ...] = ()  # given after each load, and not learned from
    demonstration: tuple[Command, ...] = ()  # given in a row, and each learned from
    lists_commands: bool = False  # they are its own, and not the curriculum's or the game's
    document: Document = _NOWHERE
    explore: int = 0  # the most executions to spend on what the learner is unsure of
    vary: Variation | None = None  # what each load draws anew

    def load(self, client: Client, seed: int) -> State:
        """The map, once it is set up."""
        state = (self.vary.drawn(self.map, seed) if self.vary else self.map).load(client, seed)
        if not self.setup:
            return state
        match = Match(client, state)
        with self.document.blamed("setup"):
            for command in self.in_turn(self.setup, match):
                if match.perform(command, self.frames).ended is None:
                    raise InputError(
                        f"{text(command)} has not ended after {self.frames} frames, so it would "
                        "blur what follows; raise `frames`, or remove it"
                    )
        return match.state

    def orders(self, start: State) -> list[Command]:
        """Its commands, with each name replaced by those that it stands for."""
        found: list[Command] = []
        for at, command in enumerate(self.commands):
            with self.document.blamed("commands", at):
                if isinstance(command, str):
                    signature = start.schema.command[command]
                    found += meanings(signature, start, self.map.goal, self.lists_commands)
                else:
                    found.append(self._checked(command, start) if self.setup else command)
        return found

    def in_turn(self, commands: tuple[Command, ...], match: Match) -> Iterator[Command]:
        """Each command, once the last has been given, until the game is over."""
        for command in commands:
            if match.over:
                return
            yield self._checked(command, match.state)

    def work(self, start: State) -> int:
        """About how many executions it takes. A stage that would run nothing is refused."""
        steps = self.attempts * len(self.demonstration) + self.explore
        if work := self.test or steps + len(self.orders(start)) * (
            self.attempts + self.experiments
        ):
            return int(work)
        reason = (
            "its goal holds already or suits none of its commands; change the goal, or write"
            if self.map.goal
            else "none of its commands fits its units, or can do without a goal; write"
        )
        with self.document.blamed():
            raise InputError(
                f"{self.name} would run nothing, since {reason} a command out, as in (move 1 50 50)"
            )

    def _checked(self, command: Command, state: State) -> Command:
        """An earlier command may have made an entity, so only now can its id be checked."""
        parameters = state.schema.command[command[0]].parameters
        for parameter, word in zip(parameters, command[1:], strict=True):
            is_known = word in state.entities or word in (self.map.reader.units or ())
            if parameter.kind in ("actor", "entity") and not (is_known or state.fog):
                ids = ", ".join(map(str, state.living()[:20])) or "none"
                raise InputError(f"{text(command)} finds no unit {word}; use one of {ids}")
        return command
