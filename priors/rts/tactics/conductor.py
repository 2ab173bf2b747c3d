"""Runs the tactics that are under way, by turning each decision into a learned command."""

from collections.abc import Iterator

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Command, Id
from drillmaster.kb.state import Point, State
from drillmaster.priors.rts.battlefield import gap_between, hostiles_in
from drillmaster.priors.rts.tactics import KITE
from drillmaster.priors.rts.tactics.basics import Basics
from drillmaster.priors.rts.tactics.kiting import Kiter
from drillmaster.priors.rts.tactics.targeting import Side, crescent

LEAST_RANK = 4  # units
MAX_WAIT = 200  # frames


class Conductor:
    every = 3  # frames between decisions

    def __init__(self, knowledge: Knowledge | None) -> None:
        self.aims: dict[Id, Command] = {}  # by unit, the tactic that it follows
        self._kiters: dict[Id, Kiter] = {}
        self._given: dict[Id, Id | Point] = {}
        self._rank: dict[Id, Point] | None = None
        self._formed_at = 0
        self._basics = Basics(knowledge)

    def begin(self, command: Command) -> None:
        name, unit, aim = command
        self.aims[unit] = command
        self._kiters |= {unit: Kiter(self._basics.model, unit, aim)} if name == KITE else {}

    def cancel(self, unit: Id) -> None:
        for table in (self.aims, self._kiters, self._given):
            table.pop(unit, None)

    def finished(self, state: State) -> list[Id]:
        """Ends the tactics whose unit is gone or unfit, or whose aim is no enemy, and names the units."""
        hostiles = hostiles_in(state)
        done = [
            unit
            for name, unit, aim in self.aims.values()
            if not (state.exists(unit) and aim in hostiles and state.by_role(unit, "reach"))
            or (name == KITE and not state.by_role(unit, "speed"))
        ]
        for unit in done:
            self.cancel(unit)
        return done

    def orders(self, state: State) -> list[Command]:
        """The basic commands that differ from those that the units have."""
        changed = {u: new for u, new in self._decisions(state) if self._given.get(u) != new}
        self._given |= changed
        return [self._basics.command(unit, decision, state) for unit, decision in changed.items()]

    def _decisions(self, state: State) -> Iterator[tuple[Id, Id | Point]]:
        hostiles = hostiles_in(state)
        active = [
            unit for _, unit, aim in self.aims.values() if state.exists(unit) and aim in hostiles
        ]
        yield from (
            (unit, self._kiters[unit].decision(state)) for unit in active if unit in self._kiters
        )
        if party := [unit for unit in active if unit not in self._kiters]:
            yield from self._focus(state, party, hostiles)

    def _focus(
        self, state: State, party: list[Id], hostiles: list[Id]
    ) -> Iterator[tuple[Id, Id | Point]]:
        """A party first spreads into a rank, and holds it until an enemy is in range or a while has passed."""
        model = self._basics.model
        ours, theirs = Side(model, state, party, hostiles), Side(model, state, hostiles, party)
        if self._rank is None:
            self._rank = crescent(state, party, hostiles) if len(party) >= LEAST_RANK else {}
            self._formed_at = state.frame
        if ours.shots.any() or theirs.shots.any() or state.frame > self._formed_at + MAX_WAIT:
            self._rank = {}
        for unit, target in zip(party, ours.greedy().tolist(), strict=True):
            enemy = hostiles[target]
            near = len(party) > 1 or gap_between(state, unit, enemy) <= state.by_role(unit, "sight")
            yield unit, self._rank.get(unit) or (enemy if near else self.aims[unit][2])
