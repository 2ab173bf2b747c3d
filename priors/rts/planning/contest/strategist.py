"""Gives every unit a step, given what it is doing now."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Id, Relation, alternatives
from drillmaster.kb.state import ANY_TYPE, State
from drillmaster.planner.plan import Step
from drillmaster.priors.rts.battlefield import gap_between
from drillmaster.priors.rts.drafts import Candidate, product_of, stock_of
from drillmaster.priors.rts.outlook import Outlook
from drillmaster.priors.rts.planning.candidates import candidates
from drillmaster.priors.rts.planning.contest import fighting
from drillmaster.priors.rts.planning.contest.forces import Forces
from drillmaster.priors.rts.planning.contest.spending import Budget
from drillmaster.priors.rts.planning.reductions import standing_at
from drillmaster.priors.rts.planning.scouting import Scout
from drillmaster.priors.rts.planning.steps import step_for
from drillmaster.priors.rts.recipes import Recipe, Recipes

PATIENCE = 400  # frames with nothing made, after which waiting gains no more


def is_contest(goal: Relation, state: State, knowledge: Knowledge) -> bool:
    """Whether the goal is to leave nothing of a rival that is playing too, and a kill is known."""
    schema, way = state.schema, next(alternatives(goal))
    wipes_out = any(way == (("=", ("count", ANY_TYPE, rival), 0),) for rival in schema.rivals)
    kills = any(e.success and effect[0] == "not" for e in knowledge.events for effect in e.effects)
    return bool(
        wipes_out
        and kills
        and "effort" in schema.role
        and state.by_role(schema.player, "contested")
    )


class Strategist:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge, self.book, self.scout = knowledge, Recipes(knowledge), Scout()
        self._advancing, self._last_made = False, 0

    def steps(self, state: State, doing: dict[Id, Step]) -> list[Step]:
        """The steps to start now. A unit that gets none goes on as it is."""
        self.state, self.doing, self.forces = state, doing, Forces(state)
        making = [self.book.recipes[product_of(step)[1]] for step in doing.values() if step.made]
        self._last_made = state.frame if making else self._last_made
        budget = Budget(self.book, self.forces, making)
        self.free = [unit for unit in self.forces.ours if not (unit in doing and doing[unit].made)]
        intruders, places = fighting.intruders(self.forces), budget.places()
        gatherers = self._gatherers(places, intruders)
        troops = [u for u in self.free if u in self.forces.fighters and u not in gatherers]
        workers = sum(state.get(unit, "type") in self.book.workers for unit in self.forces.ours)
        steps = list(self._production(budget.wishes(troops, workers < len(places), intruders)))
        steps += [
            self._work(source, u, target)
            for u, (source, target) in gatherers.items()
            if u in self.free
        ]
        steps += self._fights([unit for unit in troops if unit in self.free], intruders)
        return [
            s
            for s in steps
            if s.command != getattr(doing.get(s.actors(state.schema)[0]), "command", None)
        ]

    def _gatherers(
        self, places: list[tuple[Recipe, Id]], intruders: list[Id]
    ) -> dict[Id, tuple[Recipe, Id]]:
        """Those at a source stay there, unless an enemy is upon them or no one else can meet it."""
        state, forces = self.state, self.forces
        workers = [u for u in self.free if state.get(u, "type") in self.book.workers]
        defenders = [
            u
            for u in self.free
            if u in forces.fighters and not (u in self.doing and stock_of(self.doing[u]))
        ]
        outmatched = bool(intruders) and forces.worth(defenders, intruders) < len(intruders)
        workers = [
            u
            for u in workers
            if not fighting.at_hand(forces, u, fighting.CLOSE * (2 if outmatched else 0.5))
        ]
        room, chosen = Counter(places), {}
        for unit in workers:
            step = self.doing.get(unit)
            place = (
                (self.book.sources[stock], step.command[-1])
                if step and (stock := stock_of(step))
                else None
            )
            if place and room[place] > 0:
                room[place] -= 1
                chosen[unit] = place
        for source, target in room.elements():
            spare = [u for u in workers if u not in chosen and not (u in self.doing and outmatched)]
            if spare:
                chosen[min(spare, key=lambda unit: gap_between(state, unit, target))] = (
                    source,
                    target,
                )
        return chosen

    def _production(self, wishes: Iterator[tuple[Recipe, bool]]) -> Iterator[Step]:
        state = self.state
        stocks = {name: state.get(state.schema.player, name) or 0 for name in state.schema.stocks}
        for recipe, save_up in wishes:
            makers = [unit for unit in self.free if state.get(unit, "type") in recipe.actors]
            # The one farthest from the enemy is the least likely to be caught at it.
            makers.sort(
                key=lambda u: -min((gap_between(state, u, e) for e in self.forces.foes), default=0)
            )
            makers = makers[: 1 if recipe.actors[0] in self.book.workers else None]
            for at in range(max(1, len(makers))):
                starts = makers and all(stocks[name] >= cost for name, cost in recipe.costs.items())
                if starts:
                    self.free.remove(makers[at])
                    yield self._work(recipe, makers[at], None)
                if starts or save_up:
                    stocks |= {name: stocks[name] - cost for name, cost in recipe.costs.items()}

    def _fights(self, troops: list[Id], intruders: list[Id]) -> Iterator[Step]:
        state, forces = self.state, self.forces
        stalled = state.frame - self._last_made > PATIENCE or not forces.assets
        self._advancing = stalled or fighting.is_stronger(forces, troops, self._advancing)
        wanted = forces.foes if self._advancing else intruders
        current = {u: s.purpose[1][1] for u, s in self.doing.items() if s.purpose[0] == "not"}
        for unit, target in fighting.targets(forces, troops, wanted, current):
            if target is not None:
                if target != current.get(unit):
                    yield from self._for((("not", (state.schema.role["existence"], target)),), unit)
            elif unit not in self.doing or unit in current or stock_of(self.doing[unit]):
                trips = (
                    [] if forces.foes else [p for u, p in self.scout.errands(state) if u == unit]
                )
                point = fighting.post(forces, unit) if forces.foes else next(iter(trips), None)
                if point or unit in self.doing:
                    yield from self._for(
                        standing_at(unit, point or state.position(unit) or (0, 0), state), unit
                    )

    def _for(self, relations: tuple[Relation, ...], unit: Id) -> Iterator[Step]:
        """The likeliest command by which the unit brings the relations about."""
        found = candidates(relations[0], relations, self.state, self.knowledge, [unit])
        steps = [self._step(candidate, relations[0]) for candidate in found]
        yield from sorted(steps, key=lambda step: -step.probability)[:1]

    def _work(self, recipe: Recipe, unit: Id, target: Id | None) -> Step:
        command = recipe.command(unit, target, self.state.position(unit))
        if unit in self.doing and self.doing[unit].command == command:
            return self.doing[unit]
        return self._step(Candidate(command, recipe.event, recipe.effect), recipe.effect)

    def _step(self, candidate: Candidate, purpose: Relation) -> Step:
        events = self.knowledge.by_command[candidate.command[0]]
        at = Outlook(self.knowledge, self.state, candidate.command).unopposed()
        step = step_for(candidate, purpose, events, at)
        return replace(step, reason="it keeps the unit of use against a rival that is playing too")
