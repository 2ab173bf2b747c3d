"""Pools the readings of all traces into laws: speeds, periods, damage and healing.

What a game shows is rounded. So a declared value stands while the readings agree with it.
"""

import math
from collections.abc import Iterable
from statistics import median

import numpy as np

from drillmaster.kb.events import Law
from drillmaster.kb.schema import Schema
from drillmaster.priors.rts.fights.damage import (
    POOLS,
    declared_blow,
    guessed_damage,
)
from drillmaster.priors.rts.fights.damage_fit import damage_formula
from drillmaster.priors.rts.fights.form import Key, Rows, Values
from drillmaster.priors.rts.fights.model import FightModel

AGREEMENT = 0.03
NEARLY_WHOLE = 0.1  # frames
HIDDEN = 0.4  # of a point of life, on average, by rounding
LEAST_FRAMES = 100  # behind a rate of healing


class Readings:
    def __init__(self, readings: Iterable[Law]) -> None:
        self._by_key: dict[Key, list[Law]] = {}
        for reading in readings:
            self._by_key.setdefault((reading.name, *reading.about), []).append(reading)

    def keys(self, name: str) -> list[Key]:
        return [key for key in self._by_key if key[0] == name]

    def count(self, key: Key) -> int:
        return sum(reading.seen for reading in self._by_key.get(key, ()))

    def values(self, *key: str) -> Rows:
        found = self._by_key.get(key, [])
        return np.repeat(np.array([r.value for r in found], float), [r.seen for r in found])


def measured(schema: Schema, readings: Readings) -> Values:
    values, bare = Values(), FightModel(schema, {})
    # A blow that missed, or could not be read, leaves a double period; a blocked unit is slower.
    for name, quantile, slack in (("speed", 0.6, AGREEMENT), ("period", 0.2, 0.3)):
        found = {}
        for key in readings.keys(name):
            seen, declared = _typical(readings.values(*key), quantile, slack), bare.declared(*key)
            is_thin = readings.count(key) < 3 and (seen > declared) == (name == "period")
            agrees = abs(seen - declared) <= AGREEMENT * declared + 0.5 * (name == "period")
            if name == "period" and abs(seen - round(seen)) < NEARLY_WHOLE:
                seen = round(seen)
            found[key[1]] = declared if declared and (agrees or is_thin) else round(seen, 3)
        values |= {(name, kind): seen for kind, seen in found.items()} | like(schema, name, found)
    for name in ("healing", "recharge"):
        keys = [key for key in readings.keys(name) if readings.count(key) >= LEAST_FRAMES]
        rates = {key: round(float(readings.values(*key).mean()), 4) for key in keys}
        values |= {key: rate for key, rate in rates.items() if rate}
    for pool in POOLS:
        values |= _damage(schema, readings, pool)
    for key in readings.keys("at_least"):
        least = float(np.quantile(readings.values(*key), 0.9, method="lower"))
        is_news = least > guessed_damage(schema, values, POOLS[0], *key[1:])
        values |= {key: least} if is_news and (POOLS[0], *key[1:]) not in values else {}
    return values


def like(schema: Schema, name: str, found: dict[str, float]) -> Values:
    """The attribute that a trait goes with, and their ratio, unless that is simply the declared one."""
    declared, fits = schema.role.get(name), []
    for attribute in schema.attributes if found else ():
        own = [schema.type_values.get(kind, {}).get(attribute.name, 0) for kind in found]
        if attribute.kind == "number" and all(own) and all(found.values()):
            logs = [math.log(abs(a / float(b))) for a, b in zip(found.values(), own, strict=True)]
            error = sum(abs(each - median(logs)) for each in logs) + (attribute.name != declared)
            fits.append((round(error, 6), attribute.name, round(math.exp(median(logs)), 3)))
    _, best, ratio = min(fits, key=lambda fit: fit[0], default=(0, declared, 1))
    return {} if best is None or (best, ratio) == (declared, 1) else {("like", name, best): ratio}


def shares(model: FightModel) -> Values:
    """For pairs that have met, the share of a declared blow that is of use, overkill left out."""
    schema, found = model.schema, Values()
    limits = [schema.attribute[name].limit or "" for name in schema.lives[:2]]
    for key in (key for key in model.values if key[0] == POOLS[0]):
        lives = [float(schema.type_values.get(key[2], {}).get(name, 0)) for name in limits]
        damage = [model.damage(key[1], key[2], pool) for pool in POOLS]
        blows = sum(life / each for life, each in zip(lives, damage, strict=False) if life)
        if blows and (full := declared_blow(schema, key[1])):
            found["share", *key[1:]] = round(sum(lives) / math.ceil(blows - 1e-6) / full, 3)
    return found


def _damage(schema: Schema, readings: Readings, pool: str) -> Values:
    pairs = {(key[1], key[2]): _damage_of(readings, key) for key in readings.keys(pool)}
    if not pairs:
        return {}
    values = damage_formula(schema, pool, pairs)
    guesses = {pair: round(guessed_damage(schema, values, pool, *pair), 2) for pair in pairs}
    # A few rounded readings yield to a formula that nearly all the others bear out.
    is_sound = np.quantile([abs(guesses[p] / pairs[p] - 1) for p in pairs], 0.75) < AGREEMENT / 2
    for pair, seen in pairs.items():
        slack = min(0.8 / math.sqrt(readings.count((pool, *pair))), 0.2 * seen) * is_sound
        is_near = abs(guesses[pair] - seen) <= slack and len(pairs) > 1
        is_exact = seen % 1 == 0 and abs(guesses[pair] - seen) < 0.25
        values[pool, *pair] = guesses[pair] if is_near and not is_exact else round(seen, 2)
    return values


def _damage_of(readings: Readings, key: Key) -> float:
    """Losses that differ are of a blow that is no whole number.

    Life is then taken to be shown rounded up, so that a part of each victim's first wound is hidden.
    """
    losses = readings.values(*key)
    usual = float(np.median(losses))
    if (losses == usual).mean() > 0.85:  # healing may hide a point now and then
        return usual
    hidden = HIDDEN * readings.count(("first_wounds", *key[1:])) * (key[0] == POOLS[0])
    return _typical(losses, 0.5, max(0.25, 1 / usual)) + min(1, hidden / len(losses))


def _typical(values: Rows, quantile: float, slack: float) -> float:
    """The mean of those within a share of a quantile."""
    middle = np.quantile(values, quantile, method="lower")
    return float(values[np.abs(values - middle) <= slack * middle].mean())
