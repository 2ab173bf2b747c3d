"""Makes operators safe against their estimates: a bound must hold wherever the true value lies."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.planner.problem import Lifted, sites
from drillmaster.planner.universe import SLACK


def estimated(operators: list[Lifted]) -> set[str]:
    """The symbols that are set to an estimate."""
    effects = (site.effect for operator in operators for site in sites(operator.effects))
    return {e.fluent.symbol for e in effects if isinstance(e, t.Assign) and _tolerance(e)}


def with_margins(operators: list[Lifted]) -> list[Lifted]:
    margins = Margins(estimated(operators))
    return [
        dataclasses.replace(
            operator,
            conditions=tuple(
                margins.sure(c) if operator.command else c for c in operator.conditions
            ),
            effects=tuple(margins.tracked(operator.effects)),
        )
        for operator in operators
    ]


def at_nearest(operators: list[Lifted]) -> list[Lifted]:
    """What is set to an estimate changes as little as that allows, as in going up to something."""

    def nearest(effect: t.Effect) -> t.Effect:
        ends: dict[t.Node, Any] = {}
        for node in t.nodes(effect):
            match node:
                case t.Assign(fluent, t.About(term, tolerance)):
                    low, high = (t.Arithmetic(op, (term, t.Const(tolerance))) for op in ("-", "+"))
                    raised = t.Arithmetic("max", (fluent, low))
                    ends[node] = t.Assign(fluent, t.Arithmetic("min", (raised, high)))
        return t.replaced(effect, ends)

    return [dataclasses.replace(o, effects=tuple(map(nearest, o.effects))) for o in operators]


@dataclass
class Margins:
    symbols: set[str]

    def tracked(self, effects: tuple[t.Effect, ...]) -> Iterator[t.Effect]:
        """The effects, each that sets one of the symbols with one that sets its slack."""
        for effect in effects:
            match effect:
                case t.When() | t.Each():
                    effect = replace(effect, effects=tuple(self.tracked(effect.effects)))
                case t.Chance(branches):
                    inner = (replace(b, effects=tuple(self.tracked(b.effects))) for b in branches)
                    effect = t.Chance(tuple(inner))
                case t.Assign(fluent) if fluent.symbol in self.symbols:
                    yield t.Assign(_slack(fluent), t.Const(_tolerance(effect)))
            yield effect

    def sure(self, term: t.Term, holds: bool = True) -> t.Term:
        """The condition at its worst or, without `holds`, at its best."""
        match term:
            case t.Not(part):
                return t.Not(self.sure(part, not holds))
            case t.And() | t.Or():
                return replace(term, parts=tuple(self.sure(part, holds) for part in term.parts))
            case t.Exists() | t.ForAll():
                return replace(term, body=self.sure(term.body, holds))
            case t.Compare(op, left, right) if op != "=":
                if errors := (*self._error(left), *self._error(right)):
                    is_upper = op.startswith("<") == holds
                    worst = t.Arithmetic("+" if is_upper else "-", (left, *errors))
                    return t.Compare(op, worst, right)
        return term

    def _error(self, term: t.Term) -> tuple[t.Term, ...]:
        """Terms that add up to how far it may be off. A product counts as exact."""
        match term:
            case t.Fluent() if term.symbol in self.symbols:
                return (_slack(term),)
            case t.Arithmetic("+" | "-" | "abs", operands):
                return tuple(error for operand in operands for error in self._error(operand))
            case t.Arithmetic("min" | "max", operands):
                sums = [
                    t.Arithmetic("+", errors) for errors in map(self._error, operands) if errors
                ]
                return (t.Arithmetic("max", tuple(sums)),) if sums else ()
        return ()


def _slack(fluent: t.Fluent) -> t.Fluent:
    return t.Fluent(SLACK, (t.Const(fluent.symbol), *fluent.args))


def _tolerance(effect: t.Assign) -> float:
    return effect.value.tolerance if isinstance(effect.value, t.About) else 0
