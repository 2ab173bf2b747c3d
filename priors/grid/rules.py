"""Sorts the learned operators by how they bear on the player's pose: its cell and its facing."""

from collections.abc import Callable
from functools import cached_property

from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import AHEAD, FACED, METRICS, NEARBY
from drillmaster.kb.events import WORLD, Knowledge
from drillmaster.kb.operators import Operator, operators
from drillmaster.planner.formulas import symbols
from drillmaster.planner.problem import Leaf, sites

SURE = 0.9
RARE = 0.02  # an outcome that is rarer is neither counted on nor feared


class Rules:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge, self.schema = knowledge, knowledge.schema
        self.player = t.Const(self.schema.player)
        names = (*self.schema.position, self.schema.role["facing"])
        self.pose = tuple(t.Fluent(name, (self.player,)) for name in names)
        self.spatial = {*names, *AHEAD, FACED, NEARBY, *METRICS}
        known = operators(knowledge)
        self.events = {operator: event for event, operator in known}
        self.world = [operator for _, operator in known if operator.command == WORLD]
        self.operators = [o for e, o in known if o.command != WORLD and e.probability > RARE]

    @cached_property
    def walks(self) -> list[str]:
        """The commands that change the pose, and in some cells nothing else."""
        moving = (o for o in self.operators if any(map(self.is_posing, leaves(o.effects))))
        plain = (o for o in moving if all(map(self.is_posing, _unconditional(o.effects))))
        return list(dict.fromkeys(operator.command for operator in plain))

    @property
    def can_walk(self) -> bool:
        """Whether they surely change its cell, and not only its facing."""
        sure = (
            o
            for o in self.operators
            if o.command in self.walks and self.events[o].probability > SURE
        )
        return any(written(operator) & {*self.schema.position} for operator in sure)

    @cached_property
    def acts(self) -> list[Operator]:
        """What each operator does apart from the pose."""
        found = (without(operator, self.is_posing) for operator in self.operators)
        return [operator for operator in found if operator.effects]

    @cached_property
    def local(self) -> set[int]:
        """The numbers of the acts that depend on the pose."""
        reads = (self.read((act.condition, act.effects)) for act in self.acts)
        return {number for number, read in enumerate(reads) if read & self.spatial}

    @cached_property
    def local_commands(self) -> set[str]:
        return {self.acts[number].command for number in self.local}

    @cached_property
    def idle(self) -> str | None:
        """A command that is known to do nothing."""
        active = {operator.command for operator in self.operators}
        return next((name for name in self.knowledge.executions if name not in active), None)

    @cached_property
    def near_kinds(self) -> list[str]:
        """The kinds of cell that some act needs to have nearby."""
        return list(dict.fromkeys(kind for act in self.acts for kind in near_kinds(act)))

    def is_posing(self, effect: Leaf) -> bool:
        return getattr(effect, "fluent", None) in self.pose

    def is_own(self, effect: Leaf) -> bool:
        """Whether it changes the player, and nothing on the map."""
        return not isinstance(effect, t.Create) and effect.fluent.args == (self.player,)

    def read(self, tree: object) -> set[str]:
        """The symbols that it applies to the player."""
        fluents = (node for node in t.nodes(tree) if isinstance(node, t.Fluent))
        return {fluent.symbol for fluent in fluents if self.player in fluent.args}

    def of_place(self, condition: t.Term) -> t.Term:
        """What it asks of the surroundings, if the player may have anything, and may wait."""
        if isinstance(condition, t.And | t.Or):
            return type(condition)(tuple(map(self.of_place, condition.parts)))
        if self._awaited.intersection(symbols(condition)):
            return t.TRUE
        if self._is_of_place(condition):
            return condition
        if any(isinstance(node, t.Var) for node in t.nodes(condition)):
            return t.TRUE
        fluents = (node for node in t.nodes(condition) if isinstance(node, t.Fluent))
        return t.conjunction(t.Compare("=", f, f) for f in fluents if self._is_of_place(f))  # known

    @cached_property
    def _awaited(self) -> set[str]:
        """The flags that the world sets."""
        effects = (effect for event in self.world for effect in leaves(event.effects))
        return {e.fluent.symbol for e in effects if isinstance(e, t.Assign) and e.value == t.ONE}

    def _is_of_place(self, term: t.Term) -> bool:
        is_closed = not any(isinstance(node, t.Var) for node in t.nodes(term))
        return is_closed and set() < self.read(term) <= self.spatial


def leaves(effects: tuple[t.Effect, ...]) -> list[Leaf]:
    return [site.effect for site in sites(effects)]


def written(operator: Operator) -> set[str]:
    return {e.fluent.symbol for e in leaves(operator.effects) if not isinstance(e, t.Create)}


def near_kinds(operator: Operator) -> list[str]:
    fluents = (node for node in t.nodes(operator.condition) if isinstance(node, t.Fluent))
    kinds = (fluent.args[1] for fluent in fluents if fluent.symbol == NEARBY)
    return [str(kind.value) for kind in kinds if isinstance(kind, t.Const)]


def without(operator: Operator, is_dropped: Callable[[Leaf], bool]) -> Operator:
    return replace(
        operator, effects=mapped(operator.effects, lambda e: () if is_dropped(e) else (e,))
    )


def mapped(
    effects: tuple[t.Effect, ...], change: Callable[[Leaf], tuple[t.Effect, ...]]
) -> tuple[t.Effect, ...]:
    """With each simple effect replaced, and without what that leaves empty."""
    found: list[t.Effect] = []
    for effect in effects:
        if isinstance(effect, t.When | t.Each):
            inner = mapped(effect.effects, change)
            found += [replace(effect, effects=inner)] if inner else []
        elif isinstance(effect, t.Chance):
            branches = (replace(b, effects=mapped(b.effects, change)) for b in effect.branches)
            kept = tuple(branch for branch in branches if branch.effects)
            found += [t.Chance(kept)] if kept else []
        else:
            found += change(effect)
    return tuple(found)


def _unconditional(effects: tuple[t.Effect, ...]) -> list[Leaf]:
    return [site.effect for site in sites(effects) if not site.conditions]
