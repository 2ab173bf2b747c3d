"""What the events say of stepping towards each kind of cell, and of acting on it.

They are asked about a small made-up map, on which the player is surrounded by that kind. So a step
is taken to depend only on the player and on the cell that it leads to.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import FACED
from drillmaster.kb.operators import Operator
from drillmaster.kb.relations import Value
from drillmaster.kb.schema import HEADINGS, TERRAIN
from drillmaster.kb.state import Entity, Ground, State
from drillmaster.learner.intake import Prospect, timeline_of
from drillmaster.learner.replay import chances_of
from drillmaster.learner.scope import Overlay, Scope
from drillmaster.learner.timeline import Ints, Mask
from drillmaster.learner.transitions import NEW, NO_ONE, same
from drillmaster.learner.writes import Writes, writes
from drillmaster.planner.problem import sites
from drillmaster.priors.grid.rules import SURE, Rules, leaves

FACINGS, STEPS = tuple(HEADINGS), np.array(list(HEADINGS.values()))
BARRED, TURNS, ENTERS = range(3)  # what comes of a walking command
LIKELY = 0.2  # for an effect of a step to be feared
MIDDLE = 2  # the player's x and y on the made-up map


class Content(NamedTuple):
    """What a cell holds. The occupant has no id or place."""

    terrain: str
    occupant: tuple[tuple[str, Value], ...] = ()


class Footing(NamedTuple):
    """What can be done about one content. The arrays are by walking command and facing."""

    outcomes: Ints
    headings: Ints  # of the step, where it enters; else -1
    facings: Ints  # afterwards
    dig: str | None  # a command that opens it now, at no price
    acts: frozenset[int]  # those that could apply to it, whatever the player has
    gives_way: bool  # one of them changes it

    @property
    def is_open(self) -> bool:
        return bool((self.outcomes == ENTERS).any())


class Gait:
    def __init__(self, rules: Rules) -> None:
        self.rules, self._known = rules, dict[tuple[object, Content], Footing]()
        self._outward = [o for o in rules.acts if not all(map(rules.is_own, leaves(o.effects)))]
        walking = [o for o in rules.operators if o.command in rules.walks]
        tests = [
            (o.condition, *(site.conditions for site in sites(o.effects)))
            for o in (*walking, *self._outward)
        ]
        self._read = sorted(rules.read(tuple(tests)) - {fluent.symbol for fluent in rules.pose})

    def footings(self, contents: Sequence[Content], state: State) -> list[Footing]:
        player = state.entities[state.schema.player]
        held = {
            n: own
            for n in self._read
            for e, own in state.entities.items()
            if player.get(n) == e and state.schema.kinds.get(n) == "entity"
        }
        key = (*map(player.get, self._read), *(tuple(each.items()) for each in held.values()))
        if new := [content for content in contents if (key, content) not in self._known]:
            scope = self._scope(new, state, [player, *held.values()])
            # What is held may be put down on the way, so a dig must work without it.
            bare = [player | dict.fromkeys(held, t.NOTHING)]
            found = self._asked(scope, self._scope(new, state, bare) if held else scope)
            self._known |= zip(((key, content) for content in new), found, strict=True)
        return [self._known[key, content] for content in contents]

    def _scope(self, contents: list[Content], state: State, entities: list[Entity]) -> Scope:
        """A row for each content and facing. The first of the entities is the player."""
        schema, side = state.schema, 2 * MIDDLE + 1
        player = entities[0] | dict.fromkeys(schema.position, MIDDLE)
        start = State.of(schema, [player, *entities[1:]], (side, side))
        ground = state.facts.get((TERRAIN, *(state.position(schema.player) or ())), "")
        start.facts = {(TERRAIN, x, y): ground for x in range(side) for y in range(side)}
        rows = [
            around | {(schema.role["facing"], schema.player): facing}
            for around in (_surrounded(start, content) for content in contents)
            for facing in FACINGS
        ]
        timeline = timeline_of(schema, (), Prospect(start, rows))
        return Scope(timeline, np.arange(len(rows)), dict.fromkeys(NEW, np.full(len(rows), NO_ONE)))

    def _asked(self, scope: Scope, bare: Scope) -> Iterable[Footing]:
        acts, north = self.rules.acts, slice(None, None, len(FACINGS))
        walked = np.array([self._walked(name, scope) for name in self.rules.walks], np.int64)
        tables = walked.reshape(-1, 3, scope.size // 4, 4).transpose(2, 1, 0, 3)
        scope, digs = scope.take(north), self._digs(bare.take(north))
        suits = np.array([self._suits(act, scope) for act in acts], bool).reshape(-1, scope.size)
        is_outward = np.array([act in self._outward for act in acts], bool)
        for table, dig, own in zip(tables, digs, suits.T, strict=True):
            numbers = frozenset(np.flatnonzero(own).tolist())
            yield Footing(table[0], table[1], table[2], dig, numbers, bool(is_outward[own].any()))

    def _walked(self, command: str, scope: Scope) -> tuple[Ints, Ints, Ints]:
        found = self._writes(command, scope)
        pose, is_other = scope.values(self.rules.pose), np.ones(len(found.rows), bool)
        for values, fluent in zip(pose, self.rules.pose, strict=True):
            own = found.keys == scope.key(fluent)[found.rows]
            values[found.rows[own]], is_other = found.values[own], is_other & ~own
        steps = (pose[:2].T[:, None] - MIDDLE == STEPS).all(axis=2)
        codes = [scope.timeline.codes[facing] for facing in FACINGS]
        outcomes = np.select([steps.any(axis=1), (pose[:2] == MIDDLE).all(axis=0)], [ENTERS, TURNS])
        outcomes[found.rows[is_other]] = BARRED
        headings = np.where(steps.any(axis=1), steps.argmax(axis=1), -1)
        return outcomes, headings, (pose[2][:, None] == codes).argmax(axis=1)

    def _digs(self, scope: Scope) -> list[str | None]:
        """It must be sure, take nothing from the player, and end no entity."""
        rules, digs = self.rules, list[str | None]([None] * scope.size)
        player = [t.Fluent(name, (rules.player,)) for name in rules.schema.attribute]
        for command in dict.fromkeys(o.command for o in self._outward):
            found = self._writes(command, scope)
            if command in rules.walks or not len(found.rows):
                continue
            is_own = np.isin(found.keys, [scope.key(fluent)[0] for fluent in player])
            is_gain = (found.values > found.old) & (found.adds | (found.values == 1))
            exists = t.Fluent(
                rules.schema.role.get("existence", ""), (t.Fluent(FACED, (rules.player,)),)
            )
            is_end = found.keys == scope.key(exists)[found.rows]
            costs = np.where(is_own, ~is_gain, is_end | (found.chances < SURE))
            overlay = Overlay.of(scope.times[found.rows], found.keys, found.values)
            after = Scope(scope.timeline, scope.times, scope.bindings, overlay)
            walked = [self._walked(name, after) for name in rules.walks]
            opened = np.any(
                [(outcomes == ENTERS) & (way == 0) for outcomes, way, _ in walked], axis=0
            )
            for row in np.setdiff1d(found.rows[opened[found.rows]], found.rows[costs]):
                digs[row] = digs[row] or command
        return digs

    def _suits(self, act: Operator, scope: Scope) -> Mask:
        """What an effect is on must be there, too."""
        ways = (
            t.conjunction((*site.conditions, t.Compare("=", subject, subject)))
            for site in sites(act.effects)
            for subject in [getattr(site.effect, "fluent", t.ONE)]
        )
        return scope.holds(self.rules.of_place(t.And((act.condition, t.disjunction(ways)))))

    def _writes(self, command: str, scope: Scope) -> Writes:
        """The likely changes."""
        parts = [writes((), scope, np.zeros(scope.size, bool))]
        for operator in (o for o in self.rules.operators if o.command == command):
            chances = chances_of(operator, scope)
            found = writes(operator.effects, scope, chances > 0)
            parts.append(found._replace(chances=found.chances * chances[found.rows]))
        found = Writes(*map(np.concatenate, zip(*parts, strict=True)))
        return found.take((found.chances >= LIKELY) & ~same(found.values, found.old))


def _surrounded(start: State, content: Content) -> dict[Ground, Value | None]:
    found: dict[Ground, Value | None] = {}
    for facing, (x, y) in zip(FACINGS, (STEPS + MIDDLE).tolist(), strict=True):
        found[TERRAIN, x, y] = content.terrain
        if own := dict(content.occupant):
            own = start.schema.type_values.get(str(own.get(t.TYPE)), {}) | own
            own |= zip(start.schema.position, (x, y), strict=True)
            found |= {(name, f"to the {facing}"): value for name, value in own.items()}
    return found
