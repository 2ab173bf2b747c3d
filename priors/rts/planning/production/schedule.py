"""Finds a quick timetable for a production goal, and writes it out as steps.

More workers and more producers cost time first and save it later. The search climbs from making
none, one change to the policy at a time, for as long as the timetable gets shorter.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Id, Relation, least_whole
from drillmaster.kb.state import State
from drillmaster.priors.rts.battlefield import gap_between
from drillmaster.priors.rts.drafts import Candidate, Draft, stock_of
from drillmaster.priors.rts.outlook import Outlook
from drillmaster.priors.rts.planning.production.purchases import purchases
from drillmaster.priors.rts.planning.production.state import Impossible, ProductionState
from drillmaster.priors.rts.planning.production.timetable import Policy, Start, Timetable
from drillmaster.priors.rts.planning.projection import projected
from drillmaster.priors.rts.planning.steps import step_for
from drillmaster.priors.rts.recipes import Recipe, Recipes

MAX_WANTED = 2000  # as many as a map can start with
MAX_SEARCHED = 100  # more of a type than so many get the policy that is best for so many
MAX_SCARCE_WORKERS = 4  # more would spend what they are to gather
ROUNDS = 4  # over which the walk to a source is spread
MAX_TRIES = 60  # timetables, in one search
MAX_GOALS = 8  # searched, when any of them would do
MAX_PURCHASES = 200  # weighed, to leave an exact amount
FRICTION = 20  # frames that a step loses in play, beyond what its timetable says
SHARES = (0.15, 0.3, 0.45)
LEADS = (1, 2, 4, 6)


@dataclass
class Scheduler:
    knowledge: Knowledge
    policy: Policy | None = None  # the latest that a search found; a repair goes on with it
    recipes: Recipes = field(init=False)

    def __post_init__(self) -> None:
        self.recipes = Recipes(self.knowledge)

    def takes(self, relation: Relation) -> bool:
        """Whether the relation asks for at least so much of something that can be produced."""
        if relation[0] not in (">=", ">", "=") or not isinstance(relation[2], int | float):
            return False
        term, schema = relation[1], self.knowledge.schema
        if not isinstance(term, tuple) or term[-1] != schema.player:
            return False
        if term[0] == "count":
            return term[1] in self.recipes.by_product and relation[2] <= MAX_WANTED
        return relation[0] != "=" and bool(
            term[0] in self.recipes.sources or self.recipes.provider(term[0])
        )

    def has_makers(self, state: State) -> bool:
        kinds = {state.get(unit, "type") for unit in state.ready(state.schema.player)}
        return any(
            not kinds.isdisjoint(recipe.actors) for recipe in self.recipes.by_product.values()
        )

    def is_beyond(self, relation: Relation) -> bool:
        """Whether it asks for more of a type than any timetable holds."""
        is_large = relation[0] in (">=", ">", "=") and isinstance(relation[2], int | float)
        return (
            is_large
            and relation[2] > MAX_WANTED
            and self.takes((*relation[:2], 1))
            and not self.takes(relation)
        )

    def frames_for(self, relations: tuple[Relation, ...], draft: Draft) -> float:
        """A quick estimate, without a search."""
        table = _timetable(ProductionState(self.recipes, draft), relations, self.policy or Policy())
        return table.end if table else math.inf

    def quickest(self, goals: list[tuple[Relation, ...]], draft: Draft) -> Draft | None:
        """The draft, extended to whichever of the goals can be met first. Only the cheapest are tried."""
        production, policy = ProductionState(self.recipes, draft), self.policy
        plain = {
            goal: t for goal in goals if (t := _timetable(production, goal, policy or Policy()))
        }
        tables = {
            goal: plain[goal] if policy else _best_timetable(production, goal) or plain[goal]
            for goal in sorted(plain, key=lambda goal: plain[goal].price)[:MAX_GOALS]
        }
        if not tables:
            return None
        goal = min(tables, key=lambda goal: tables[goal].end + FRICTION * len(tables[goal].starts))
        self.policy = tables[goal].policy
        return self.extended(goal, draft)

    def extended(self, relations: tuple[Relation, ...], draft: Draft) -> Draft | None:
        production = ProductionState(self.recipes, draft)
        table = self.policy and _timetable(production, relations, self.policy)
        table = table or _best_timetable(production, relations)
        if table is None:
            return None
        self.policy = table.policy
        return self._written(table, relations, draft)

    def exactly(self, relation: Relation, draft: Draft, origin: State) -> Draft | None:
        """For an exact amount of a stock: whole rounds of gathering, after any purchase that it takes."""
        if relation[0] != "=" or not isinstance(relation[2], int | float):
            return None
        term, player = relation[1], origin.schema.player
        if term[1:] != (player,) or not (source := self.recipes.sources.get(term[0])):
            return None
        spent = sum(
            e[2] for step in draft.steps for e in step.effects if e[:2] == ("decrease", term)
        )
        short, load = relation[2] - origin.get(player, term[0]) + spent, source.effect[2]
        production = ProductionState(self.recipes, draft)
        for purchase in islice(
            purchases(self.recipes, term[0], -short, load, draft.state), MAX_PURCHASES
        ):
            goal = (*purchase, (">=", *relation[1:]))
            if all(map(self.takes, goal)) and (table := _timetable(production, goal, Policy())):
                gathered = short + sum(s.recipe.costs.get(term[0], 0) for s in table.starts)
                if gathered >= 0 and gathered % load == 0:
                    draft = self._written(table, (*purchase, relation), draft)
                    draft.state.set(player, term[0], relation[2])
                    return draft
        return None

    def _written(self, table: Timetable, relations: tuple[Relation, ...], draft: Draft) -> Draft:
        production = table.production
        names: dict[Id, Id] = {}
        for start in table.starts:
            draft = self._with_step(draft, start, production, relations, names)
        state = draft.state.copy()
        for name, amount in table.stocks.items():
            state.set(production.player, name, math.ceil(amount - 1e-6))
        frames, until = max(draft.frames, table.end), max(draft.until, table.end)
        return replace(draft, state=state, frames=frames, until=until)

    def _with_step(
        self,
        draft: Draft,
        start: Start,
        production: ProductionState,
        goal: tuple[Relation, ...],
        names: dict[Id, Id],
    ) -> Draft:
        recipe, state, actor = start.recipe, draft.state.copy(), names.get(start.actor, start.actor)
        for name, cost in recipe.costs.items():  # the timetable has seen to the income
            state.set(production.player, name, max(cost, state.get(production.player, name)))
        target = _target(recipe, actor, production, draft)
        command = recipe.command(actor, target, state.position(actor))
        serves = next((r for r in goal if r[1] == recipe.effect[1]), recipe.effect)
        events = self.knowledge.by_command[command[0]]
        step = step_for(
            Candidate(command, recipe.event, recipe.effect),
            serves,
            events,
            Outlook(self.knowledge, state, command),
        )
        waits = [(">=", (start.until[0], production.player), start.until[1])] if start.until else []
        reason = _reason(recipe, serves in goal, self.policy or Policy(), self.recipes)
        step = replace(
            step,
            start=start.time,
            frames=production.frames(recipe),
            reason=reason,
            needs=(*step.needs, *waits),
        )
        if start.made and step.made:
            names[start.made] = step.made
        return replace(draft.then(step, projected(state, step)), frames=draft.frames)


def _reason(recipe: Recipe, wanted: bool, policy: Policy, recipes: Recipes) -> str:
    if wanted:
        return "the goal asks for it"
    if recipe.effect[0] == "yields":
        return f"later steps cost {recipe.product}"
    if recipe.product in dict(policy.invest):
        return "one more of these makes the whole plan shorter"
    return f"later steps need {' and '.join(recipe.gives) or 'one'}"


def _target(source: Recipe, worker: Id, production: ProductionState, draft: Draft) -> Id | None:
    """The quickest target, allowing for the walk there and for those already sent."""
    if not source.targets:
        return None
    state = draft.state
    crowd = Counter(word for step in draft.steps if stock_of(step) for word in step.command[2:])
    crowding = 0.5 if production.is_scarce(source) else 0.02

    def frames(target: Id) -> float:
        walk = (
            gap_between(state, worker, target) / (state.by_role(worker, "speed") or 1)
            if state.size
            else 0
        )
        return production.frames_at(source, target) * (1 + crowding * crowd[target]) + walk / ROUNDS

    made = (e for e in state.ready(production.player) if state.get(e, "type") in source.targets)
    return min(production.targets(source), key=frames, default=next(made, None))


def _timetable(
    production: ProductionState, relations: tuple[Relation, ...], policy: Policy
) -> Timetable | None:
    amounts = {r[1]: least_whole(r[0], r[2]) for r in relations}
    wanted: dict[str, float] = {term[1]: n for term, n in amounts.items() if term[0] == "count"}
    reserves: dict[str, float] = {term[0]: n for term, n in amounts.items() if term[0] != "count"}
    exact = {r[1][1] for r in relations if r[0] == "="}
    try:
        jobs = production.jobs(wanted, reserves, {k: n for k, n in policy.invest if k not in exact})
        workers = [job for job in jobs if job.product in production.recipes.workers]
        others = [job for job in jobs if job.product not in production.recipes.workers]
        jobs = others[: policy.before_workers] + workers + others[policy.before_workers :]
        return Timetable(production, jobs, reserves, policy).run()
    except Impossible:
        return None


def _best_timetable(
    production: ProductionState, relations: tuple[Relation, ...]
) -> Timetable | None:
    fewer = tuple(_capped(relation, production) for relation in relations)
    if fewer != relations:
        sample = _best_timetable(production, fewer)
        return sample and _timetable(production, relations, sample.policy)
    best, tried = _timetable(production, relations, Policy()), {Policy()}
    while best and len(tried) < MAX_TRIES:
        before = best
        for direction in _directions(best):
            for policy in direction(best):
                if policy not in tried and len(tried) < MAX_TRIES:
                    tried.add(policy)
                    table = _timetable(production, relations, policy)
                    best = table if table and table.end < best.end - 1 else best
        if best is before:
            break
    return best


def _capped(relation: Relation, production: ProductionState) -> Relation:
    if relation[1][0] != "count":
        return relation
    have = sum(unit.kind == relation[1][1] for unit in production.units.values())
    return (*relation[:2], min(relation[2], have + MAX_SEARCHED))


def _directions(table: Timetable) -> Iterator[Callable[[Timetable], Iterator[Policy]]]:
    uses = Counter(kind for start in table.starts for kind in start.recipe.actors)
    makeable = [kind for kind in uses if kind in table.recipes.by_product]
    workers = {kind: 2 for kind in makeable if kind in table.recipes.workers}
    producers = [{kind: 1} for kind in makeable if kind not in workers and uses[kind] > 1]
    # A producer may be of no use without workers to pay for it, nor they without it.
    for more in (*(workers | producer for producer in producers if workers), workers, *producers):
        yield partial(_with_more, more)
    yield lambda table: (replace(table.policy, before_workers=n) for n in range(4))
    yield lambda table: (replace(table.policy, lead=lead) for lead in LEADS)
    if len({start.recipe for start in table.starts if not start.made}) > 1:
        yield lambda table: (replace(table.policy, side_share=share) for share in SHARES)


def _with_more(more: dict[str, int], table: Timetable) -> Iterator[Policy]:
    have = Counter(unit.kind for unit in table.production.units.values())
    have.update(start.recipe.product for start in table.starts)
    scarce = [
        source for source in table.recipes.sources.values() if table.production.is_scarce(source)
    ]
    room = (
        min(MAX_SCARCE_WORKERS, sum(len(table.production.places(s)) for s in scarce))
        if scarce
        else math.inf
    )
    for times in (1, 2, 4, -1):
        invest = dict(table.policy.invest) | {
            kind: have[kind] + n * times for kind, n in more.items()
        }
        if all(invest.get(kind, 0) <= room for kind in table.recipes.workers):
            yield replace(table.policy, invest=tuple(sorted(invest.items())))
