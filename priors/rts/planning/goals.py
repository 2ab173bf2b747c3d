"""A goal as conjunctions to search for, and as the simple relations by which a plan meets it."""

from collections.abc import Iterable, Iterator
from itertools import islice

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Expr, Id, Relation, alternatives, is_negation, subject
from drillmaster.kb.state import State
from drillmaster.planner.plan import Relations
from drillmaster.priors.rts.quantifiers import QUANTIFIERS, instances
from drillmaster.priors.rts.situation import Situation

MAX_WAYS = 64  # with more, each `or` is decided in its turn
DUAL = {"and": "or", "or": "and", "exists": "forall", "forall": "exists"}
FRAME = ("frame",)


def ways(goal: Relation) -> list[Relations]:
    """Conjunctions, any of which meets the goal."""
    goal = normal(goal)
    found = list(islice(alternatives(goal), MAX_WAYS + 1))
    return found if len(found) <= MAX_WAYS else [conjuncts(goal)]


def normal(relation: Relation, negated: bool = False) -> Relation:
    """The relation without `imply`, and with `not` only before simple relations."""
    head, *parts = relation
    if head == "not":
        return normal(parts[0], not negated)
    if head == "imply":
        return normal(("or", ("not", parts[0]), parts[1]), negated)
    if head not in DUAL:
        return next(alternatives(relation, negated))[0]
    head = DUAL[head] if negated else head
    if head in QUANTIFIERS:
        return (head, parts[0], normal(parts[1], negated))
    return (head, *(normal(part, negated) for part in parts))


def conjuncts(relation: Relation, state: State | None = None) -> Relations:
    """With a state, those of a `forall` too."""
    if relation[0] == "and" or (relation[0] == "forall" and state):
        parts = relation[1:] if relation[0] == "and" or not state else instances(relation, state)
        return tuple(each for part in parts for each in conjuncts(part, state))
    return (relation,)


def leaves(relation: Relation) -> Iterator[Relation]:
    if relation[0] not in DUAL:
        yield relation
    for part in relation[1 + (relation[0] in QUANTIFIERS) :] if relation[0] in DUAL else ():
        yield from leaves(part)


def named_in(relations: Iterable[Relation], state: State) -> frozenset[Id]:
    """The entities that they speak of."""
    terms: Iterator[Expr] = (subject(leaf) for r in relations for leaf in leaves(r))
    return frozenset(word for term in terms for word in term[1:] if word in state.entities)


def resolved(relations: Iterable[Relation], now: Situation) -> Iterator[Relation]:
    """The relations, with each `or` and `exists` replaced by a case of it that is true."""
    for relation in (part for each in relations for part in conjuncts(each, now.state)):
        if relation[0] not in DUAL:
            yield relation
            continue
        cases = relation[1:] if relation[0] == "or" else instances(relation, now.state)
        yield from resolved(islice(filter(now.value, cases), 1), now)


def is_restorable(relation: Relation, knowledge: Knowledge) -> bool:
    """Whether some effect could make the relation true, were it false."""
    if relation[0] in DUAL:
        return any(is_restorable(leaf, knowledge) for leaf in leaves(relation))
    wrong_way = {"<": "increase", "<=": "increase", ">": "decrease", ">=": "decrease"}
    term = subject(relation)
    flag = relation in (term, ("not", term))
    return any(
        subject(effect)[0] == term[0]
        and effect[0] != wrong_way.get(relation[0])
        and not (flag and is_negation(effect) != is_negation(relation))
        for event in knowledge.events
        if event.success
        for effect in event.effects
    )


def awaited(relation: Relation, state: State) -> int | None:
    """The frame at which time alone makes the relation true, if that is still to come."""
    if relation[0] not in ("=", ">=", ">") or relation[1] != FRAME:
        return None
    bound = relation[2]
    if not isinstance(bound, int | float):
        return None
    frame = int(bound) + (relation[0] == ">" or bound % 1 > 0)
    return frame if frame > state.frame and (relation[0] != "=" or frame == bound) else None
