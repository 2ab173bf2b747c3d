"""How likely a command is to need each feature, before anything is known. It only orders trials."""

from collections.abc import Sequence, Set

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import AHEAD
from drillmaster.kb.operators import Operator
from drillmaster.learner.features import FACT, Feature
from drillmaster.learner.hulls import Weights
from drillmaster.learner.scope import Scope, variables
from drillmaster.learner.timeline import Timeline, keys

# The odds that the simplest feature of a kind is bounded from above, and from below.
FLAG, NUMBER, NAME = (0.15, 0.4), (0.2, 0.35), (0.3, 0.3)
STOCK = (0.02, 0.4)
ONLY_FACTS = (0.05, 0.6)  # for a flag, in a game that has nothing else
ARGUMENT = (1.2, 1.2)  # for the type of an argument, or the name that it is
IDENTITY = (0.6, 0.05)  # two arguments are seldom the same
WITNESS = (0.05, 1.2)  # some entity or reference ties two arguments together
NEIGHBOUR = (0.02, 1.2)  # one argument's number is the next after another's
SPENT = (0.0, 4.0)  # what the command ends
SHARED = (0.02, 3.0)  # a fact or flag that another command needs, until this one has worked
UNUSED = (0.02, 1.2)  # what is gained and nothing needs, or nearness to a type that nothing changes
NEEDS = 1.5  # the odds of all else, in a game with attributes, which has features without number
RAREST = 0.03  # share of the rows, below which a fact counts as no rarer


def weights_of(
    features: list[Feature], sample: Scope, operators: Sequence[Operator], shared: Set[t.Term]
) -> Weights:
    """`shared` are the fluents in other commands' needs, of parameters with the same names."""
    inert = _inert(sample.timeline)
    is_new = bool(sample.timeline.schema.attributes) and not operators
    shapes = {_shape(term) for term in shared}
    won = _raised(sample.timeline) - {getattr(term, "symbol", "") for term in shared}
    ended = {e for operator in operators for e in operator.effects}
    shares = (sample.values([f.term for f in features]) == 1).sum(axis=1) / max(1, sample.size)

    def odds(feature: Feature, share: float) -> tuple[float, float]:
        term, simplicity = feature.term, np.exp(min(0, FACT - feature.cost))
        if is_identity(term):
            return IDENTITY
        if isinstance(term, t.Fluent) and t.Assign(term, t.ZERO) in ended:
            return SPENT
        if term in shared and feature.kind == "flag" and not operators:
            return SHARED
        if isinstance(term, t.Exists) and term.type in inert and not operators:
            return UNUSED
        if isinstance(term, t.Exists) and len(variables(term)) > 2:
            return WITNESS
        if isinstance(term, t.Compare) and isinstance(term.left, t.Arithmetic) and not operators:
            return NEIGHBOUR
        if is_new and feature.kind == "flag" and (_shape(term) in shapes or _is_won(feature, won)):
            return UNUSED
        if _is_pointing(term) and not operators:
            return WITNESS
        if feature.kind == "name" and feature.cost < FACT:
            return ARGUMENT
        if getattr(term, "symbol", "") in sample.timeline.schema.stocks:
            return STOCK if operators or term in shared else UNUSED
        upper, lower = {"flag": FLAG, "number": NUMBER}.get(feature.kind, NAME)
        if feature.kind == "flag" and not sample.timeline.schema.attributes:
            upper, lower = ONLY_FACTS
            lower *= (1 - np.log(max(share, RAREST))) / 2  # a rare fact ties its arguments
        return simplicity * upper, simplicity * lower

    upper, lower = np.array(list(map(odds, features, shares))).reshape(-1, 2).T
    if sample.timeline.schema.attributes:
        others = np.maximum(upper, lower) < min(ARGUMENT)
        scale = np.where(others, min(1, NEEDS / (lower[others].sum() + 1e-9)), 1)
        upper, lower = scale * upper, scale * lower
    kinds = np.array([feature.kind for feature in features], str)
    return Weights(upper, lower, kinds == "flag", np.isin(kinds, ("name", "entity")))


def _shape(term: t.Term) -> t.Node:
    return t.replaced(term, dict.fromkeys(variables(term), t.Var("?any")))


def _raised(timeline: Timeline) -> set[str]:
    """The symbols that a step has set to 1."""
    changes = timeline.changes.take(timeline.in_step)
    symbols = timeline.grounds.symbol[changes.grounds[changes.values == 1]]
    return {timeline.grounds.symbols[at] for at in np.unique(symbols)}


def _is_won(feature: Feature, won: Set[str]) -> bool:
    return feature.cost <= FACT and getattr(feature.term, "symbol", "") in won


def _is_pointing(term: t.Term) -> bool:
    """That an attribute of one argument refers to another."""
    match term:
        case t.Compare("=", t.Var() as target, t.Fluent(_, (t.Var() as owner,))):
            return target != owner
    return False


def _inert(timeline: Timeline) -> set[str]:
    """The types of which no entity has ever changed."""
    changes = timeline.changes.take(timeline.in_step)
    subjects = timeline.grounds.arguments[changes.grounds, 0]
    types = timeline.lookup(keys(t.TYPE, [subjects], len(subjects)), changes.times)
    return {kind for kind in timeline.types if timeline.codes[kind] not in types}


def is_identity(term: t.Term) -> bool:
    """That two arguments are the same, or that a point is just where an entity stands."""
    match term:
        case t.Compare("=", t.Var(), t.Var()):
            return True
        case t.And((t.Compare("=", t.Var(), t.Fluent(symbol)), _)):
            return symbol not in AHEAD
    return False
