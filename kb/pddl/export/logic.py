"""What the stages share: an action in the making, and the logic of conditions."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from drillmaster.kb import terms as t
from drillmaster.kb.notation import expression
from drillmaster.kb.relations import COMPARISONS, text

THING = "thing"  # the type of every entity and name of a live game
UNKNOWN = t.Var("?chance")  # a probability that no number is known for

Simple = t.Assign | t.Increase | t.Vary


class Draft(NamedTuple):
    name: str
    parameters: dict[t.Var, str]  # with their types
    condition: t.Term
    effects: tuple[t.Effect, ...]


class Unsayable(Exception):
    """Its text follows "since"."""

    @classmethod
    def term(cls, term: t.Term) -> "Unsayable":
        return cls(f"PDDL cannot say {shown(term)}")


def shown(term: t.Term) -> str:
    whole = text(expression(term))
    return whole if len(whole) <= 80 else f"{whole[:76]} ..."


def all_of(parts: Iterable[t.Term]) -> t.Term:
    """The conjunction; FALSE if its parts plainly contradict each other."""
    whole = t.conjunction(parts)
    flat = set(t.conjuncts(whole))
    denied = any(flat.issuperset(t.conjuncts(t.negation(part))) for part in flat)
    if denied or _excludes_every_value(flat) or _bounds_cross(flat):
        return t.FALSE
    fixed = {found[0] for found in map(_values, flat) if found and len(found[1]) == 1}
    return t.conjunction(p for p in t.conjuncts(whole) if not _rules_out(p, fixed))


def literal(atom: t.Term, positive: bool) -> t.Term:
    match atom:
        case t.Compare(op, t.Const(left), t.Const(right)):
            atom = t.TRUE if COMPARISONS[op](left, right) else t.FALSE
        case t.Compare("=", t.Var() as variable, other) if variable == other:
            atom = t.TRUE
    return atom if positive else t.negation(atom)


def rewritten(
    term: t.Term, write: Callable[[t.Term, bool], t.Term], positive: bool = True
) -> t.Term:
    """Pushes each `not` inwards. `write` is given each atom, and whether it has to hold or fail."""
    match term:
        case t.Not(part):
            return rewritten(part, write, not positive)
        case t.And(parts) | t.Or(parts):
            join = all_of if isinstance(term, t.And) == positive else t.disjunction
            return join([rewritten(part, write, positive) for part in parts])
        case t.Exists(variable, kind, body):
            body = rewritten(body, write, positive)
            return (
                t.Exists(variable, kind, body)
                if positive
                else t.ForAll(variable, kind, t.TRUE, body)
            )
        case t.ForAll(variable, kind, given, body) if positive:
            given = t.negation(rewritten(given, write, False))
            return t.ForAll(variable, kind, given, rewritten(body, write))
        case t.ForAll(variable, kind, given, body):
            return t.Exists(variable, kind, rewritten(t.And((given, t.Not(body))), write))
    return write(term, positive)


def when(condition: t.Term, effects: Iterable[t.Effect]) -> tuple[t.Effect, ...]:
    if condition == t.FALSE or not (effects := tuple(effects)):
        return ()
    return effects if condition == t.TRUE else (t.When(condition, effects),)


def maybe(effects: Iterable[t.Effect]) -> tuple[t.Effect, ...]:
    effects = tuple(effects)
    return (t.Chance((t.Branch(UNKNOWN, effects),)),) if effects else ()


def mapped(
    effects: Iterable[t.Effect], change: Callable[[Simple | t.Create], Iterable[t.Effect]]
) -> tuple[t.Effect, ...]:
    """With each innermost effect replaced, and without the blocks that this leaves empty."""
    found: list[t.Effect] = []
    for effect in effects:
        match effect:
            case t.When(condition, inner):
                found += when(condition, mapped(inner, change))
            case t.Each(variable, kind, inner):
                found += [t.Each(variable, kind, kept)] if (kept := mapped(inner, change)) else []
            case t.Chance(branches):
                each = (t.Branch(b.probability, mapped(b.effects, change)) for b in branches)
                found += [t.Chance(left)] if (left := tuple(b for b in each if b.effects)) else []
            case _:
                found += change(effect)
    return tuple(found)


def fluents(tree: object) -> Iterator[t.Fluent]:
    return (node for node in t.nodes(tree) if isinstance(node, t.Fluent))


def writes(effects: tuple[t.Effect, ...]) -> Iterator[Simple]:
    return (node for node in t.nodes(effects) if isinstance(node, Simple))


def reads(effects: tuple[t.Effect, ...]) -> set[str]:
    """The symbols that stand anywhere but as what is written to."""
    written = Counter(effect.fluent.symbol for effect in writes(effects))
    return set(Counter(fluent.symbol for fluent in fluents(effects)) - written)


def _values(part: t.Term) -> tuple[t.Term, set[t.Term]] | None:
    """The term that a condition confines to a few constants, and those."""
    options = part.parts if isinstance(part, t.Or) else (part,)
    pairs = [
        (o.left, o.right)
        for o in options
        if isinstance(o, t.Compare) and o.op == "=" and isinstance(o.right, t.Const)
    ]
    if len(pairs) == len(options) and len({subject for subject, _ in pairs}) == 1:
        return pairs[0][0], {value for _, value in pairs}
    return None


def _rules_out(part: t.Term, subjects: set[t.Term]) -> bool:
    """Whether it says only that one of them has not some value."""
    found = _values(part.part) if isinstance(part, t.Not) else None
    return found is not None and found[0] in subjects and len(found[1]) == 1


def _excludes_every_value(parts: set[t.Term]) -> bool:
    allowed: dict[t.Term, set[t.Term]] = {}
    for subject, values in filter(None, map(_values, parts)):
        allowed[subject] = allowed.get(subject, values) & values
    return not all(allowed.values())


def _bounds_cross(parts: set[t.Term]) -> bool:
    bounds: dict[t.Term, list[tuple[str, float]]] = {}
    for part in parts:
        match part:
            case t.Compare(op, subject, t.Const(int(value) | float(value))):
                bounds.setdefault(subject, []).append((op, value))
    return any(
        low > high or (low == high and (above == ">" or below == "<"))
        for same in bounds.values()
        for above, low in same
        for below, high in same
        if above in (">", ">=", "=") and below in ("<", "<=", "=")
    )
