"""A task without walking, for the planner: each act is done at a site, which must be in reach.

A site is in reach once every obstacle on its way can be entered. An event of the world becomes a
step too, which is to wait for it. The result is hopeful, so only a plan's first step is taken.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple, TypeVar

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
from drillmaster.kb.relations import Id, Relation, Value
from drillmaster.kb.schema import TERRAIN, Parameter, Predicate, Signature
from drillmaster.kb.state import Ground, State
from drillmaster.planner.problem import Domain, Leaf
from drillmaster.planner.problem import sites as effect_sites
from drillmaster.priors.grid.board import Board
from drillmaster.priors.grid.gait import FACINGS
from drillmaster.priors.grid.rules import Rules, leaves, mapped, without
from drillmaster.priors.grid.sites import MAX_SITES, Site

N = TypeVar("N", bound=t.Node)

SITE, NAMES = t.Var("?site"), tuple(f"site {number}" for number in range(MAX_SITES))
# No schema can have these symbols.
SUITS, SINGLE, ROOM, HOME = "suits ()", "single ()", "room ()", "home ()"
BARRIER, REACH, LOOK = "barrier ()", "reach ()", "look ()"
NEWS: Relation = ("news ()",)  # something that was not known has come to light


class Deed(NamedTuple):
    """What a command of the task stands for."""

    command: str | None  # None for waiting, and for looking
    operators: tuple[Operator, ...] = ()


class Errands:
    def __init__(self, rules: Rules) -> None:
        self.rules, schema = rules, rules.schema
        self._definitions = definitions(schema)
        self._posed: dict[t.Term, t.Term] = {
            fluent: t.Fluent(f"{fluent.symbol} ()", (SITE,))
            for fluent in (*rules.pose, *(t.Fluent(name, (rules.player,)) for name in AHEAD))
        }
        self.deeds = {act.command: Deed(act.command) for act in rules.acts} | {LOOK: Deed(None)}
        found = [self._act(number, act) for number, act in enumerate(rules.acts)]
        found.append(
            Operator(LOOK, self._at(LOOK), (), (t.Assign(t.Fluent(NEWS[0]), t.ONE),), t.ONE)
        )
        for number, event in enumerate(self._awaited() if rules.idle else ()):
            self.deeds[name := f"wait {number}"] = Deed(None, (event,))
            found.append(
                replace(event, command=name, preconditions=(*self._at(name), *event.preconditions))
            )
        site = (Parameter("site", "choice", choices=NAMES),)
        facts = (
            Predicate(SUITS, site * 2),
            Predicate(SINGLE, site),
            Predicate(ROOM, site),
            Predicate(NEWS[0], ()),
        )
        self.schema = replace(
            schema,
            commands=tuple(Signature(name, site) for name in self.deeds),
            predicates=(*schema.predicates, *facts),
        )
        self.domain = Domain(Knowledge(self.schema, tuple(replace(o.event(self.schema), chance=expression(o.chance)) for o in found)))
        self.domain.recursive[REACH] = Definition((SITE,), self.domain.spelled_out(self._reach()))

    def state(
        self,
        board: Board,
        sites: Sequence[Site],
        named: Collection[Id],
        barred: Collection[tuple[str, int]],
    ) -> State:
        """With only what is at the sites, `named`, or referred to. No `barred` command suits its cell."""
        real, names = (
            board.state,
            {site.pose: name for site, name in zip(sites, NAMES, strict=False)},
        )
        facts: dict[Ground, Value] = {}
        if real.schema.predicates:
            facts = {fluent: value for fluent, value in real.facts.items() if fluent[0] != TERRAIN}
        cells = {cell for site in sites for cell in (site.pose // 4, board.ahead(site.pose))}
        for site, name in zip(sites, NAMES, strict=False):
            ahead, (x, y) = board.ahead(site.pose), board.point(site.pose // 4)
            values = (x, y, FACINGS[site.pose % 4], *board.point(ahead))
            facts |= {
                (f.symbol, name): v for f, v in zip(self._posed.values(), values, strict=True)
            }  # type: ignore[union-attr]
            around = ((TERRAIN, x + dx, y + dy) for dx, dy in product((-1, 0, 1), repeat=2))
            facts |= {cell: real.facts[cell] for cell in around if cell in real.facts}
            acts = [n for n in site.acts if (self.rules.acts[n].command, ahead) not in barred]
            waits = [
                name for name, deed in self.deeds.items() if deed.operators and site is sites[0]
            ]
            facts |= {(SUITS, each, name): 1 for each in (*acts, *waits, *[LOOK] * site.is_lookout)}
            facts[SINGLE, name], facts[ROOM, name] = int(site.is_single), int(site.is_room)
            facts[HOME, name] = board.occupants.get(ahead, t.NOTHING)
            facts[BARRIER, name] = names[site.barrier.pose] if site.barrier else t.NOTHING
        kept = {real.schema.player, *named, *(board.occupants.get(cell) for cell in cells)}
        kept |= {
            value
            for e in kept
            if e in real.entities
            for value in real.entities[e].values()
            if isinstance(value, str) or e == real.schema.player
        }
        entities = {entity: own for entity, own in real.entities.items() if entity in kept}
        return State(self.schema, entities, real.size, real.frame, facts=facts)

    def _act(self, number: int, act: Operator) -> Operator:
        def hopeful(effect: Leaf) -> tuple[t.Effect, ...]:
            if isinstance(effect, t.Create):
                return (effect, t.Assign(t.Fluent(NEWS[0]), t.ONE)) if is_blind else (effect,)
            is_cell = effect.fluent.symbol == TERRAIN  # there are likely more like it
            return (t.When(t.Fluent(SINGLE, (SITE,)), (effect,)),) if is_cell else (effect,)

        is_blind = act.chance != t.ONE or any(
            isinstance(n, t.Vary | t.Chance) for n in t.nodes(act.effects)
        )
        needs = (*self._at(number), *t.conjuncts(act.condition))
        return self._sited(
            Operator(act.command, needs, (), mapped(act.effects, hopeful), act.chance)
        )

    def _awaited(self) -> Iterator[Operator]:
        """The world's events that move nothing, harm no life, and are known."""
        schema = self.rules.schema
        barred = {*schema.position, *schema.lives, *map(schema.role.get, ("over", "existence"))}

        def is_dropped(effect: Leaf) -> bool:
            return not isinstance(effect, t.Assign | t.Increase) or effect.fluent.symbol in barred

        found = (without(event, is_dropped) for event in self.rules.world)
        return (self._sited(event) for event in found if event.effects)

    def _reach(self) -> t.Term:
        """Some walking command must lead into the obstacle's cell, and do nothing else there."""
        rules, ways = self.rules, []
        for operator in (o for o in rules.operators if o.command in rules.walks):
            parts = list(effect_sites(operator.effects))
            harms = [t.conjunction(p.conditions) for p in parts if not rules.is_posing(p.effect)]
            for part in parts:
                if (step := self._step(part.effect)) is not None:
                    safe = t.Not(t.disjunction(harms))
                    ways.append(t.conjunction((step, operator.condition, *part.conditions, safe)))
        barrier = t.Fluent(BARRIER, (SITE,))
        passable = t.replaced(self._sited(t.disjunction(ways)), {SITE: barrier})
        is_free = t.Compare("=", barrier, t.Const(t.NOTHING))
        return t.Or((is_free, t.And((t.Fluent(REACH, (barrier,)), passable))))

    def _step(self, effect: Leaf) -> t.Term | None:
        """That the effect moves the player along an axis, to where it faces."""
        for axis, name in zip(self.rules.pose, AHEAD, strict=False):
            if isinstance(effect, t.Assign | t.Increase) and effect.fluent == axis:
                end = (
                    effect.value
                    if isinstance(effect, t.Assign)
                    else t.Arithmetic("+" if effect.sign > 0 else "-", (axis, effect.amount))
                )
                ahead = t.Fluent(name, (self.rules.player,))
                return t.And((t.Compare("=", end, ahead), t.Not(t.Compare("=", axis, ahead))))
        return None

    def _at(self, what: Value) -> tuple[t.Term, ...]:
        return t.Fluent(SUITS, (t.Const(what), SITE)), t.Fluent(REACH, (SITE,))

    def _sited(self, tree: N) -> N:
        """With the site's pose in place of the player's."""
        if isinstance(tree, Operator):
            parts = (
                tuple(map(self._sited, each))
                for each in (tree.preconditions, tree.presumptions, tree.effects)
            )
            return Operator(tree.command, *parts, self._sited(tree.chance))
        defined = {
            node: self._sited(self._definitions[node.symbol].applied(node))
            for node in t.nodes(tree)
            if isinstance(node, t.Fluent) and node.symbol in (NEARBY, *METRICS)
        }
        return t.replaced(tree, defined | self._posed | {self._faced[0]: self._faced[1]})

    @cached_property
    def _faced(self) -> tuple[t.Term, t.Term]:
        """What is faced at a site. Unless that is room, it can only be what is there now."""
        ahead = tuple(self._posed[t.Fluent(name, (self.rules.player,))] for name in AHEAD)
        found = self._definitions[OCCUPANT].applied(t.Fluent(OCCUPANT, ahead))
        assert isinstance(found, t.Aggregate)
        is_home = t.Compare("=", t.Fluent(HOME, (SITE,)), found.variable)
        given = t.And((t.Or((t.Fluent(ROOM, (SITE,)), is_home)), found.given))
        return t.Fluent(FACED, (self.rules.player,)), replace(found, given=given)
