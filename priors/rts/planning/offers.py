"""Offers for one open relation: above all, the commands that have a matching effect."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from drillmaster.kb.relations import Id, Relation, subject
from drillmaster.kb.state import State
from drillmaster.planner.plan import Relations
from drillmaster.priors.rts.drafts import Candidate, Option
from drillmaster.priors.rts.planning import compounds, hunts, resolvers
from drillmaster.priors.rts.planning.agenda import LAST_RESORT, OTHER_WAY, Advance, Meet, Partial
from drillmaster.priors.rts.planning.assaults import Assault
from drillmaster.priors.rts.planning.candidates import candidates
from drillmaster.priors.rts.planning.context import OutOfTime
from drillmaster.priors.rts.planning.goals import DUAL, FRAME, awaited
from drillmaster.priors.rts.planning.options import Weighing
from drillmaster.priors.rts.planning.reasons import explained
from drillmaster.priors.rts.planning.reductions import reductions
from drillmaster.priors.rts.situation import is_true

MAX_DEPTH = 24
MAX_WAIT = 1_000_000  # frames


def offered(item: Advance, node: Partial) -> Iterator[Partial]:
    relation, above, context, draft = item.relation, item.scope.above, node.context, node.draft
    if relation in above or len(above) > MAX_DEPTH:
        return
    if is_true(relation, draft.state):
        yield node
    elif relation[0] in DUAL:
        yield from compounds.offered(item, node)
    elif frame := awaited(relation, draft.state):
        if frame - context.origin.frame > MAX_WAIT:
            raise OutOfTime
        yield node.then(draft=compounds.waited(draft, frame, context.origin.frame))
    elif context.scheduler.is_beyond(relation):
        raise OutOfTime
    elif exact := context.scheduler.exactly(relation, draft, context.origin):
        yield node.then(draft=exact)
    else:
        yield from _deeds(replace(item, scope=replace(item.scope, above=(*above, relation))), node)


def _deeds(item: Advance, node: Partial) -> Iterator[Partial]:
    """From here on, the item's own relation is the last of those above."""
    relation, context, state = item.relation, node.context, node.draft.state
    if deaths := hunts.kills(context, relation, state):
        yield from hunts.offered(deaths, item.scope, node)
        return
    # If more is wanted than this one kill, a duel that wakes a whole troop is of no use.
    is_means = len(item.scope.above) > 1 and not context.selector
    assault = is_means and Assault.against(context, relation, state)
    if assault and (draft := assault.planned(node.draft)):
        yield node.then(draft=draft)
    elif found := candidates(relation, item.others, state, context.knowledge):
        yield from _commands(item, found, node)
        yield node.then(partial(_restated_instead, item), handicap=LAST_RESORT)
    elif ways := list(reductions(relation, state)):
        yield from _restated(item, ways, node)
    elif _is_too_late(relation, state):
        context.ledger.lost.append(relation)
    elif not item.scope.is_case:
        context.ledger.missing.append(relation)


def _commands(
    item: Advance, found: list[Candidate], node: Partial, may_open: bool = True
) -> Iterator[Partial]:
    """A precondition that does not hold goes onto the agenda, before the commands that have it."""
    weighing = Weighing(node.context, item.relation, node.draft, may_open)
    if options := weighing.options(found):
        best = explained(options, node.context.knowledge, item.scope.why)
        yield node.then(draft=best)
        # Their turn comes after the best one's, which may be dearer and still be the plainer.
        yield node.then(partial(_runners_up, options), draft=best)
        yield from resolvers.offered(item, options, node)
    for needs, blocked in weighing.blocked.items():
        yield node.then(Meet(needs, item.scope), partial(_commands, item, blocked, may_open=False))


def _runners_up(options: list[Option], node: Partial) -> Iterator[Partial]:
    """The best command of each other actor. A selector's choice stands."""
    best: dict[Id, Option] = {}
    for option in options if not node.context.selector else ():
        best.setdefault(option.situation.actor, option)
    for option in list(best.values())[1:]:
        if option.draft.steps[-1].probability:
            ranked = [option, *(other for other in options if other is not option)]
            why = "the later steps go better for it"
            yield node.then(draft=explained(ranked, node.context.knowledge, why))


def _restated_instead(item: Advance, node: Partial) -> Iterator[Partial]:
    return _restated(item, list(reductions(item.relation, node.draft.state)), node)


def _restated(item: Advance, ways: Sequence[Relations], node: Partial) -> Iterator[Partial]:
    if ways:
        yield node.then(Meet(ways[0], item.scope))
    if ways[1:]:
        yield node.then(partial(_restated_otherwise, item, ways), handicap=OTHER_WAY)


def _restated_otherwise(
    item: Advance, ways: Sequence[Relations], node: Partial
) -> Iterator[Partial]:
    """A troop is attacked as one, whichever of its members is named."""
    context, state = node.context, node.draft.state
    if context.selector or not Assault.against(context, ways[0][0], state):
        yield from _restated(item, ways[1:], node)


def _is_too_late(relation: Relation, state: State) -> bool:
    """Whether it lacks a command only because a unit that it names, or all of ours, are gone.

    So it is with a time that has passed.
    """
    if subject(relation) == FRAME:
        return relation[0] in ("<", "<=", "=")
    named = [word for word in subject(relation)[1:] if word in state.entities]
    ours = [e for e in state.entities if state.by_role(e, "owner") == state.schema.player]
    return not all(map(state.exists, named)) or (bool(ours) and not any(map(state.exists, ours)))
