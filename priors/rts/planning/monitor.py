"""Which of a plan's links, and of its running steps' holds, are in force."""

from collections import defaultdict
from collections.abc import Iterator

from drillmaster.kb.relations import Id, Relation, substitute
from drillmaster.kb.state import State
from drillmaster.planner.plan import End, Plan, Step
from drillmaster.priors.rts.situation import Situation


class Monitor:
    """A need is in force from when its last source is done until its step starts."""

    def __init__(self, plan: Plan, state: State) -> None:
        self.names: dict[str, Id] = {}  # of the entities that have been made
        self._sources: dict[tuple[Relation, End], set[End]] = defaultdict(set)  # not yet done
        self._feeds: dict[End, list[tuple[Relation, End]]] = defaultdict(list)
        self._needs: dict[End, list[Relation]] = defaultdict(list)  # in force, by their step
        self._holds: dict[int, list[Relation]] = {}
        self._started: set[End] = set()
        self._in_force: list[Relation] | None = None
        now = Situation(state)
        for link in plan.links:
            if link.source != "start":
                self._sources[link.relation, link.target].add(link.source)
                self._feeds[link.source].append((link.relation, link.target))
        for link in plan.links:  # a need that nothing brings about is linked to the start too
            if (link.relation, link.target) not in self._sources and now.value(link.relation):
                self._needs[link.target].append(link.relation)

    def start(self, number: int, step: Step, before: State, state: State) -> None:
        """A hold that a repair has found broken, and put up with, is not watched again."""
        self._started.add(number)
        self._needs.pop(number, None)
        self._holds[number] = list(filter(Situation(state).value, _holds(step, before)))
        self._in_force = None

    def drop(self, number: int) -> None:
        self._holds.pop(number, None)
        self._in_force = None

    def finish(self, number: int) -> None:
        self.drop(number)
        for relation, target in self._feeds.pop(number, ()):
            (sources := self._sources[relation, target]).discard(number)
            if not sources and target not in self._started:
                self._needs[target].append(relation)

    def in_force(self) -> list[Relation]:
        if self._in_force is None:
            groups = (*self._needs.values(), *self._holds.values())
            relations = dict.fromkeys(relation for group in groups for relation in group)
            self._in_force = [substitute(relation, self.names) for relation in relations]
        return self._in_force


def _holds(step: Step, before: State) -> Iterator[Relation]:
    """Those on the command's own entities. The player's stocks change under the other steps."""
    if step.event is None or step.committed:  # an assault is not called off for its losses
        return
    at = Situation(before, step.command)
    for hold in (substitute(hold, at.bindings) for hold in step.event.holds):
        if hold[0] != "unchanged":
            yield hold
        elif before.schema.player not in hold[1] and (value := at.value(hold[1])) is not None:
            yield ("=", hold[1], value)
