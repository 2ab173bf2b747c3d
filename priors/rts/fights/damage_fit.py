"""Finds the formula of `damage`, from the pairs of types that have met."""

import math
from collections.abc import Iterator
from functools import cache
from itertools import product
from statistics import median

import numpy as np

from drillmaster.kb.schema import Schema
from drillmaster.priors.rts.fights.damage import (
    ONE,
    PLAIN,
    Formula,
    attribute_of,
    base_of,
    by_formula,
    declared_blow,
)
from drillmaster.priors.rts.fights.form import Rows, Values

MAX_TERMS = 6
PRECISION = 0.03  # of a measured damage; no fit counts as better than that
Pairs = dict[tuple[str, str], float]


def damage_formula(schema: Schema, pool: str, pairs: Pairs) -> Values:
    """The laws by which `guessed_damage` comes nearest to these pairs."""
    factors = dict.fromkeys((striker for striker, _ in pairs), 1.0)
    plain = _best(schema, pairs)
    # A striker may hit harder or softer than its attributes say, whomever it hits.
    rough = plain._replace(cost=math.inf, soak=ONE, terms={(ONE, ONE): 1.0})
    for _ in range(0 if _is_close(schema, plain, pairs) else 2):
        factors = _factors(schema, rough, pairs)
        rough = _best(schema, {pair: seen / factors[pair[0]] for pair, seen in pairs.items()})
    best = plain if plain.cost <= rough.cost + 2 * len(factors) else rough
    return {
        ("soak", pool): best.soak,
        **{("term", pool, *pair): _short(weight) for pair, weight in best.terms.items()},
        **{
            ("factor", pool, striker): round(factor, 3)
            for striker, factor in _factors(schema, best, pairs).items()
            if abs(factor - 1) > PRECISION or not declared_blow(schema, striker)
        },
    }


def _is_close(schema: Schema, formula: Formula, pairs: Pairs) -> bool:
    return all(abs(factor - 1) <= PRECISION for factor in _factors(schema, formula, pairs).values())


def _short(weight: float) -> float:
    return 1.0 if abs(weight - 1) < PRECISION else float(f"{weight:.4g}")


def _factors(schema: Schema, formula: Formula, pairs: Pairs) -> dict[str, float]:
    ratios: dict[str, list[float]] = {}
    for (striker, victim), seen in pairs.items():
        guess = by_formula(schema, formula, striker, victim)
        ratios.setdefault(striker, []).append(seen / guess if guess > 0 else 1)
    return {striker: median(found) for striker, found in ratios.items()}


def _best(schema: Schema, pairs: Pairs) -> Formula:
    strikers, victims = zip(*pairs, strict=True)
    own, other = _varying(schema, strikers), _varying(schema, victims)
    names = list(product(own, other))
    columns = np.array([own[a] * other[b] for a, b in names])
    seen, found = np.array(list(pairs.values())), list[Formula]()
    for soak in (*other, PLAIN) if "damage" in schema.role else (PLAIN,):
        base = np.array([base_of(schema, soak, *pair) for pair in pairs])
        if base.min() > 0:
            price = math.log(len(other)) * (soak != ONE) + math.log(len(names)) * (soak == PLAIN)
            for cost, terms in _fits(columns * base / seen):
                found.append(Formula(cost + price, soak, {names[at]: w for at, w in terms.items()}))
    return min(found, key=lambda formula: round(formula.cost, 6))


def _fits(columns: Rows) -> Iterator[tuple[float, dict[int, float]]]:
    """Sums of a few columns that come near to 1: grown greedily from the first, then pruned."""
    size, chosen = columns.shape[1], [0]

    def fit(some: list[int]) -> tuple[float, dict[int, float]]:
        weights = np.linalg.lstsq(columns[some].T, np.ones(size), rcond=None)[0]
        error = ((weights @ columns[some] - 1) ** 2).mean() + PRECISION**2
        price = (math.log(len(columns)) + 3) * len({*some} - {0}) + (0 in some)
        return size / 2 * math.log(error) + price, dict(zip(some, weights.tolist(), strict=True))

    @cache
    def helper(*some: int) -> int:
        basis = np.linalg.qr(columns[list(some)].T)[0]
        rest = columns - columns @ basis @ basis.T
        spare = (rest**2).sum(axis=1) + 1e-9 * (columns**2).sum(axis=1) + 1e-12
        return int((rest.sum(axis=1) ** 2 / spare).round(7).argmax())

    yield fit(chosen)
    while len(chosen) < min(MAX_TERMS, size // 3):
        chosen.append(helper(*chosen))
        for _ in range(2 * len(chosen)):  # each gives way in turn, if another does better
            chosen = [*chosen[1:], helper(*chosen[1:])]
        yield fit(chosen)
    while chosen:
        yield fit(chosen)
        fewer = ([at for at in chosen if at != gone] for gone in chosen)
        chosen = min(fewer, key=lambda some: round(fit(some)[0], 6) if some else 0)


def _varying(schema: Schema, kinds: tuple[str, ...]) -> dict[str, Rows]:
    names = [a.name for a in schema.attributes if a.kind in ("number", "flag")]
    columns = {
        name: np.array([attribute_of(schema, name, kind) for kind in kinds]) for name in names
    }
    return {ONE: np.ones(len(kinds))} | {n: column for n, column in columns.items() if column.std()}
