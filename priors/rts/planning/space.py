"""The prior's offers as a space for `planner/search.py`.

The search first runs with the space pruned: of the drafts that come to one item of an agenda, only
the cheapest goes on, so time grows with the steps and not with their combinations. If that leaves
no likely plan, it runs again on the whole space, and may take back any step for a later one's sake.
"""

from collections.abc import Iterable
from dataclasses import replace

from drillmaster.planner.search import Estimate, Search
from drillmaster.priors.rts.drafts import Draft
from drillmaster.priors.rts.planning import conjunctions, offers
from drillmaster.priors.rts.planning.agenda import Advance, Item, Meet, Partial
from drillmaster.priors.rts.planning.context import Context, Ledger, OutOfTime

OPEN_COST = 0.1  # that an open relation is expected to add: one point of probability
BACKTRACKING = 150  # effort


class AgendaSpace:
    def __init__(self, ledger: Ledger) -> None:
        self.is_pruned = True
        self._ledger, self._revisits = ledger, 0
        self._passed: set[Item] = set()
        self._children: dict[Partial, list[Partial]] = {}

    @property
    def work(self) -> float:
        return self._ledger.effort + self._revisits

    def estimate(self, node: Partial) -> Estimate[Item]:
        return Estimate(OPEN_COST * node.open, 1) if node.agenda else Estimate(0, 0)

    def actions(self, node: Partial, _: Estimate[Item]) -> tuple[tuple[()], tuple[Item, ...]]:
        return (), node.agenda[:1]

    def children(self, node: Partial, item: Item) -> list[Partial]:
        if self.is_pruned and not self._passed.isdisjoint(node.agenda):
            return []
        if node not in self._children:
            rest = replace(node, agenda=node.agenda[1:], handicap=0)
            self._children[node] = list(_offered(item, rest))
            self._revisits += not self.is_pruned  # not every offer weighs a command
        if self._children[node]:
            self._passed.add(item)
        return self._children[node]

    def novelty(self, node: Partial, _: Estimate[Item]) -> None:
        return None


def searched(context: Context, start: Draft, *agenda: Item) -> Draft | None:
    """The best draft that the search finds with nothing left on the agenda."""
    space, root = AgendaSpace(context.ledger), Partial(context, start, agenda)
    search = Search(space, context.effort_left)
    end = search.run(root)
    if search.gave_up:
        raise OutOfTime
    if not (context.selector or (end and (end.draft.is_likely or end.draft.is_opening))):
        end = _backtracked(space, root, end)
    return end.draft if end else None


def _backtracked(space: AgendaSpace, root: Partial, best: Partial | None) -> Partial | None:
    """The dead ends that it meets on the way say nothing of why there is no plan."""
    ledger, space.is_pruned = root.context.ledger, False
    missing, lost = list(ledger.missing), list(ledger.lost)
    end = Search(space, BACKTRACKING, best=best).run(root)
    ledger.missing, ledger.lost = missing, lost
    return end if end and not end.draft.is_opening else best


def _offered(item: Item, node: Partial) -> Iterable[Partial]:
    match item:
        case Meet():
            return conjunctions.offered(item, node)
        case Advance():
            return offers.offered(item, node)
    return item(node)
