"""Plays a list of jobs forward in time, with incomes as steady rates, to see when each starts."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count, groupby, repeat, takewhile

from drillmaster.kb.relations import Id
from drillmaster.priors.rts.planning.production.state import Impossible, ProductionState, Unit
from drillmaster.priors.rts.recipes import Recipe

LAG = 0.75  # of a round, from an order to gather until the income counts
MAX_EVENTS = 5000  # and five for each job


@dataclass(frozen=True)
class Policy:
    """The choices that a search makes. Numbers are totals, so a repair can reuse a policy."""

    invest: tuple[tuple[str, int], ...] = ()  # types worth having more of than the goal needs
    before_workers: int = 0  # the jobs that go ahead of making workers
    side_share: float = 0.3  # of the workers, for each stock but the one most needed
    lead: float = 2  # jobs' worth of a provided stock to keep ahead


@dataclass(frozen=True)
class Start:
    time: float
    recipe: Recipe
    actor: Id
    made: Id | None = None
    until: tuple[str, float] | None = None  # the worker first stays until a stock is this large


class Jobs:
    """In order of priority. Like jobs in a row are held as one, with their number."""

    def __init__(self, jobs: list[Recipe]) -> None:
        self._runs = [(recipe, len(list(run))) for recipe, run in groupby(jobs)]

    def __len__(self) -> int:
        return sum(number for _, number in self._runs)

    @property
    def kinds(self) -> list[Recipe]:
        return list(dict.fromkeys(recipe for recipe, _ in self._runs))

    def in_turn(self, passed_over: set[Recipe]) -> Iterator[Recipe]:
        for recipe, number in list(self._runs):
            yield from takewhile(lambda job: job not in passed_over, repeat(recipe, number))

    def put_first(self, recipe: Recipe) -> None:
        self._runs.insert(0, (recipe, 1))

    def remove(self, recipe: Recipe) -> None:
        at, left = next((at, n - 1) for at, (job, n) in enumerate(self._runs) if job is recipe)
        self._runs[at : at + 1] = [(recipe, left)] if left else []


class Timetable:
    def __init__(
        self,
        production: ProductionState,
        jobs: list[Recipe],
        reserves: dict[str, float],
        policy: Policy,
    ):
        self.production, self.recipes, self.policy = production, production.recipes, policy
        self.time, self.end = production.now, production.now
        self.starts: list[Start] = []
        self.stocks = dict(production.stocks)
        self._jobs = Jobs(jobs)
        self._pending = list(production.pending)
        self._others = Counter(production.others)
        self._units: dict[str, list[Unit]] = defaultdict(list)
        for unit in production.units.values():
            self._units[unit.kind].append(replace(unit))
        self._earning_from: dict[Id, float] = {}
        self._reserves = reserves
        self._owed = {
            n: reserves.get(n, 0) + sum(job.costs.get(n, 0) for job in jobs) for n in self.stocks
        }
        self._names = (f"#{number}" for number in count())

    @property
    def price(self) -> float:
        return sum(sum(start.recipe.costs.values()) for start in self.starts)

    def run(self) -> Timetable:
        for _ in range(MAX_EVENTS + 5 * len(self._jobs)):
            shortfalls = self._start_jobs()
            self._assign_workers()
            if not self._jobs and all(
                self.stocks[n] >= owed - 1e-6 for n, owed in self._reserves.items()
            ):
                self.end = max(
                    self.end, self.time, *(u.ready_at for us in self._units.values() for u in us), 0
                )
                return self
            self._advance(shortfalls)
        raise Impossible

    def _start_jobs(self) -> list[dict[str, float]]:
        """Starts what it can. A job that waits for stocks keeps them from those behind it."""
        left, shortfalls = dict(self.stocks), []
        self._add_providers()
        waiting: set[Recipe] = set()
        for recipe in self._jobs.in_turn(waiting):
            actor = self._actor_for(recipe)
            short = {n: cost - left[n] for n, cost in recipe.costs.items() if cost > left[n] + 1e-6}
            if actor and not short:
                self._start(recipe, actor)
            else:
                waiting.add(recipe)
            if actor and all(
                name in self.recipes.sources and self._can_gather(name) for name in short
            ):
                shortfalls += [short] if short else []
                for name, cost in recipe.costs.items():
                    left[name] -= cost
        return shortfalls

    def _add_providers(self) -> None:
        """Puts a job first for each provided stock that is about to run out."""
        for name, owed in self._owed.items():
            is_gathered = name in self.recipes.sources
            if is_gathered or not owed or not (provider := self.recipes.provider(name)):
                continue
            ahead = self.stocks[name] + sum(amount for _, n, amount in self._pending if n == name)
            ahead += sum(job.gives.get(name, 0) for job in self._jobs.kinds if job is not provider)
            dearest = max((job.costs.get(name, 0) for job in self._jobs.kinds), default=0)
            if ahead < min(owed, self._reserves.get(name, 0) + self.policy.lead * dearest):
                if provider in self._jobs.kinds:
                    self._jobs.remove(provider)
                else:
                    for stock, cost in provider.costs.items():
                        self._owed[stock] += cost
                self._jobs.put_first(provider)

    def _available(self, recipe: Recipe) -> bool:
        return all(self._count(*what) >= number for what, number in recipe.requires.items())

    def _count(self, kind: str, owner: str) -> int:
        is_ours = owner == self.production.player
        return len(self._ready(kind)) if is_ours else self._others[kind, owner]

    def _ready(self, kind: str) -> list[Unit]:
        return [unit for unit in self._units[kind] if unit.ready_at <= self.time]

    def _free(self, kinds: tuple[str, ...]) -> list[Unit]:
        return [unit for kind in kinds for unit in self._units[kind] if unit.free_at <= self.time]

    def _actor_for(self, recipe: Recipe) -> Unit | None:
        free = self._free(recipe.actors)
        if not free or not self._available(recipe):
            return None
        crews = Counter(unit.stock for unit in free)
        return max(reversed(free), key=lambda unit: (unit.stock is None, crews[unit.stock]))

    def _start(self, recipe: Recipe, actor: Unit) -> None:
        done = self.time + self.production.frames(recipe)
        made = Unit(next(self._names), recipe.product, done, done)
        self.starts.append(Start(self.time, recipe, actor.entity, made.entity))
        self._units[made.kind].append(made)
        self._jobs.remove(recipe)
        self._others.subtract({kind: int(number) for kind, number in recipe.uses_up.items()})
        self._pending += [(done, name, amount) for name, amount in recipe.gives.items()]
        for name, cost in recipe.costs.items():
            self.stocks[name] -= cost
            self._owed[name] -= cost
        actor.free_at, actor.stock = done, None

    def _assign_workers(self) -> None:
        workers = self._free(self.recipes.workers)
        lacking = {
            n: self._owed[n] - self.stocks[n] for n in self.recipes.sources if self._can_gather(n)
        }
        if not lacking:
            return
        main, *side = sorted(lacking, key=lambda name: -lacking[name])
        if lacking[main] <= 1e-6:  # nothing lacks: those at work stay, and the rest join them
            for worker in (w for w in workers if not w.stock and self._jobs):
                self._send(worker, next(iter(lacking)))
            return
        main, *side = (name for name in lacking if lacking[name] > 1e-6)
        places = dict.fromkeys(
            side, min(len(workers) - 1, math.ceil(self.policy.side_share * len(workers)))
        )
        places[main] = len(workers) - sum(places.values())
        loose = []
        for worker in workers:
            if worker.stock and places.get(worker.stock, 0) > 0:
                places[worker.stock] -= 1
            else:
                loose.append(worker)
        vacancies = [name for name, number in places.items() for _ in range(number)]
        for worker, name in zip(loose, vacancies, strict=False):
            self._send(worker, name)

    def _can_gather(self, name: str) -> bool:
        source = self.recipes.sources[name]
        there = any(
            self._ready(kind) or any(k == kind for k, _ in self._others) for kind in source.targets
        )
        return (there or not source.targets) and self._available(source)

    def _send(self, worker: Unit, name: str) -> None:
        source, old = self.recipes.sources[name], worker.stock
        until = (
            (old, self._owed[old]) if old and self.stocks[old] >= self._owed[old] - 1e-6 else None
        )
        self.starts.append(Start(self.time, source, worker.entity, until=until))
        self._earning_from[worker.entity] = self.time + LAG * self.production.frames(source)
        worker.stock = name

    def _advance(self, shortfalls: list[dict[str, float]]) -> None:
        """Moves on to the next time at which something could change."""
        rates = dict.fromkeys(self.stocks, 0.0)
        times = [time for time, _, _ in self._pending]
        for kind, units in self._units.items():
            for unit in units if kind in self.recipes.involved else ():
                begins = max(
                    unit.free_at, self._earning_from.get(unit.entity, 0) if unit.stock else 0
                )
                if begins > self.time:
                    times.append(begins)
                elif unit.stock:
                    source = self.recipes.sources[unit.stock]
                    rates[unit.stock] += source.effect[2] / self.production.frames(source)
        lacks = [
            {n: owed - self.stocks[n]}
            for n, owed in self._owed.items()
            if owed > self.stocks[n] + 1e-6
        ]
        for short in shortfalls + lacks:
            if all(rates[name] for name in short):
                times.append(
                    self.time + max(amount / rates[name] for name, amount in short.items())
                )
        if not times:
            raise Impossible
        passed, self.time = min(times) - self.time, min(times)
        for name, rate in rates.items():
            self.stocks[name] += rate * passed
        for _, name, amount in (p for p in self._pending if p[0] <= self.time):
            self.stocks[name] += amount
        self._pending = [p for p in self._pending if p[0] > self.time]
