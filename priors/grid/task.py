"""A task without walking, for the planner: each act is done at a station, which must be in reach.

A station is in reach once every obstacle on its way can be entered. An event of the world becomes a
step too, which is to wait for it. The task is hopeful: a cell that stands for its kind is never used up.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from itertools import product
from typing import TypeVar

from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import (
    AHEAD,
    FACED,
    METRICS,
    NEARBY,
    OCCUPANT,
    Definition,
    definitions,
)
from drillmaster.kb.events import Knowledge
from drillmaster.kb.notation import expression
from drillmaster.kb.operators import Operator
from drillmaster.kb.relations import Relation, Value
from drillmaster.kb.schema import TERRAIN, Parameter, Predicate, Signature
from drillmaster.kb.state import Ground, State
from drillmaster.planner.problem import Domain, Leaf, sites
from drillmaster.priors.grid.board import Board
from drillmaster.priors.grid.gait import FACINGS
from drillmaster.priors.grid.rules import Rules, mapped, without
from drillmaster.priors.grid.stations import MAX_STATIONS, Station

N = TypeVar("N", bound=t.Node)
Barred = Collection[tuple[str, int]]  # commands, each with a cell on which it is not to be given

AT, NAMES = t.Var("?station"), tuple(f"station {number}" for number in range(MAX_STATIONS))
# No schema can have these symbols. All but the last are of a station.
POSE = ("x ()", "y ()", "facing ()", "ahead_x ()", "ahead_y ()")
SUITS, SINGLE, ROOM, HOME = "suits ()", "single ()", "room ()", "home ()"
BARRIER, REACH, LOOK = "barrier ()", "reach ()", "look ()"
NEWS: Relation = ("news ()",)  # something that was not known has come to light
REVEALS = t.Assign(t.Fluent(NEWS[0]), t.ONE)


class GridTask:
    def __init__(self, rules: Rules) -> None:
        self.rules, self._definitions = rules, definitions(rules.schema)
        self._standing_in = self._stand_ins()
        waits = [
            self._act(f"wait {n}", replace(e, command=f"wait {n}"))
            for n, e in enumerate(self._awaited())
        ]
        self.waits = [operator.command for operator in waits]
        found = [self._act(number, act) for number, act in enumerate(rules.acts)]
        found += [*waits, self._act(LOOK, Operator(LOOK, (), (), (REVEALS,), t.ONE))]
        station = (Parameter("station", "choice", choices=NAMES),)
        arities = {SUITS: 2, SINGLE: 1, ROOM: 1, NEWS[0]: 0}
        self._schema = schema = replace(
            rules.schema,
            commands=tuple(Signature(n, station) for n in dict.fromkeys(o.command for o in found)),
            predicates=(
                *rules.schema.predicates,
                *(Predicate(n, station * a) for n, a in arities.items()),
            ),
        )
        events = (replace(o.event(schema), chance=expression(o.chance)) for o in found)
        self.domain = Domain(Knowledge(schema, tuple(events)))
        self.domain.recursive[REACH] = Definition((AT,), self.domain.spelled_out(self._reach()))

    def state(
        self,
        board: Board,
        stations: Mapping[Value, Station],
        named: Collection[Value],
        barred: Barred,
    ) -> State:
        """With only the entities that are at the stations, `named`, or referred to by those."""
        real, names = board.state, {station.pose: name for name, station in stations.items()}
        facts = (
            {f: v for f, v in real.facts.items() if f[0] != TERRAIN}
            if real.schema.predicates
            else {}
        )
        facts |= {(SUITS, wait, NAMES[0]): 1 for wait in self.waits}
        for name, station in stations.items():
            facts |= self._facts(board, name, station, barred)
            facts[BARRIER, name] = names[station.barrier.pose] if station.barrier else t.NOTHING
        cells = (cell for pose in names for cell in (pose // 4, board.ahead(pose)))
        kept = {real.schema.player, *named, *map(board.occupants.get, cells)}
        references = [each.name for each in real.schema.attributes if each.kind == "entity"]
        kept |= {
            own.get(name) for e, own in real.entities.items() if e in kept for name in references
        }
        entities = {entity: own for entity, own in real.entities.items() if entity in kept}
        return State(self._schema, entities, real.size, real.frame, facts=facts)

    def _facts(
        self, board: Board, name: Value, station: Station, barred: Barred
    ) -> dict[Ground, Value]:
        ahead, (x, y) = board.ahead(station.pose), board.point(station.pose // 4)
        pose: tuple[Value, ...] = (x, y, FACINGS[station.pose % 4], *board.point(ahead))
        own = dict(zip(POSE, pose, strict=True))
        own |= {SINGLE: int(station.is_single), ROOM: int(station.is_room)}
        own[HOME] = board.occupants.get(ahead, t.NOTHING)
        found: dict[Ground, Value] = {(symbol, name): value for symbol, value in own.items()}
        around = ((TERRAIN, x + dx, y + dy) for dx, dy in product((-1, 0, 1), repeat=2))
        found |= {cell: board.state.facts[cell] for cell in around if cell in board.state.facts}
        found |= {
            (SUITS, n, name): 1
            for n in sorted(station.acts)
            if (self.rules.acts[n].command, ahead) not in barred
        }
        return found | {(SUITS, LOOK, name): int(station.is_lookout)}

    def _act(self, mark: Value, act: Operator) -> Operator:
        """At the stations that suit its mark. If it makes what cannot be foretold, that is news."""
        is_blind = act.chance != t.ONE or any(
            isinstance(n, t.Vary | t.Chance) for n in t.nodes(act.effects)
        )

        def hopeful(effect: Leaf) -> tuple[t.Effect, ...]:
            if isinstance(effect, t.Create):
                return (effect, REVEALS) if is_blind else (effect,)
            is_cell = effect.fluent.symbol == TERRAIN
            return (t.When(t.Fluent(SINGLE, (AT,)), (effect,)),) if is_cell else (effect,)

        there = t.Fluent(SUITS, (t.Const(mark), AT)), t.Fluent(REACH, (AT,))
        needs = tuple(map(self._moved, t.conjuncts(act.condition)))
        effects = tuple(map(self._moved, mapped(act.effects, hopeful)))
        return Operator(act.command, (*there, *needs), (), effects, self._moved(act.chance))

    def _awaited(self) -> Iterator[Operator]:
        """The world's events, less what they move, harm, end or leave unknown."""
        schema = self.rules.schema
        barred = {*schema.position, *schema.lives, *map(schema.role.get, ("over", "existence"))}

        def is_dropped(effect: Leaf) -> bool:
            return not isinstance(effect, t.Assign | t.Increase) or effect.fluent.symbol in barred

        found = (without(event, is_dropped) for event in self.rules.world if self.rules.idle)
        return (event for event in found if event.effects)

    def _reach(self) -> t.Term:
        """Some walking command must lead into the obstacle's cell, and do nothing else there."""
        rules, ways = self.rules, list[t.Term]()
        for operator in (o for o in rules.operators if o.command in rules.walks):
            parts = list(sites(operator.effects))
            others = (t.conjunction(p.conditions) for p in parts if not rules.is_posing(p.effect))
            is_safe = t.Not(t.disjunction(others))
            ways += (
                t.conjunction((step, operator.condition, *part.conditions, is_safe))
                for part in parts
                for step in self._steps_ahead(part.effect)
            )
        barrier = t.Fluent(BARRIER, (AT,))
        passable = t.replaced(self._moved(t.disjunction(ways)), {AT: barrier})
        is_free = t.Compare("=", barrier, t.Const(t.NOTHING))
        return t.Or((is_free, t.And((t.Fluent(REACH, (barrier,)), passable))))

    def _steps_ahead(self, effect: Leaf) -> Iterator[t.Term]:
        """If it moves the player along an axis, the condition that it does so to where it faces."""
        for axis, name in zip(self.rules.pose, AHEAD, strict=False):
            if isinstance(effect, t.Assign | t.Increase) and effect.fluent == axis:
                ahead = t.Fluent(name, (self.rules.player,))
                end = (
                    effect.value
                    if isinstance(effect, t.Assign)
                    else t.Arithmetic("+" if effect.sign > 0 else "-", (axis, effect.amount))
                )
                yield t.And((t.Compare("=", end, ahead), t.Not(t.Compare("=", axis, ahead))))

    def _moved(self, tree: N) -> N:
        """With the station's pose in place of the player's."""
        defined = {
            node: self._moved(self._definitions[node.symbol].applied(node))
            for node in t.nodes(tree)
            if isinstance(node, t.Fluent) and node.symbol in (NEARBY, *METRICS)
        }
        return t.replaced(tree, {**defined, **self._standing_in})

    def _stand_ins(self) -> dict[t.Fluent, t.Term]:
        """Unless a station is room, only what it faces now can be there, which grounds far less."""
        player, pose = (self.rules.player,), tuple(t.Fluent(symbol, (AT,)) for symbol in POSE)
        there = self._definitions[OCCUPANT].applied(t.Fluent(OCCUPANT, pose[-2:]))
        assert isinstance(there, t.Aggregate)
        may = t.Or((t.Fluent(ROOM, (AT,)), t.Compare("=", t.Fluent(HOME, (AT,)), there.variable)))
        own = (*self.rules.pose, *(t.Fluent(name, player) for name in (*AHEAD, FACED)))
        return dict(zip(own, (*pose, replace(there, given=t.And((may, there.given)))), strict=True))
