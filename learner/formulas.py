"""Linear formulas as terms that read well."""

from collections.abc import Iterable

from drillmaster.kb import terms as t


def number(value: float) -> t.Const:
    rounded = round(float(value), 6)
    return t.Const(int(rounded) if rounded.is_integer() else rounded)


def combination(parts: Iterable[tuple[float, t.Term]], constant: float = 0) -> t.Term:
    """Nested sums and differences of two, as PDDL has them."""
    parts = list(parts)
    fixed = [(w, term.value) for w, term in parts if isinstance(term, t.Const)]
    constant += sum(weight * float(value) for weight, value in fixed)
    signed: list[tuple[bool, t.Term]] = [
        (weight > 0, term if abs(weight) == 1 else t.Arithmetic("*", (number(abs(weight)), term)))
        for weight, term in parts
        if weight and not isinstance(term, t.Const)
    ]
    if not signed:
        return number(constant)
    signed += [(constant > 0, number(abs(constant)))] if number(constant).value else []
    signed.sort(key=lambda part: not part[0])
    total = signed.pop(0)[1] if signed[0][0] else t.ZERO
    for positive, term in signed:
        total = t.Arithmetic("+" if positive else "-", (total, term))
    return total


def difference(a: t.Term, b: t.Term) -> t.Term:
    return t.Arithmetic("-", (a, b))
