"""Goals that ask for the end of many enemies: the easy kills come first."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from drillmaster.kb.relations import Id, Relation, subject
from drillmaster.kb.state import State
from drillmaster.priors.rts.drafts import LIKELY
from drillmaster.priors.rts.planning.agenda import LAST_RESORT, Advance, Partial, Scope, either
from drillmaster.priors.rts.planning.assaults import Assault
from drillmaster.priors.rts.planning.context import Context
from drillmaster.priors.rts.planning.options import plainly
from drillmaster.priors.rts.situation import is_true
from drillmaster.priors.rts.vocabulary import death_of

FEW = 5  # enemies; with no more, all ways to the next kill are compared
MAX_TRIED = 4  # of the nearest enemies
MAX_HUNTERS = 100  # of ours, from which the nearest are sought


def quarry(relation: Relation, state: State) -> list[Id]:
    """The enemies whose count the relation bounds, if they are many."""
    term = subject(relation)
    is_hunt = (
        relation[0] in ("=", "<", "<=") and term[0] == "count" and term[2] in state.schema.rivals
    )
    enemies = state.ready(term[2], term[1]) if is_hunt else []
    is_short = bool(enemies) and is_true(("<", *relation[1:]), state)  # kills do not help then
    return enemies if len(enemies) > FEW and not is_short else []


def kills(context: Context, relation: Relation, state: State) -> list[Relation]:
    """The deaths of the quarry that is nearest to any unit of ours that walks, but for a troop's."""
    if not (enemies := quarry(relation, state)):
        return []
    ours = [u for u in state.ready(state.schema.player) if state.by_role(u, "speed")]
    places = [at for unit in ours[-MAX_HUNTERS:] if (at := state.position(unit))]

    def distance(enemy: Id) -> float:
        there = state.position(enemy) or (math.inf, 0)
        return min((math.dist(at, there) for at in places), default=0)

    nearest = sorted(enemies, key=distance)[:MAX_TRIED]
    deaths = [death_of(enemy, state.schema) for enemy in nearest]
    return [death for death in deaths if not Assault.against(context, death, state)]


def offered(deaths: list[Relation], scope: Scope, node: Partial) -> Iterator[Partial]:
    """If no kill is easy, the nearest is planned for, but not its guards' in turn."""
    easy = [] if node.context.selector else [partial(_easy_kill, death) for death in deaths]
    hard = [Advance(death, (death,), replace(scope, resolvers=1)) for death in deaths]
    return either([*easy, partial(either, hard, handicap=LAST_RESORT)], node)


def _easy_kill(death: Relation, node: Partial) -> Iterator[Partial]:
    draft = plainly(node.context, (death,), node.draft)
    if draft and draft.steps[-1].probability >= LIKELY:
        yield node.then(draft=draft)
