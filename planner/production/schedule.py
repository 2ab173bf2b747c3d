"""Finds a quick timetable for a production goal, and writes it out as steps.

More workers and more producers cost time first and save it later. The search climbs from making
none, one change to the policy at a time, for as long as the timetable gets shorter.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from kb.events import Knowledge
from kb.relations import Id, Relation
from kb.situation import Situation
from kb.state import State
from planner.candidates import Candidate
from planner.plan import Draft
from planner.production.recipes import Cookbook, Recipe
from planner.production.timetable import Policy, Start, Timetable
from planner.production.workshop import Impossible, Workshop
from planner.projection import projected
from planner.steps import step_for

MAX_WANTED = 1000
MAX_TRIES = 36  # timetables, in one search
SHARES = (0.15, 0.3, 0.45)
LEADS = (1, 2, 4, 6)


@dataclass
class Scheduler:
    knowledge: Knowledge
    policy: Policy | None = None  # the latest that a search found; a repair goes on with it
    book: Cookbook = field(init=False)

    def __post_init__(self) -> None:
        self.book = Cookbook(self.knowledge)

    def takes(self, relation: Relation) -> bool:
        """Whether the relation asks for at least so much of something that can be produced."""
        if relation[0] not in (">=", ">", "=") or not isinstance(relation[2], int | float):
            return False
        term, schema = relation[1], self.knowledge.schema
        if not isinstance(term, tuple) or term[-1] != schema.player:
            return False
        if term[0] == "count":
            return term[1] in self.book.recipes and relation[2] <= MAX_WANTED
        return relation[0] != "=" and bool(
            term[0] in self.book.sources or self.book.provider(term[0])
        )

    def frames_for(self, relations: tuple[Relation, ...], draft: Draft) -> float:
        """A quick estimate, without a search."""
        table = _timetable(Workshop(self.book, draft), relations, self.policy or Policy())
        return table.end if table else math.inf

    def extended(self, relations: tuple[Relation, ...], draft: Draft) -> Draft | None:
        shop = Workshop(self.book, draft)
        table = self.policy and _timetable(shop, relations, self.policy)
        table = table or _best_timetable(shop, relations)
        if table is None:
            return None
        self.policy = table.policy
        names: dict[Id, Id] = {}
        for start in table.starts:
            draft = self._with_step(draft, start, shop, relations, names)
        state = draft.state.copy()
        for name, amount in table.stocks.items():
            state.set(shop.player, name, math.ceil(amount - 1e-6))
        return replace(draft, state=state, frames=max(draft.frames, table.end))

    def _with_step(
        self,
        draft: Draft,
        start: Start,
        shop: Workshop,
        goal: tuple[Relation, ...],
        names: dict[Id, Id],
    ) -> Draft:
        recipe, state, actor = start.recipe, draft.state.copy(), names.get(start.actor, start.actor)
        for name, cost in recipe.costs.items():  # the timetable has seen to the income
            state.set(shop.player, name, max(cost, state.get(shop.player, name)))
        command = recipe.command(actor, _target(recipe, shop, state, draft), state.position(actor))
        serves = next((r for r in goal if r[1] == recipe.effect[1]), recipe.effect)
        events = self.knowledge.by_command[command[0]]
        step = step_for(
            Candidate(command, recipe.event, recipe.effect),
            serves,
            events,
            Situation(state, command),
        )
        waits = [(">=", (start.until[0], shop.player), start.until[1])] if start.until else []
        reason = _reason(recipe, serves in goal, self.policy or Policy(), self.book)
        step = replace(
            step,
            start=start.time,
            frames=shop.frames(recipe),
            reason=reason,
            needs=(*step.needs, *waits),
        )
        if start.made and step.made:
            names[start.made] = step.made
        return replace(draft.then(step, projected(state, step)), frames=draft.frames)


def _reason(recipe: Recipe, wanted: bool, policy: Policy, book: Cookbook) -> str:
    if wanted:
        return "the goal asks for it"
    if recipe.effect[0] == "yields":
        return f"later steps cost {recipe.product}"
    if recipe.product in dict(policy.invest):
        return "one more of these makes the whole plan shorter"
    return f"later steps need {' and '.join(recipe.gives) or 'one'}"


def _target(source: Recipe, shop: Workshop, state: State, draft: Draft) -> Id | None:
    """The quickest target, allowing a little for those already sent there."""
    if not source.targets:
        return None
    crowd = Counter(word for step in draft.steps if step.yields for word in step.command[2:])
    made = [e for e in state.ready(shop.player) if state.get(e, "type") in source.targets]
    return min(
        shop.targets(source),
        key=lambda e: shop.frames_at(source, e) * (1 + 0.02 * crowd[e]),
        default=made[0] if made else None,
    )


def _timetable(shop: Workshop, relations: tuple[Relation, ...], policy: Policy) -> Timetable | None:
    amounts = {r[1]: math.floor(r[2]) + 1 if r[0] == ">" else math.ceil(r[2]) for r in relations}
    wanted: dict[str, float] = {term[1]: n for term, n in amounts.items() if term[0] == "count"}
    reserves: dict[str, float] = {term[0]: n for term, n in amounts.items() if term[0] != "count"}
    exact = {r[1][1] for r in relations if r[0] == "="}
    totals: dict[str, float] = {
        k: max(n, wanted.get(k, 0)) for k, n in policy.invest if k not in exact
    }
    try:
        jobs = shop.jobs(totals | {k: n for k, n in wanted.items() if k not in totals}, reserves)
        jobs.sort(key=lambda job: job.product not in shop.book.workers)
        return Timetable(shop, jobs, reserves, policy).run()
    except Impossible:
        return None


def _best_timetable(shop: Workshop, relations: tuple[Relation, ...]) -> Timetable | None:
    best = _timetable(shop, relations, Policy())
    tried = {Policy()}
    while best:
        before = best
        for dimension in range(len(_investments(best)) + 2):
            for policy in _changes(best, dimension):
                if policy in tried or len(tried) > MAX_TRIES:
                    continue
                tried.add(policy)
                table = _timetable(shop, relations, policy)
                if table and table.end < best.end - 1:
                    best = table
                elif dimension < len(_investments(best)):
                    break
        if best is before:
            break
    return best


def _investments(table: Timetable) -> list[str]:
    """The types that it might pay to have more of: those that work."""
    actors = [kind for start in table.starts for kind in start.recipe.actors]
    busy = [
        kind for kind, uses in Counter(actors).items() if uses > 1 or kind in table.book.workers
    ]
    return sorted(
        (k for k in busy if k in table.book.recipes), key=lambda k: k not in table.book.workers
    )


def _changes(table: Timetable, dimension: int) -> Iterator[Policy]:
    policy, kinds = table.policy, _investments(table)
    if dimension < len(kinds):
        kind = kinds[dimension]
        have = sum(unit.kind == kind for unit in table.shop.units.values())
        have += sum(start.recipe.product == kind for start in table.starts)
        for more in (2, 4, 7, 11, 16) if kind in table.book.workers else (1, 2, 3, 5):
            yield replace(
                policy, invest=tuple(sorted((dict(policy.invest) | {kind: have + more}).items()))
            )
    elif dimension == len(kinds):
        yield from (replace(policy, lead=lead) for lead in LEADS)
    elif len({start.recipe for start in table.starts if not start.made}) > 1:
        yield from (replace(policy, side_share=share) for share in SHARES)
