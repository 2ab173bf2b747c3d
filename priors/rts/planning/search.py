"""Means-ends search: each open relation gets the best command for it, and whatever blocks that
command becomes an open relation in turn. The result is a sequence; planner.links loosens it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import (
    Command,
    Id,
    Relation,
    alternatives,
    atoms,
    is_negation,
    subject,
)
from drillmaster.kb.state import State
from drillmaster.planner.plan import Relations
from drillmaster.priors.rts.battlefield import hostiles_in
from drillmaster.priors.rts.chance import obstacles
from drillmaster.priors.rts.drafts import LIKELY, SURE, Candidate, Draft, Option, best_of
from drillmaster.priors.rts.fights.model import model_of
from drillmaster.priors.rts.outlook import Outlook
from drillmaster.priors.rts.planning import compounds, hunts
from drillmaster.priors.rts.planning.assaults import Assault
from drillmaster.priors.rts.planning.candidates import by_promise, candidates
from drillmaster.priors.rts.planning.goals import DUAL, FRAME, awaited, conjuncts, leaves, named_in
from drillmaster.priors.rts.planning.production.schedule import Scheduler
from drillmaster.priors.rts.planning.protection import Protection, is_vital
from drillmaster.priors.rts.planning.reasons import explained
from drillmaster.priors.rts.planning.reductions import reductions
from drillmaster.priors.rts.planning.resolvers import ThreatResolvers
from drillmaster.priors.rts.planning.selectors import Selector
from drillmaster.priors.rts.planning.shelters import Shelters
from drillmaster.priors.rts.planning.steps import ground, is_fact, step_for
from drillmaster.priors.rts.situation import AIM, Situation, is_true
from drillmaster.priors.rts.tactics import is_for_parties

MAX_DEPTH = 24
MAX_WAIT = 1_000_000  # frames
LONGEST = 2000  # steps
# Effort is counted in commands weighed, not in seconds, so that a plan is the same on any machine.
MAX_EFFORT = 20_000
CROWD = 30  # entities; on a map with more, weighing a command counts for so many times more
RESOLVER_EFFORT = 1500  # past this, a likely failure is no longer planned against
EVIDENCE_TO_PLAN_AGAINST = 5
PLAINNESS = 0.03  # of its probability, that a command must gain for each degree of indirectness


class OutOfTime(Exception):
    pass


@dataclass
class Search:
    knowledge: Knowledge
    scheduler: Scheduler
    selector: Selector
    origin: State  # that the plan starts from
    max_steps: int
    has_failed: Callable[[Command, State], bool]
    enough: float  # the odds with which to attack a troop
    may_produce: bool = False  # units that the goal does not ask for
    protection: Protection = field(init=False)
    named: frozenset[Id] = frozenset()  # the entities that the goal speaks of
    missing: list[Relation] = field(default_factory=list)
    lost: list[Relation] = field(default_factory=list)  # with the entities that they speak of
    effort: float = 0
    resolving: float = RESOLVER_EFFORT
    horizon: float = math.inf  # the effort after which enemies are left for a later plan

    def __post_init__(self) -> None:
        self.protection = Protection(self.knowledge)

    def goal(self, relations: Relations, start: Draft) -> Draft | None:
        """What holds and cannot be restored is protected; a life is too, if that leaves a way."""
        state, now = start.state, Situation(start.state)
        parts = {relation: conjuncts(relation, state) for relation in relations}
        holding = [part for each in parts.values() for part in each if now.value(part)]
        self.named = named_in((part for each in parts.values() for part in each), state)
        lasting = tuple(r for r in holding if not self._restorable(r))
        wary = tuple(r for r in holding if r in lasting or is_vital(r, state))
        best = None
        for kept in dict.fromkeys((wary, lasting)):
            self.protection = Protection(self.knowledge, kept)
            wanted = tuple(r for r in relations if not (parts[r] and {*parts[r]} <= {*kept}))
            plan, shelters = partial(self._wanted, wanted), Shelters(self, start, relations)
            best = best_of([best, plan(start) if self.selector else shelters.planned(plan)])
            if best and _is_likely(best):
                break
        return best

    def _wanted(self, wanted: Relations, start: Draft) -> Draft | None:
        best = None
        for self.may_produce, order in ((False, wanted), (False, wanted[::-1]), (True, wanted)):
            if order is not wanted and (best is None or len(best.steps) < 2 or len(order) < 2):
                continue
            if self.may_produce and (
                self.max_steps == 1 or not self.scheduler.has_makers(start.state)
            ):
                break
            self.effort = 0 if self.may_produce else self.effort
            best = best_of([best, self.all_of(order, start, ())])
            if best and _is_likely(best):
                break
        return best

    def all_of(self, relations: Relations, start: Draft, above: Relations) -> Draft | None:
        """Makes all the relations true. One that a later step undoes is put off until the end."""
        produced = tuple(r for r in relations if self.scheduler.takes(r))
        if not all(is_true(relation, start.state) for relation in produced):
            start = self.scheduler.extended(produced, start) or start
        for _ in range(min(len(relations), 3) or 1):
            draft = self._in_turn(relations, start, above)
            if draft is None or draft.is_opening:
                return draft
            undone = tuple(r for r in relations if not is_true(r, draft.state))
            if not undone:
                return draft
            relations = (*(r for r in relations if r not in undone), *undone)
        draft = draft and self._in_turn(relations, draft, above)
        return draft if draft and all(is_true(r, draft.state) for r in relations) else None

    def _in_turn(self, relations: Relations, draft: Draft, above: Relations) -> Draft | None:
        for relation in relations:
            while not is_true(relation, draft.state):
                longer = self.advance(relation, relations, draft, above)
                if longer is None or not _nearer(relation, draft.state, longer.state):
                    return None
                draft = longer
                # Many kills ahead, a plan would cost much to make and would not last.
                if not above and self.effort > self.horizon and hunts.quarry(relation, draft.state):
                    return replace(draft, is_opening=True)
        return draft

    def advance(
        self, relation: Relation, others: Relations, draft: Draft, above: Relations
    ) -> Draft | None:
        """The best way to bring one relation nearer."""
        if relation in above or len(above) > MAX_DEPTH:
            return None
        if relation[0] in DUAL:
            return compounds.met(self, relation, others, draft, above)
        if frame := awaited(relation, draft.state):
            if frame - self.origin.frame > MAX_WAIT:
                raise OutOfTime
            return compounds.waited(draft, frame, self.origin.frame)
        if self.scheduler.is_beyond(relation):
            raise OutOfTime
        if exact := self.scheduler.exactly(relation, draft, self.origin):
            return exact
        above = (*above, relation)
        enemies = hunts.quarry(relation, draft.state)
        if enemies and (deaths := hunts.kills(self, enemies, draft.state)):
            return self._hunted(deaths, draft, above)
        # If more is wanted than this one kill, a duel that wakes a whole troop is of no use.
        assault = (
            len(above) > 1 and not self.selector and Assault.against(self, relation, draft.state)
        )
        if assault and (longer := assault.planned(draft)):
            return longer
        found = candidates(relation, others, draft.state, self.knowledge)
        is_fresh = self.effort < self.resolving
        if options := self._options(found, relation, draft, above):
            doubtful = options[0].draft.steps[-1].probability < LIKELY and self._well_known(
                options[0]
            )
            room = len(draft.steps) + 1 < self.max_steps and is_fresh
            if doubtful and room and not self.selector:
                return ThreatResolvers(self, relation, others, draft, above).best(options)
            return options[0].draft
        restated = list(reductions(relation, draft.state))
        if not found and not restated:
            (self.lost if _is_too_late(relation, draft.state) else self.missing).append(relation)
        drafts: list[Draft | None] = []
        for way in restated:
            drafts.append(longer := self.all_of(way, draft, above))
            if longer and (
                longer.probability >= LIKELY * draft.probability or longer.ends_in_assault
            ):
                break
        return best_of(drafts)

    def _hunted(self, deaths: list[Relation], draft: Draft, above: Relations) -> Draft | None:
        """If no kill is easy, the nearest is planned for, but not its guards' in turn."""
        if not self.selector and (easy := hunts.easy_kill(self, deaths, draft)):
            return easy
        for death in deaths:
            self.resolving = self.effort + 1
            longer, self.resolving = self.advance(death, (death,), draft, above), RESOLVER_EFFORT
            if longer:
                return longer
        return None

    def plainly(self, relations: Relations, draft: Draft, why: str = "") -> Draft | None:
        """One step for the first of the relations that is open, with no threat resolvers."""
        relation = next((r for r in relations if not is_true(r, draft.state)), None)
        if relation is None:
            return draft
        found = candidates(relation, relations, draft.state, self.knowledge)
        options = self._options(found, relation, draft, (relation,))
        if not options:
            return None
        step = options[0].draft.steps[-1]
        return options[0].draft.with_last(
            replace(step, reason=f"{why}; {step.reason}") if why else step
        )

    @property
    def crowding(self) -> float:
        return max(1, len(self.origin.entities) / CROWD)

    def spend(self) -> None:
        self.effort += self.crowding
        if self.effort > MAX_EFFORT:
            raise OutOfTime

    def _options(
        self, found: list[Candidate], purpose: Relation, draft: Draft, above: Relations
    ) -> list[Option]:
        """The best first, with its reasons."""
        found = [c for c in found if not is_for_parties(draft.state.schema, c.command)]
        options: list[Option] = []
        is_crowded = self.crowding > 1 and not self.selector
        model = model_of(self.knowledge)
        groups = by_promise(found, purpose, draft.state, model) if is_crowded else [found]
        for group in groups:
            options += [o for c in group if (o := self._option(c, purpose, draft, above))]
            if any(option.draft.steps[-1].probability >= SURE for option in options):
                break
        options.sort(key=lambda option: -option.rank)
        return [explained(options, self.knowledge), *options[1:]] if options else []

    def _option(
        self, candidate: Candidate, purpose: Relation, start: Draft, above: Relations
    ) -> Option | None:
        self.spend()
        at = Outlook(self.knowledge, start.state, candidate.command)
        facts = [ground(p, at) for p in candidate.event.preconditions if is_fact(p, at)]
        draft: Draft | None = start
        if not all(at.value(fact) for fact in facts):
            # A precondition that nothing can bring about stays open, and lowers the probability.
            needs = tuple(
                r for fact in facts for r in next(alternatives(fact)) if self._restorable(r)
            )
            draft = self.all_of(needs, start, above)
        if draft is None or len(draft.steps) >= min(self.max_steps, LONGEST):
            return None
        at = at if draft is start else Outlook(self.knowledge, draft.state, candidate.command)
        events = self.knowledge.by_command[candidate.command[0]]
        step = step_for(candidate, purpose, events, at)
        if self.has_failed(candidate.command, draft.state):
            step = replace(step, probability=0)
        draft = self.protection.then(draft, step)
        step = draft.steps[-1]
        rank = draft.merit * (1 - PLAINNESS * _indirectness(candidate, at))
        if self.selector:
            rank = self.selector(candidate, events, at) if step.probability else -1
        return Option(draft, rank, candidate, at)

    def _well_known(self, option: Option) -> bool:
        """A fail event that was seen only once or twice may well have the wrong cause."""
        events = self.knowledge.by_command[option.candidate.command[0]]
        failures = obstacles(events, option.candidate.effect)
        return sum(len(event.evidence) for event in failures) >= EVIDENCE_TO_PLAN_AGAINST

    def _restorable(self, relation: Relation) -> bool:
        """Whether some effect could make the relation true, were it false."""
        if relation[0] in DUAL:
            return any(map(self._restorable, leaves(relation)))
        wrong_way = {"<": "increase", "<=": "increase", ">": "decrease", ">=": "decrease"}
        term = subject(relation)
        flag = relation in (term, ("not", term))
        return any(
            subject(effect)[0] == term[0]
            and effect[0] != wrong_way.get(relation[0])
            and not (flag and is_negation(effect) != is_negation(relation))
            for event in self.knowledge.events
            if event.success
            for effect in event.effects
        )


def _indirectness(candidate: Candidate, at: Outlook) -> int:
    """A person would kill by naming the target, or else by a command that fights; and just walk."""
    fights = at.model.conduct(candidate.command[0]) != "walks"
    if subject(candidate.effect)[0] in at.schema.position:
        return fights
    return (AIM in atoms(candidate.effect)) * (2 - fights) + at.signature.tactic


def _is_likely(draft: Draft) -> bool:
    if draft.safety is not None:
        return draft.safety >= LIKELY and draft.probability >= LIKELY ** len(draft.steps)
    return min((step.probability for step in draft.steps), default=1) >= LIKELY


def _is_too_late(relation: Relation, state: State) -> bool:
    """Whether it lacks a command only because a unit that it names, or all of ours, are gone.

    So it is with a time that has passed.
    """
    if subject(relation) == FRAME:
        return relation[0] in ("<", "<=", "=")
    named = [word for word in subject(relation)[1:] if word in state.entities]
    ours = [
        entity for entity in state.entities if state.by_role(entity, "owner") == state.schema.player
    ]
    return not all(map(state.exists, named)) or (bool(ours) and not any(map(state.exists, ours)))


def _nearer(relation: Relation, before: State, after: State) -> bool:
    if is_true(relation, after) or len(hostiles_in(after)) < len(hostiles_in(before)):
        return True
    if len(relation) != 3 or relation[0] in ("in", *DUAL):
        return False
    gap = ("-", *relation[1:])
    old, new = Situation(before).value(gap), Situation(after).value(gap)
    return old is not None and new is not None and abs(new) < abs(old)
