"""Weighs the commands that may serve an open relation."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from drillmaster.kb.relations import Relation, alternatives, atoms, subject
from drillmaster.planner.plan import Relations
from drillmaster.priors.rts.drafts import SURE, Candidate, Draft, Option
from drillmaster.priors.rts.fights.model import model_of
from drillmaster.priors.rts.names import AIM
from drillmaster.priors.rts.outlook import Outlook
from drillmaster.priors.rts.planning.candidates import by_promise, candidates
from drillmaster.priors.rts.planning.context import Context
from drillmaster.priors.rts.planning.goals import is_restorable
from drillmaster.priors.rts.planning.reasons import explained
from drillmaster.priors.rts.planning.steps import ground, is_fact, step_for
from drillmaster.priors.rts.situation import is_true
from drillmaster.priors.rts.tactics import is_for_parties

LONGEST = 2000  # steps
PLAINNESS = 0.03  # of its probability, that a command must gain for each degree of indirectness


@dataclass
class Weighing:
    """With `may_open`, it sets aside the commands whose preconditions could first be made true."""

    context: Context
    purpose: Relation
    start: Draft
    may_open: bool = False
    blocked: dict[Relations, list[Candidate]] = field(default_factory=lambda: defaultdict(list))

    def options(self, found: list[Candidate]) -> list[Option]:
        """The best first."""
        context, state = self.context, self.start.state
        if len(self.start.steps) >= min(context.max_steps, LONGEST):
            return []
        groups = [[c for c in found if not is_for_parties(state.schema, c.command)]]
        if context.crowding > 1 and not context.selector:
            groups = by_promise(groups[0], self.purpose, state, model_of(context.knowledge))
        options: list[Option] = []
        for group in groups:
            options += filter(None, map(self._option, group))
            if any(option.draft.steps[-1].probability >= SURE for option in options):
                break
        return sorted(options, key=lambda option: -option.rank)

    def _option(self, candidate: Candidate) -> Option | None:
        context, state = self.context, self.start.state
        context.spend()
        at = Outlook(context.knowledge, state, candidate.command)
        if self.may_open and (needs := self._needs(candidate, at)):
            self.blocked[needs].append(candidate)
            return None
        events = context.knowledge.by_command[candidate.command[0]]
        step = step_for(candidate, self.purpose, events, at)
        if context.has_failed(candidate.command, state):
            step = replace(step, probability=0)
        draft = context.protection.then(self.start, step)
        rank = draft.merit * (1 - PLAINNESS * _indirectness(candidate, at))
        if context.selector:
            rank = context.selector(candidate, events, at) if draft.steps[-1].probability else -1
        return Option(draft, rank, candidate, at)

    def _needs(self, candidate: Candidate, at: Outlook) -> Relations:
        """None if all hold. One that nothing brings about is left, and lowers the probability."""
        facts = [ground(p, at) for p in candidate.event.preconditions if is_fact(p, at)]
        if all(map(at.value, facts)):
            return ()
        parts = (part for fact in facts for part in next(alternatives(fact)))
        needs = tuple(part for part in parts if is_restorable(part, self.context.knowledge))
        return () if all(map(at.value, needs)) else needs


def plainly(context: Context, relations: Relations, draft: Draft) -> Draft | None:
    """With the best single command for the first of the relations that is open."""
    relation = next((r for r in relations if not is_true(r, draft.state)), None)
    if relation is None:
        return draft
    found = candidates(relation, relations, draft.state, context.knowledge)
    options = Weighing(context, relation, draft).options(found)
    return explained(options, context.knowledge) if options else None


def _indirectness(candidate: Candidate, at: Outlook) -> int:
    """A person would kill by naming the target, or else by a command that fights; and just walk."""
    fights = at.model.conduct(candidate.command[0]) != "walks"
    if subject(candidate.effect)[0] in at.schema.position:
        return fights
    return (AIM in atoms(candidate.effect)) * (2 - fights) + at.signature.tactic
