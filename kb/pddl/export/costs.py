"""Fits actions to :action-costs, where no condition reads a number and an action has one cost."""

from collections.abc import Iterable

from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.formulas import COST
from drillmaster.kb.operators import Operator
from drillmaster.kb.pddl.export.logic import Draft, fluents, mapped, writes
from drillmaster.kb.schema import Schema


def has_only_costs(schema: Schema, operators: Iterable[Operator]) -> bool:
    """Whether the signature says so, and the events agree."""
    said = {":action-costs", ":fluents", ":numeric-fluents"}.intersection(schema.requirements)
    changed = {e.fluent.symbol for operator in operators for e in writes(operator.effects)}
    return said == {":action-costs"} and all(
        schema.kinds.get(symbol) != "number" for symbol in changed - {COST}
    )


def without_numbers(operator: Operator, schema: Schema) -> Operator:
    """Under :action-costs a bound on a number can only be an accident of the recordings."""
    kept = tuple(
        part
        for part in t.conjuncts(operator.condition)
        if all(schema.kinds.get(fluent.symbol) != "number" for fluent in fluents(part))
    )
    return replace(operator, preconditions=kept, presumptions=())


def with_one_cost(draft: Draft) -> tuple[Draft, bool]:
    """The cost is a whole number or one function. Also says whether that is the exact cost."""
    costs = [effect for effect in writes(draft.effects) if effect.fluent.symbol == COST]
    amounts = [
        c.amount for c in costs if isinstance(c, t.Increase) and c.sign > 0 and c in draft.effects
    ]
    numbers = [float(amount.value) for amount in amounts if isinstance(amount, t.Const)]
    functions = [a for a in amounts if isinstance(a, t.Fluent) and a.symbol != COST]
    whole = max(0, round(sum(numbers)))
    exact = len(costs) == 1 if functions else len(numbers) == len(costs) and whole == sum(numbers)
    cost = functions[0] if functions else t.Const(whole or int(not exact))
    charged = (t.Increase(t.Fluent(COST), cost),) if costs else ()
    rest = mapped(draft.effects, lambda effect: () if effect in costs else (effect,))
    return draft._replace(effects=rest + charged), exact
