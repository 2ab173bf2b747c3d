"""Plays a whole plan in the model of a fight, with every unit on the map and its steps side by side.

A step's own forecast sees only its actors, and takes the steps one after another. So only this shows
the danger to a bystander or a gatherer, and what a hunting enemy does in the meantime.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from drillmaster.kb.relations import Id, Relation, subject
from drillmaster.kb.state import State
from drillmaster.planner.plan import Relations, Step
from drillmaster.priors.rts.battlefield import gap_between
from drillmaster.priors.rts.drafts import stock_of
from drillmaster.priors.rts.fights import form as f
from drillmaster.priors.rts.fights.forecast import Run, Variant
from drillmaster.priors.rts.fights.model import FightModel, Order, give
from drillmaster.priors.rts.outlook import variants
from drillmaster.priors.rts.planning.projection import with_effects
from drillmaster.priors.rts.situation import METRICS, Situation
from drillmaster.priors.rts.vocabulary import victims

MAX_ROUNDS = 8  # of gathering


class Result(NamedTuple):
    broken: Relations  # none if the goal came true
    frames: float  # until then, or until a unit that it needs fell
    life: float  # the least share of its life that such a unit has left
    culprits: list[Id]
    has_stirred: bool  # whether any enemy has moved


@dataclass
class Rehearsal:
    """`goal` holds only what the model can judge, and the plan takes at least `until` frames."""

    model: FightModel
    state: State
    goal: Relations
    until: float = 0
    is_partial: bool = False  # there is more to the goal, so every step must be seen to its end

    def __post_init__(self) -> None:
        ours = self.state.living(self.state.schema.player)
        self.named = {word for relation in self.goal for word in subject(relation)[1:]}
        self.wards = [unit for unit in ours if unit in self.named]

    def chance(self, steps: Sequence[Step]) -> float:
        units = max(1, len({unit for step in steps for unit in step.actors(self.state.schema)}))
        found = variants(self.model, self.state, units).items()
        return sum(chance for variant, chance in found if not self.played(steps, variant).broken)

    def played(self, steps: Sequence[Step], variant: Variant) -> Result:
        run, start = Run(self.model, self.state, variant), self.state.frame
        cast, goes_on = _Cast(self.model, run, steps, self.until), True
        last = start + self.state.schema.patience * (1 + len(steps))
        while goes_on and all(map(run.lives, self.wards)):
            is_done, due = cast.prompt(), cast.due
            if run.frame >= due and (is_done or not (self.is_partial or self._broken(run))):
                break
            goes_on = run.go_on(min(last, due) if run.frame < due else last) or run.frame == due
            goes_on = goes_on and run.frame < last
        rows = [run.row[unit] for unit in self.wards]
        life = run.units[rows, f.LIFE] / run.scene.units[rows, f.LIFE]
        frames, least = run.frame - start, life.min(initial=1)
        return Result(self._broken(run), frames, least, run.culprits(), run.has_stirred())

    def _broken(self, run: Run) -> Relations:
        rows = [at for unit, at in run.row.items() if unit in self.named or not run.lives(unit)]
        now = Situation(with_effects(self.state, run.changes(run.units, rows)))
        return tuple(relation for relation in self.goal if not now.value(relation))


def can_judge(relation: Relation, state: State) -> bool:
    """Whether it speaks of places, deaths or wounds, and of no unit that is yet to be made."""
    term, schema = subject(relation), state.schema
    if term[0] == "count":
        return term[2] in schema.rivals and not state.fog
    if not all(state.position(word) for word in term[1:]):
        return False
    if term[0] in schema.lives:  # the model mends nobody
        return relation[0] in ("<", "<=") or bool(Situation(state).value(relation))
    return term[0] in (*schema.position, *METRICS, schema.role["existence"])


def can_play(step: Step, state: State) -> bool:
    is_present = all(map(state.position, step.actors(state.schema)))
    return is_present and not step.committed


def home_for(source: Id, state: State) -> Id:
    """Where a gatherer is taken to deliver: our nearest building, or else the source itself."""
    homes = (u for u in state.ready(state.schema.player) if not state.by_role(u, "speed"))
    others = (home for home in homes if home != source)
    return min(others, key=lambda home: gap_between(state, home, source), default=source)


def _errand(worker: Id, target: Id, state: State, rounds: int, frames: float) -> list[Order]:
    """Rounds between the target and its home. What is not walked is spent at the target."""
    home, there = home_for(target, state), Order(f.VISITS, None, target)
    walk = 2 * gap_between(state, home, target) / (state.by_role(worker, "speed") or 1)
    return [there, *[Order(f.VISITS, None, home, max(0, frames - walk)), there] * rounds]


class _Cast:
    """Gives each step's orders when the earlier steps of its actors, and those that it needs, are done."""

    def __init__(self, model: FightModel, run: Run, steps: Sequence[Step], until: float) -> None:
        self.until, self.due = until, run.frame + int(until)  # before that frame it is not over
        self.model, self.run, self.steps, self.schema = model, run, steps, run.state.schema
        self.waiting, self.running = dict[int, set[int]](), dict[int, dict[Id, list[Order]]]()
        latest: dict[object, int] = {}
        for number, step in enumerate(steps):
            actors, needs = step.actors(self.schema), map(subject, step.needs)
            self.waiting[number] = {latest[key] for key in (*actors, *needs) if key in latest}
            written = (subject(effect) for effect in step.effects if effect[0] in ("=", "not"))
            latest |= dict.fromkeys((*actors, *written), number)

    def prompt(self) -> bool:
        """Returns whether all steps are done."""
        for number in [n for n in self.running if self._has_ended(n)]:
            del self.running[number]
        for number, before in list(self.waiting.items()):
            if not any(each in self.waiting or each in self.running for each in before):
                del self.waiting[number]
                self.running[number] = self._orders(self.steps[number])
                self._give(number, is_first=True)
                if self._has_ended(number):
                    del self.running[number]
        return not (self.waiting or self.running)

    def _orders(self, step: Step) -> dict[Id, list[Order]]:
        state, actor = self.run.state, self.schema.actor
        orders = {actor(c): [self.model.order(c, state)] for c in step.commands}
        for unit, [order] in orders.items() if step.start is not None else ():
            if self.run.units[self.run.row[unit], f.SPEED]:  # one that works does not fight
                self.run.units[self.run.row[unit], f.TEMPER] = f.ENDURES
            if stock_of(step) and order.aim in self.run.row:
                rounds = min(MAX_ROUNDS, math.ceil(self.until / max(1, step.frames)))
                orders[unit] = _errand(unit, order.aim, state, rounds, step.frames)
                self.due = max(self.due, self.run.frame + int(self.until))
        return orders

    def _give(self, number: int, is_first: bool = False) -> None:
        run = self.run
        for unit, orders in self.running[number].items():
            if orders and (is_first or not run.is_busy(unit)):
                give(orders.pop(0), run.units, run.row[unit], run.row)

    def _has_ended(self, number: int) -> bool:
        self._give(number)
        run, actors = self.run, self.running[number]
        deaths = victims(self.steps[number].effects, self.schema)
        if deaths:  # they may come after the order has ended
            return not (any(map(run.lives, deaths)) and any(map(run.lives, actors)))
        return not any(map(run.is_busy, actors))
