"""Finds the trial in reach that gains most, by one fit of the events. It looks no further than it must."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from drillmaster.kb.state import State
from drillmaster.learner.doubts import Doubts, Survey, Trial
from drillmaster.learner.intake import Prospect
from drillmaster.planner.problem import Domain
from drillmaster.planner.space import Node
from drillmaster.planner.surroundings import Surroundings
from drillmaster.planner.universe import TooLarge

NEAR, FAR = 100, 1000  # states to look among; the second for commands that have never worked
HOARDS = 300  # of the second, those that are sought by their wealth
THOROUGH = 0.1  # the bar below which it looks that far for every command
LASTING = 6  # commands since the fit, after which one that keeps failing is worth a far look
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
        self._idle = self._acts = 0

    def loaded(self, stay: Stay) -> None:
        self._stay, self._view, self._is_home, self._idle = stay, self._homes.get(stay), True, 0
        self._around = self._view.around if self._view else None

    def forget(self, stay: Stay) -> None:
        self._homes.pop(stay, None)

    def acted(self, changed: bool) -> None:
        self._acts += 1
        self._idle = 0 if changed else self._idle + 1
        if changed:
            self._view, self._is_home = None, False

    def surprised(self) -> None:
        """The state may be one that the events took to be out of reach."""
        self._around = None

    def best(self, here: State, bar: float) -> tuple[Trial, View]:
        view = self._view = self._view or self._look(here, 1)
        is_stuck = self._acts >= LASTING and not self._has_looked_far and self.doubts.is_stuck
        is_restless = is_stuck or self._idle >= RESTLESS
        if view.size < NEAR and (is_restless or view.survey.best(bar).gain < bar):
            view = self._view = self._look(here, NEAR)
            if self._is_home:
                self._homes[self._stay] = view
        if (is_stuck or view.survey.best(bar).gain < bar) and (far := self._far(here, view, bar)):
            view = max(view, far, key=lambda each: each.survey.best(bar).gain)
        return view.survey.best(bar), view

    def _far(self, here: State, near: View, bar: float) -> View | None:
        """It takes long, so away from a start it is done only once, and at first for few commands."""
        schema, is_due = self._domain.schema, self._is_home or not self._has_looked_far
        is_thorough = bar < THOROUGH and bool(schema.attributes)
        names = (
            [c.name for c in schema.commands if not c.tactic]
            if is_thorough
            else self.doubts.unknown
        )
        is_stale = not near.far or len(names) > len(near.far.survey.hopes)
        if is_due and is_stale and len(near.nodes) == NEAR and names:
            near.far, self._has_looked_far = self._look(here, FAR, names), True
        return near.far

    def _look(self, here: State, size: int, far: Sequence[str] = ()) -> View:
        if size == 1 or not (around := self._surroundings(here)):
            return View(self.doubts.survey(Prospect(here, [{}]), [0]), size)
        found = around.hoards(here, HOARDS) if size == FAR else []
        found += around.nodes(here, size - len(found), self._stay.visited if size == FAR else ())
        nodes = sorted(found, key=lambda node: node.depth)
        prospect = Prospect(here, around.changes(nodes))
        survey = self.doubts.survey(prospect, [node.depth for node in nodes], far)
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
