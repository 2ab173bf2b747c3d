"""Finds the trial in reach that gains most, by one fit of the events. It looks no further than it must."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from drillmaster.kb.state import State
from drillmaster.learner.doubts import Doubts, Survey, Trial
from drillmaster.learner.intake import Prospect
from drillmaster.planner.problem import Domain
from drillmaster.planner.search import Node
from drillmaster.planner.surroundings import Surroundings
from drillmaster.planner.universe import TooLarge

NEAR, FAR = 100, 1000  # states to look among; the second for commands that have never worked
RESTLESS = 3  # commands that did nothing, after which it looks beyond the present state


@dataclass(eq=False)
class Stay:
    """All games from one start. Its states are known to be in reach, however deep they lie."""

    start: State
    visited: list[State] = field(default_factory=list)


@dataclass
class View:
    """What could be tried from one state."""

    survey: Survey
    size: int  # the states that were asked for
    around: Surroundings | None = None
    nodes: Sequence[Node] = ()
    far: "View | None" = None


class Lookout:
    def __init__(self, doubts: Doubts, stay: Stay) -> None:
        self.doubts, self._domain, self._stay = doubts, Domain(doubts.knowledge), stay
        self._view: View | None = None
        self._around: Surroundings | None = None
        self._homes: dict[Stay, View] = {}  # from the starts
        self._too_large: set[Stay] = set()
        self._is_home = self._has_looked_far = False
        self._idle = 0

    def loaded(self, stay: Stay) -> None:
        self._stay, self._view, self._is_home, self._idle = stay, self._homes.get(stay), True, 0
        self._around = self._view.around if self._view else None

    def forget(self, stay: Stay) -> None:
        self._homes.pop(stay, None)

    def acted(self, changed: bool) -> None:
        self._idle = 0 if changed else self._idle + 1
        if changed:
            self._view, self._is_home = None, False

    def surprised(self) -> None:
        """The state may be one that the events took to be out of reach."""
        self._around = None

    def best(self, here: State, bar: float) -> tuple[Trial, View]:
        view = self._view = self._view or self._look(here, 1)
        if view.size < NEAR and (self._idle >= RESTLESS or view.survey.best(bar).gain < bar):
            view = self._view = self._look(here, NEAR)
            if self._is_home:
                self._homes[self._stay] = view
        if view.survey.best(bar).gain < bar and (far := self._far(here, view)):
            view = max(view, far, key=lambda each: each.survey.best(bar).gain)
        return view.survey.best(bar), view

    def _far(self, here: State, near: View) -> View | None:
        """It takes long, so away from a start it is done only once."""
        is_due = self._is_home or not self._has_looked_far
        if is_due and not near.far and len(near.nodes) == NEAR and self.doubts.unknown:
            near.far, self._has_looked_far = self._look(here, FAR), True
        return near.far

    def _look(self, here: State, size: int) -> View:
        if size == 1 or not (around := self._surroundings(here)):
            return View(self.doubts.survey(Prospect(here, [{}]), [0]), size)
        found = around.nodes(here, size, self._stay.visited if size == FAR else ())
        nodes = sorted(found, key=lambda node: node.depth)
        prospect = Prospect(here, around.changes(nodes))
        survey = self.doubts.survey(prospect, [node.depth for node in nodes], size == FAR)
        return View(survey, size, around, nodes)

    def _surroundings(self, here: State) -> Surroundings | None:
        if self._stay in self._too_large:
            return None
        if not (self._around and self._around.covers(here)):
            try:
                self._around = Surroundings(self._domain, here)
            except TooLarge:
                self._around = None
                self._too_large.add(self._stay)
        return self._around
