"""The damage between two types that have never met, from their attributes.

    damage = the striker's own factor * base * sum of (weight * attribute of one * attribute of other)

The base is the declared blow, less some attribute of the victim for each hit; or else it is 1. Which
attributes, if any, is found from the pairs that have met.
"""

from typing import NamedTuple

from drillmaster.kb.schema import Schema
from drillmaster.priors.rts.fights.form import Values

POOLS = ("damage", "shield_damage")  # to the first attribute with the role life, and to the second
ONE = ""  # in place of an attribute
PLAIN = "(plain)"  # in place of the victim's attribute in the base, for a base of 1
LEAST = 0.05  # of the declared blow, that is guessed to get through


class Formula(NamedTuple):
    cost: float  # in nats
    soak: str
    terms: dict[tuple[str, str], float]


def guessed_damage(schema: Schema, values: Values, pool: str, striker: str, victim: str) -> float:
    terms = {(k[2], k[3]): weight for k, weight in values.items() if k[:2] == ("term", pool)}
    blow = declared_blow(schema, striker)
    if blow == 0 and ("factor", pool, striker) not in values:
        return 0.0
    if terms:
        soak = values.get(("soak", pool), ONE)
        guess = by_formula(schema, Formula(0, soak, terms), striker, victim)
    elif pool != POOLS[0]:
        return guessed_damage(schema, values, POOLS[0], striker, victim)
    else:
        guess = blow or _could_strike(schema, striker)
    guess *= values.get(("factor", pool, striker), 1)
    return float(max(guess, LEAST * (blow or 0), values.get(("at_least", striker, victim), 0)))


def declared_blow(schema: Schema, kind: str) -> float | None:
    """None in a game that does not say."""
    if "damage" not in schema.role:
        return None
    return attribute_of(schema, schema.role["damage"], kind) * _hits(schema, kind)


def by_formula(schema: Schema, formula: Formula, striker: str, victim: str) -> float:
    terms = formula.terms.items()
    total = sum(
        w * attribute_of(schema, a, striker) * attribute_of(schema, b, victim)
        for (a, b), w in terms
    )
    return max(0.0, base_of(schema, formula.soak, striker, victim)) * max(0.0, total)


def base_of(schema: Schema, soak: str, striker: str, victim: str) -> float:
    if soak == PLAIN or (blow := declared_blow(schema, striker)) is None:
        return 1.0
    return blow - (
        _hits(schema, striker) * attribute_of(schema, soak, victim) if soak != ONE else 0
    )


def _could_strike(schema: Schema, kind: str) -> float:
    return float(
        any(attribute_of(schema, schema.role.get(r, PLAIN), kind) for r in ("reach", "speed"))
    )


def _hits(schema: Schema, kind: str) -> float:
    return attribute_of(schema, schema.role.get("hits", ONE), kind)


def attribute_of(schema: Schema, name: str, kind: str) -> float:
    return 1.0 if name == ONE else float(schema.type_values.get(kind, {}).get(name, 0))
