"""A ground action: one command with its arguments, and all that may come of it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD
from drillmaster.kb.relations import Command
from drillmaster.planner import kernels as k
from drillmaster.planner.circuit import FALSE, ONE, TRUE, UNKNOWN, ZERO, Cases
from drillmaster.planner.formulas import Binding, Formulas
from drillmaster.planner.problem import Lifted
from drillmaster.planner.universe import MADE, SPENT


class Change(NamedTuple):
    kind: int
    fluent: int
    value: int
    guard: int
    branch: int


class Branch(NamedTuple):
    """An outcome of a draw. The draw is made if its parent, another branch, has been taken."""

    draw: int  # the number of its first branch
    parent: int | None
    condition: int
    chance: int
    operator: Lifted | None = None  # of a branch without a parent


@dataclass(slots=True, eq=False)
class Action:
    command: Command
    branches: list[Branch] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    precondition: int = TRUE
    duration: int = ONE
    doubted: bool = False  # it does without presumptions
    offsets: dict[int, int] | None = None  # by type, how many its effects so far may create


class Effects:
    """Adds operators to actions."""

    def __init__(self, formulas: Formulas) -> None:
        self._formulas, self._circuit = formulas, formulas.circuit
        self._kinds = formulas.universe.schema.kinds

    def add(self, action: Action, operator: Lifted, binding: Binding, condition: int) -> None:
        """The operators of a command are the outcomes of one draw; the world's have one each."""
        number, chance = len(action.branches), self._formulas.value(operator.chance, binding)
        is_world = operator.command == WORLD
        action.branches.append(Branch(number if is_world else 0, None, condition, chance, operator))
        action.duration = self._formulas.value(operator.duration, binding)
        action.offsets = action.offsets if is_world else None
        self._block(action, operator.effects, binding, TRUE, number)

    def _block(
        self, action: Action, effects: Iterable[t.Effect], binding: Binding, guard: int, branch: int
    ) -> None:
        if guard == FALSE:
            return
        formulas, circuit = self._formulas, self._circuit
        for effect in effects:
            if isinstance(effect, t.Create):
                made = self._create(action, formulas.value(effect.type, binding), guard, branch)
                binding = {**binding, effect.variable.name: made}
        for effect in effects:
            match effect:
                case t.Assign() | t.Increase() | t.Vary():
                    self._change(action, effect, binding, guard, branch)
                case t.When():
                    inner = circuit.all((guard, formulas.truth(effect.condition, binding)))
                    self._block(action, effect.effects, binding, inner, branch)
                case t.Each():
                    for entity in formulas.entities(effect.type):
                        inner = circuit.all((guard, formulas.present(entity, effect.type)))
                        bound = {**binding, effect.variable.name: entity}
                        self._block(action, effect.effects, bound, inner, branch)
                case t.Chance():
                    self._draw(action, effect, binding, guard, branch)

    def _draw(
        self, action: Action, chance: t.Chance, binding: Binding, guard: int, parent: int
    ) -> None:
        first = len(action.branches)
        condition = self._circuit.all((action.branches[parent].condition, guard))
        for each in chance.branches:
            share = self._formulas.value(each.probability, binding)
            action.branches.append(Branch(first, parent, condition, share))
        for number, each in enumerate(chance.branches, first):
            self._block(action, each.effects, binding, guard, number)

    def _change(
        self,
        action: Action,
        effect: t.Assign | t.Increase | t.Vary,
        binding: Binding,
        guard: int,
        branch: int,
    ) -> None:
        formulas, circuit, symbol = self._formulas, self._circuit, effect.fluent.symbol
        arguments = [formulas.value(argument, binding) for argument in effect.fluent.args]
        target = formulas.fluent(symbol, *arguments)
        targets = (
            [(TRUE, target)] if target in circuit.fluents else formulas.targets(symbol, arguments)
        )
        if symbol in formulas.universe.schema.attribute and not isinstance(
            effect.fluent.args[0], t.Var | t.Const
        ):  # what a reference leads to may lack the attribute
            targets = [(when, node) for when, node in targets if self._is_had(node)]
        for kind, when, value in self._ways(effect, binding):
            if kind > k.ASSIGN and value == UNKNOWN:  # or a plan could hide a number from the world
                undefined = circuit.all((action.branches[branch].condition, guard))
                action.precondition = circuit.all((action.precondition, circuit.negated(undefined)))
                continue
            for where, fluent in targets:
                inner = guard if when == where == TRUE else circuit.all((guard, when, where))
                if fluent in circuit.fluents and inner != FALSE:
                    action.changes.append(Change(kind, fluent, value, inner, branch))

    def _is_had(self, node: int) -> bool:
        universe, fluent = self._formulas.universe, self._circuit.fluents.get(node)
        return bool(fluent and (fluent in universe.facts or universe.is_spare(fluent[1])))

    def _ways(
        self, effect: t.Assign | t.Increase | t.Vary, binding: Binding
    ) -> list[tuple[int, int, int]]:
        """Kinds of change, each with its condition and value."""
        formulas = self._formulas
        if isinstance(effect, t.Vary):
            return [(k.ASSIGN, TRUE, UNKNOWN)]
        if isinstance(effect, t.Assign):
            cases = self._values(effect, binding)
            return [(k.CLEAR if value == ZERO else k.ASSIGN, when, value) for when, value in cases]
        amount = formulas.value(effect.amount, binding)
        amount = amount if effect.sign > 0 else self._circuit.operation(k.SUB, ZERO, amount)
        stops = []
        if effect.limit is not None:
            limit = formulas.value(effect.limit, binding)
            stops = [(k.CAP if effect.sign > 0 else k.FLOOR, TRUE, limit)]
            if amount not in self._circuit.constants:  # it is cut before another change adds to it
                room = self._circuit.operation(k.SUB, limit, formulas.value(effect.fluent, binding))
                amount = self._circuit.operation(k.MIN if effect.sign > 0 else k.MAX, amount, room)
        return [(k.INCREASE, TRUE, amount)] * (amount != ZERO) + stops

    def _values(self, effect: t.Assign, binding: Binding) -> Cases:
        formulas = self._formulas
        value = formulas.value(effect.value, binding)
        if value not in self._circuit.constants and self._kinds.get(effect.fluent.symbol) == "flag":
            return [(formulas.truth(effect.value, binding, bool(n)), n) for n in (ZERO, ONE)]
        return self._circuit.cases(value) or [(TRUE, value)]

    def _create(self, action: Action, kinds: int, guard: int, branch: int) -> int:
        """The new entity, which is the next spare of its type. With none left, nothing is made."""
        formulas, circuit, made = self._formulas, self._circuit, Cases()
        action.offsets = offsets = action.offsets or {}
        for if_kind, kind in circuit.cases(kinds) or ():
            if not (spares := formulas.universe.spares.get(str(circuit.constants[kind]))):
                continue
            here, spent = circuit.all((guard, if_kind)), formulas.fluent(SPENT, kind)
            place = circuit.operation(k.ADD, spent, offsets.get(kind, ZERO))
            fires = (
                here if action.command else circuit.all((here, action.branches[branch].condition))
            )
            offsets[kind] = circuit.operation(k.ADD, offsets.get(kind, ZERO), fires)
            for number, spare in enumerate(map(circuit.constant, spares)):
                is_next = circuit.compare(k.EQ, place, circuit.constant(number))
                made.append((circuit.all((if_kind, is_next)), spare))
                when, after = circuit.all((here, is_next)), circuit.constant(number + 1)
                for fluent, value in ((formulas.fluent(MADE, spare), ONE), (spent, after)):
                    action.changes.append(Change(k.ASSIGN, fluent, value, when, branch))
        return circuit.select(made)
