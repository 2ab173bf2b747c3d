"""The nodes that the prior offers the search: a draft, and an agenda of what is still open.

A node's children are the ways to deal with the first item of its agenda. Each may add steps to the
draft, and items to the front of the agenda. An offer that takes long to work out is itself an item,
with a handicap, so that it is worked out only if the search finds nothing cheaper.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from drillmaster.kb.relations import Relation
from drillmaster.planner.plan import Relations
from drillmaster.planner.search import RISK
from drillmaster.priors.rts.drafts import LIKELY, Draft
from drillmaster.priors.rts.planning.context import Context

SECOND_LOOK = -RISK * math.log(LIKELY)  # the handicap of an offer that a likely step makes needless
OTHER_WAY = 1.01 * SECOND_LOOK  # of an alternative: it comes after the second looks at the first
LAST_RESORT = math.inf


@dataclass(frozen=True)
class Scope:
    """How an open relation came onto the agenda."""

    above: Relations = ()  # those that it is to serve, the goal's first
    resolvers: float = math.inf  # how many deep they may be nested against its fail events
    why: str = ""  # for the reasons of its steps
    is_case: bool = False  # of an `exists`, which is blamed in its place if there is no way


@dataclass(frozen=True, eq=False)
class Meet:
    """Make all the relations true."""

    relations: Relations
    scope: Scope = Scope()


@dataclass(frozen=True, eq=False)
class Advance:
    """Bring one relation nearer, in a way that serves the `others` too where it can."""

    relation: Relation
    others: Relations
    scope: Scope


# Any other item gives its own children, from the node that is left without it.
Item = Meet | Advance | Callable[["Partial"], Iterable["Partial"]]


@dataclass(frozen=True, eq=False)
class Partial:
    context: Context = field(repr=False)
    draft: Draft
    agenda: tuple[Item, ...]
    open: int = 0  # of the goal's relations, those that are still to be taken up
    handicap: float = 0  # its children do not inherit it

    @property
    def key(self) -> Partial:
        """Places and wounds are real numbers, so no two drafts come to the same state."""
        return self

    @property
    def cost(self) -> float:
        return self.draft.cost + self.handicap

    @property
    def depth(self) -> int:
        return len(self.draft.steps)

    def then(self, *items: Item, draft: Draft | None = None, handicap: float = 0) -> Partial:
        """A child in which these items come first."""
        agenda = (*items, *self.agenda)
        return replace(self, draft=draft or self.draft, agenda=agenda, handicap=handicap)


def either(items: Sequence[Item], node: Partial, handicap: float = OTHER_WAY) -> Iterator[Partial]:
    """Alternatives, each with the handicap against those before it."""
    if items:
        yield node.then(items[0])
    if items[1:]:
        yield node.then(partial(either, items[1:], handicap=handicap), handicap=handicap)


def as_it_is(node: Partial) -> Iterator[Partial]:
    """To end an agenda with, so that the offers before it are compared before one is a plan."""
    yield node
