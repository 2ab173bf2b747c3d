"""Experiments on a primitive command: each type tries it, and where it works, one thing is varied.

All else is drawn anew each time, so that no place or amount keeps step with the outcome by chance.
"""

from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import combinations_with_replacement
from random import Random
from typing import Any, NamedTuple

from drillmaster.kb.relations import Command, Value
from drillmaster.kb.schema import TERRAIN
from drillmaster.kb.state import Entity, State, Trace
from drillmaster.learner.edits import Experiment
from drillmaster.learner.experiments import Run
from drillmaster.priors.rts.matches.learning import narrow_schema, narrowed
from drillmaster.priors.rts.situation import given_to

RICH = 1000  # a stock that pays for anything
REPEATS = 8  # of a success, to see whether chance plays
DRAWS = 80  # more, if it does
MISSES = 3  # distances in a row, after which no farther one is tried
LIVES = (1, 2, 3, 4, 5, 6, 7, 9, 12, 20, 50)
AMOUNTS = (1, 2, 3, 5, 9)

Series = Generator[Experiment, Trace | None, None]  # is sent None if the game refused the edit


class Setting(NamedTuple):
    actor: Value
    product: Value | None
    other: tuple[Value, Value] | None  # the type and owner of what is in the cell aimed at
    offset: tuple[int, int]
    ground: Value  # the kind of that cell
    load: int | None = None  # by default, an amount if the actor of the trial had any
    stock: int | None = None
    life: int | None = None  # of the other


class Sweep:
    def __init__(
        self, command: Command, start: State, types: dict[str, list[str]], rng: Random
    ) -> None:
        self._start, self._types, self._rng, self._name = start, types, rng, command[0]
        given = given_to(start.schema.command[self._name], command)
        self._actor, self._target, self._price = given["actor"], given.get("entity"), 0
        self._other = self._target or 1 + max(e for e in start.living() if isinstance(e, int))
        self._narrow = narrow_schema(start.schema)
        self._makes = "type" in given
        here = start.position(self._actor) or (0, 0)
        x, y = start.position(self._target) if self._target else (given["x"], given["y"])  # type: ignore[misc]
        other = self._target and (
            start.get(self._target, "type"),
            start.by_role(self._target, "owner"),
        )
        offset = (int(x - here[0]), int(y - here[1]))
        self._usual = Setting("", None, other, offset, start.facts[TERRAIN, x, y])
        self._cells = {fact[1:]: kind for fact, kind in start.facts.items() if fact[0] == TERRAIN}

    def run(self, budget: int, run: Run[Trace]) -> None:
        series, trace = self._series(), None
        with suppress(StopIteration):
            for _ in range(budget):
                trace = run(*series.send(trace))

    def _series(self) -> Series:
        schema = self._start.schema
        for actor in self._types.get(schema.player, ()):
            for product in schema.type_values if self._makes else [None]:
                usual, self._price = self._usual._replace(actor=actor, product=product), RICH
                trace = yield from self._tried(usual)
                if trace and self._has_worked(trace):
                    before, after = trace.start(schema), trace.end(schema)
                    spent = before.by_role(schema.player, "stock") - after.by_role(
                        schema.player, "stock"
                    )
                    self._price = max(0, spent)
                    if (yield from self._is_chancy(usual)):
                        usual = usual._replace(life=LIVES[-1])  # an end would hide the amount
                    for setting in self._variations(usual):
                        yield from self._tried(setting)
                    yield from self._ladder(usual)

    def _has_worked(self, trace: Trace) -> bool:
        """An action that was begun has worked, even if luck left it without effect."""
        begun = (self._actor, self._start.schema.role.get("action"))
        return any(change[1:3] == begun for change in trace.changes) or bool(
            narrowed(self._narrow, trace).changes
        )

    def _result(self, trace: Trace) -> tuple[Value, ...]:
        return tuple(
            change[3]
            for change in narrowed(self._narrow, trace).changes
            if change[1] == self._other
        )

    def _is_chancy(self, usual: Setting) -> Generator[Experiment, Trace | None, bool]:
        """Whether the same blow or taking does now more and now less."""
        results = set()
        for _ in range(REPEATS if self._target else 0):
            if trace := (yield from self._tried(usual._replace(life=LIVES[-1]))):
                results.add(self._result(trace))
        return len(results) > 1

    def _variations(self, usual: Setting) -> Iterator[Setting]:
        others = [(kind, owner) for owner, kinds in self._types.items() for kind in kinds]
        yield from (usual._replace(other=other) for other in others)
        for ground in self._start.schema.terrain if not self._target else ():
            yield from [usual._replace(ground=ground)] * 3
        yield from (usual._replace(load=load) for load in (0, 0, 0, 1, 1, 1, 2, 3))
        for stock in (0, self._price - 1, self._price - 1, self._price) if self._price else ():
            yield usual._replace(stock=stock)
        if usual.life:
            yield from [usual] * DRAWS
        elif self._target:
            yield from (usual._replace(life=life) for life in LIVES)

    def _ladder(self, usual: Setting) -> Series:
        side, misses = range(int(min(self._start.size)) - 1), 0
        for offset in sorted(
            combinations_with_replacement(side, 2), key=lambda o: o[0] ** 2 + o[1] ** 2
        )[1:]:
            for _ in range(2):
                trace = yield from self._tried(usual._replace(offset=offset))
            misses = 0 if trace and self._has_worked(trace) else misses + 1
            if misses == MISSES:
                return

    def _tried(self, setting: Setting) -> Generator[Experiment, Trace | None, Trace | None]:
        schema, rng, state = self._start.schema, self._rng, self._start.copy()
        a, b = rng.sample(setting.offset, 2)
        dx, dy = a * rng.choice((-1, 1)), b * rng.choice((-1, 1))
        places = [
            (x, y)
            for (x, y), kind in self._cells.items()
            if kind == self._usual.ground and self._cells.get((x + dx, y + dy)) == setting.ground  # type: ignore[operator]
        ]
        if not places:
            return None
        x, y = rng.choice(places)
        aim: Any = (x + dx, y + dy)  # type: ignore[operator]
        role, load = schema.role, setting.load
        if load is None:
            load = rng.choice(AMOUNTS) if self._start.by_role(self._actor, "load") else 0
        units = [
            self._unit(self._actor, (setting.actor, schema.player), (x, y)) | {role["load"]: load}
        ]
        if setting.other:
            units.append(self._unit(self._other, setting.other, aim, setting.life))
        stock = self._price + rng.randrange(12) if setting.stock is None else setting.stock
        state.entities = {unit["id"]: unit for unit in (*units, state.entities[schema.player])}  # type: ignore[misc]
        state.set(schema.player, role["stock"], stock)
        command = schema.order(self._name, self._actor, self._target, aim, str(setting.product))
        return (yield Experiment(state, command))

    def _unit(self, key: Any, what: tuple[Any, Any], place: Any, life: int | None = None) -> Entity:
        schema = self._start.schema
        unit = schema.fresh(key, *what) | dict(zip(schema.position, place, strict=True))
        if what[1] in (schema.player, *schema.rivals):
            load = {schema.role["load"]: 0 if life else self._rng.choice((0, 1, 2))}
            return unit | load | {schema.role["life"]: life or self._rng.choice(LIVES)}
        return unit | {schema.role["stock"]: life or self._rng.choice(AMOUNTS)}
