"""State and goal in, plan out."""

import time
from dataclasses import dataclass, field
from itertools import islice

from kb.events import Knowledge
from kb.relations import Command, Relation, alternatives
from kb.state import State
from planner.links import causal_links, makespan, partial_order
from planner.plan import Draft, Plan
from planner.search import OutOfTime, Search
from planner.selectors import Selector

MAX_STEPS = 200
MAX_ALTERNATIVES = 64  # of a goal with `or`
UNLIKELY = 0.25


@dataclass
class Planner:
    knowledge: Knowledge
    selector: Selector = None
    seconds: float = 10.0
    _failures: set[tuple[Command, object]] = field(default_factory=set)

    def plan(self, state: State, goal: Relation, max_steps: int = MAX_STEPS) -> Plan:
        deadline = time.monotonic() + self.seconds
        search = Search(self.knowledge, self.selector, max_steps, deadline, self._has_failed)
        found: list[tuple[Draft, tuple[Relation, ...]]] = []
        try:
            for relations in islice(alternatives(goal), MAX_ALTERNATIVES):
                if draft := search.goal(relations, state):
                    found.append((draft, relations))
        except OutOfTime:
            if not found:
                return Plan("out_of_time")
        if found:
            return _plan(*max(found, key=lambda pair: pair[0].merit))
        return Plan("no_command", missing=search.missing[0]) if search.missing else Plan("unlikely")

    def note_failure(self, command: Command, state: State) -> None:
        """Keeps the command from being planned again in the same situation."""
        self._failures.add((command, _situation(command, state)))

    def _has_failed(self, command: Command, state: State) -> bool:
        return bool(self._failures) and (command, _situation(command, state)) in self._failures


def _situation(command: Command, state: State) -> object:
    """What must change before a failed command is worth another try."""
    actor = state.schema.actor(command)
    others = [(e, state.position(e)) for e in state.living() if e != actor]
    return tuple(others), None if state.schema.position else repr(state.entities)


def _plan(draft: Draft, goal: tuple[Relation, ...]) -> Plan:
    schema = draft.state.schema
    links = causal_links(draft.steps, goal, schema)
    order = partial_order(draft.steps, links, schema)
    worst = min((step.probability for step in draft.steps), default=1)
    return Plan(
        "planned" if worst >= UNLIKELY else "unlikely",
        draft.steps,
        tuple(links),
        tuple(sorted(order.edges)),
        draft.probability,
        makespan(draft.steps, order),
    )
