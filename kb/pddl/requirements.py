"""The :requirements that a domain's formulas call for."""

from collections.abc import Iterable, Iterator

from drillmaster.kb.formulas import COST
from drillmaster.kb.relations import COMPARISONS, Expr, Relation

NUMERIC, COSTS = ":numeric-fluents", ":action-costs"
ORDER = (
    *(NUMERIC, COSTS, ":negative-preconditions", ":disjunctive-preconditions", ":equality"),
    *(":existential-preconditions", ":universal-preconditions", ":conditional-effects"),
    *(":derived-predicates", ":probabilistic-effects"),
)


def requirements(
    conditions: Iterable[Relation], effects: Iterable[list[Relation]], functions: Iterable[str]
) -> set[str]:
    """`effects` has a list for each action."""
    found = {need for condition in conditions for need in _of_condition(condition)}
    for own in effects:
        costs = list(filter(_is_cost, own))
        found.update(need for effect in own if [effect] != costs for need in _of_effect(effect))
    if functions := set(functions):
        found.add(COSTS if COST in functions and NUMERIC not in found else NUMERIC)
    return found


def _is_cost(effect: Expr) -> bool:
    """A whole number that is not negative, or one function."""
    match effect:
        case ("increase", (name,), int(amount) | float(amount)):
            return name == COST and amount >= 0 and amount == int(amount)
        case ("increase", (name,), (function, *_)):
            return name == COST and function not in ("+", "-", "*", "/", COST)
    return False


def _of_condition(condition: Expr) -> Iterator[str]:
    match condition:
        case ("and" | "or" | "imply" | "not" as word, *parts):
            if word == "not":
                yield ":negative-preconditions"
            if word in ("or", "imply") or (word == "not" and _is_compound(parts[0])):
                yield ":disjunctive-preconditions"
            yield from (need for part in parts for need in _of_condition(part))
        case ("exists" | "forall" as word, tuple(), body):
            yield ":existential-preconditions" if word == "exists" else ":universal-preconditions"
            yield from _of_condition(body)
        case (":derived", _, body):
            yield ":derived-predicates"
            yield from _of_condition(body)
        case ("=", str(), str()):
            yield ":equality"
        case (op, _, _) if op in COMPARISONS:
            yield NUMERIC


def _is_compound(condition: Expr) -> bool:
    return condition[0] in ("and", "or", "imply", "not", "exists", "forall")


def _of_effect(effect: Expr) -> Iterator[str]:
    match effect:
        case ("when" | "forall" as word, tuple(first), body):
            yield ":conditional-effects"
            yield from _of_condition(first) if word == "when" else ()
            yield from _of_effect(body)
        case ("and" | "probabilistic" as word, *parts):
            yield from [":probabilistic-effects"] * (word != "and")
            yield from (need for part in parts for need in _of_effect(part))
        case ("assign" | "increase" | "decrease", tuple(), _):
            yield NUMERIC
