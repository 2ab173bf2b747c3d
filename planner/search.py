"""Means-ends search: each open relation gets the best command for it, and whatever blocks that
command becomes an open relation in turn. The result is a sequence; planner.links loosens it.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from kb.events import Knowledge
from kb.relations import Command, Relation, alternatives, subject
from kb.situation import Situation, is_true
from kb.state import State
from planner.candidates import Candidate, candidates
from planner.plan import Draft, Rejection
from planner.reductions import reductions
from planner.selectors import Selector
from planner.steps import ground, is_fact, novelties_of, projected, reason_for, step_for

MAX_DEPTH = 12
MAX_REJECTIONS = 6
LIKELY = 0.9  # a plan this good needs no second look
ESTIMATE_TRUST = 0.7  # the chance that a step breaks what its estimated side effects would break

Relations = tuple[Relation, ...]


class OutOfTime(Exception):
    pass


@dataclass(frozen=True)
class Option:
    """A draft that ends with the candidate."""

    draft: Draft
    rank: float
    candidate: Candidate
    situation: Situation


@dataclass
class Search:
    knowledge: Knowledge
    selector: Selector
    max_steps: int
    deadline: float
    has_failed: Callable[[Command, State], bool]
    kept: Relations = ()  # goal relations that hold, and that nothing could bring back
    missing: list[Relation] = field(default_factory=list)

    def goal(self, relations: Relations, state: State) -> Draft | None:
        self.kept = tuple(r for r in relations if is_true(r, state) and not self._restorable(r))
        wanted = tuple(relation for relation in relations if relation not in self.kept)
        best = self.all_of(wanted, Draft(state), ())
        if len(wanted) > 1 and (
            best is None or (len(best.steps) > 1 and best.probability < LIKELY)
        ):
            best = best_of([best, self.all_of(wanted[::-1], Draft(state), ())])
        return best

    def all_of(self, relations: Relations, start: Draft, above: Relations) -> Draft | None:
        """Makes all the relations true. One that a later step undoes is put off until the end."""
        for _ in range(min(len(relations), 3) or 1):
            draft = self._in_turn(relations, start, above)
            if draft is None:
                return None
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
        return draft

    def advance(
        self, relation: Relation, others: Relations, draft: Draft, above: Relations
    ) -> Draft | None:
        """The best way to bring one relation nearer."""
        if time.monotonic() > self.deadline:
            raise OutOfTime
        if relation in above or len(above) > MAX_DEPTH:
            return None
        above = (*above, relation)
        found = candidates(relation, others, draft.state, self.knowledge)
        options = [o for c in found if (o := self._option(c, relation, draft, above))]
        if options:
            return self._chosen(sorted(options, key=lambda option: -option.rank))
        restated = list(reductions(relation, draft.state))
        if not found and not restated:
            self.missing.append(relation)
        return best_of([self.all_of(way, draft, above) for way in restated])

    def _option(
        self, candidate: Candidate, purpose: Relation, start: Draft, above: Relations
    ) -> Option | None:
        at = Situation(start.state, candidate.command)
        facts = [ground(p, at) for p in candidate.event.preconditions if is_fact(p, at)]
        blocked = not all(is_true(fact, start.state) for fact in facts)
        # A precondition that nothing can bring about stays open, and lowers the probability.
        needs = tuple(r for f in facts for r in next(alternatives(f)) if self._restorable(r))
        draft = self.all_of(needs, start, above) if blocked else start
        if draft is None or len(draft.steps) >= self.max_steps:
            return None
        if self.has_failed(candidate.command, draft.state):
            return None
        at = at if draft is start else Situation(draft.state, candidate.command)
        events = self.knowledge.by_command[candidate.command[0]]
        step = step_for(candidate, purpose, events, at)
        after = projected(draft.state, step)
        for relation in self.kept:
            if not is_true(relation, after):
                certain = subject(relation) in map(subject, step.effects)
                step = replace(
                    step, probability=0 if certain else step.probability * (1 - ESTIMATE_TRUST)
                )
        draft = draft.then(step, after)
        rank = self.selector(candidate, events, at) if self.selector else draft.merit
        return Option(draft, rank, candidate, at)

    def _chosen(self, options: list[Option]) -> Draft:
        best, *others = options
        events = self.knowledge.by_command[best.candidate.command[0]]
        step = replace(
            best.draft.steps[-1],
            reason=reason_for(best.candidate, events, best.situation),
            novelties=novelties_of(best.candidate, events, best.situation),
            rejected=tuple(self._rejections(others[:MAX_REJECTIONS])),
        )
        return best.draft.with_last(step)

    def _rejections(self, options: list[Option]) -> Iterator[Rejection]:
        for option in options:
            command = option.candidate.command
            why = reason_for(
                option.candidate, self.knowledge.by_command[command[0]], option.situation
            )
            yield Rejection(command, option.draft.steps[-1].probability, why)

    def _restorable(self, relation: Relation) -> bool:
        """Whether some effect could make the relation true, were it false."""
        wrong_way = {"<": "increase", "<=": "increase", ">": "decrease", ">=": "decrease"}
        term = subject(relation)
        flag = relation == term or relation == ("not", term)
        return any(
            subject(effect)[0] == term[0]
            and effect[0] != wrong_way.get(relation[0])
            and not (flag and (effect[0] == "not") != (relation[0] == "not"))
            for event in self.knowledge.events
            if event.success
            for effect in event.effects
        )


def best_of(drafts: list[Draft | None]) -> Draft | None:
    return max(filter(None, drafts), key=lambda draft: draft.merit, default=None)


def _nearer(relation: Relation, before: State, after: State) -> bool:
    if is_true(relation, after):
        return True
    if len(relation) != 3 or relation[0] == "in":
        return False
    gap = ("-", *relation[1:])
    old, new = Situation(before).value(gap), Situation(after).value(gap)
    return old is not None and new is not None and abs(new) < abs(old)
