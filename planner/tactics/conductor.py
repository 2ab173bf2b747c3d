"""Runs the tactics that are under way, by turning each decision into a learned command."""

from collections.abc import Iterator

from kb.errors import InputError
from kb.events import Knowledge
from kb.relations import Command, Id, Relation, is_variable
from kb.state import Point, State
from planner.candidates import candidates
from planner.reductions import standing_at
from planner.tactics.kiting import Kiter
from planner.tactics.targeting import Round, crescent

LEAST_RANK = 4  # units
MAX_WAIT = 200  # frames


class Conductor:
    every = 3  # frames between decisions

    def __init__(self, knowledge: Knowledge | None) -> None:
        self.aims: dict[Id, Command] = {}  # by unit, the tactic that it follows
        self._kiters: dict[Id, Kiter] = {}
        self._given: dict[Id, Command] = {}
        self._rank: dict[Id, Point] | None = None
        self._formed_at = 0
        self._basics = _basics(knowledge)

    def begin(self, command: Command) -> None:
        name, unit, aim = command
        self.aims[unit] = command
        self._kiters |= {unit: Kiter(unit, aim)} if name == "kite" else {}

    def cancel(self, unit: Id) -> None:
        for table in (self.aims, self._kiters, self._given):
            table.pop(unit, None)

    def finished(self, state: State) -> list[Id]:
        """Ends the tactics whose unit or aim is gone, or whose aim is no enemy, and names the units."""
        hostiles = state.hostiles()
        done = [
            unit
            for _, unit, aim in self.aims.values()
            if not state.exists(unit) or aim not in hostiles
        ]
        for unit in done:
            self.cancel(unit)
        return done

    def orders(self, state: State) -> list[Command]:
        """The basic commands that differ from those that the units have."""
        exists, wanted = state.schema.role["existence"], list[Command]()
        for unit, decision in self._decisions(state):
            goal = (
                standing_at(unit, decision, state)
                if isinstance(decision, tuple)
                else (("not", (exists, decision)),)
            )
            wanted += [c.command for c in candidates(goal[0], goal, state, self._basics, [unit])][
                :1
            ]
        changed = [
            command for command in wanted if self._given.get(state.schema.actor(command)) != command
        ]
        self._given |= {state.schema.actor(command): command for command in changed}
        return changed

    def _decisions(self, state: State) -> Iterator[tuple[Id, Id | Point]]:
        hostiles = state.hostiles()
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
        model = Round(state, party, hostiles)
        if self._rank is None:
            self._rank = crescent(state, party, hostiles) if len(party) >= LEAST_RANK else {}
            self._formed_at = state.frame
        if (
            model.ours.shots.any()
            or model.theirs.shots.any()
            or state.frame > self._formed_at + MAX_WAIT
        ):
            self._rank = {}
        for unit, target in zip(party, model.greedy().tolist(), strict=True):
            enemy = hostiles[target]
            near = len(party) > 1 or state.gap(unit, enemy) <= state.by_role(unit, "sight")
            yield unit, self._rank.get(unit) or (enemy if near else self.aims[unit][2])


def _basics(knowledge: Knowledge | None) -> Knowledge:
    """The first command known to walk to a point, and the first known to kill the unit it names."""
    events = [e for e in (knowledge.events if knowledge else ()) if e.success]
    if knowledge:
        signatures = knowledge.schema.command
        events = [e for e in events if not signatures[e.command].tactic]
        walks = [e for e in events if any(map(_is_arrival, e.effects))]
        kills = [
            e
            for e in events
            if e.effects[0][0] == "not" and signatures[e.command].variable("entity")
        ]
        if walks and kills:
            return Knowledge(knowledge.schema, (walks[0], kills[0]))
    raise InputError(
        "a tactic needs a knowledge base that knows how to walk and to attack; learn those first"
    )


def _is_arrival(effect: Relation) -> bool:
    return effect[0] == "=" and is_variable(effect[2])
