"""The event bank at work: takes traces in, and keeps the events up to date with them."""

from collections import deque
from collections.abc import Iterable
from typing import Any, Protocol

from msgspec.structs import replace

from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Command
from drillmaster.kb.runs import Writer
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Fact, Trace
from drillmaster.kb.store import Store
from drillmaster.learner.memory import Memory
from drillmaster.learner.stamp import stamp
from drillmaster.priors.genres import is_rts

# Events are derived anew each time their evidence grows by this factor, which keeps the cost of an
# execution constant on average.
GROWTH = 1.3

Kept = Any  # what a learner keeps of an execution: its trace, or an observation; it has a `command`


class Learner(Protocol):
    """Holds executions in order, each with its number in the bank, and derives events from them."""

    @property
    def covered(self) -> dict[str, int]:
        """By command, the executions behind the events in use."""

    def observe(self, trace: Trace) -> object | None:
        """What to keep and store in place of the trace, if that saves time."""

    def read(self, store: Store, ids: list[int] | None) -> Iterable[tuple[int, Kept]]: ...

    def take(self, number: int, kept: Kept) -> None: ...

    def give_back(self, executions: int) -> list[tuple[int, Kept]]:
        """Drops the last executions."""

    def cover(self, covered: dict[str, int] | None = None) -> None:
        """Takes up the events of the first so many executions; by default, of all."""

    def knowledge(self, growth: float) -> Knowledge:
        """The events, derived anew where their evidence has grown by this factor."""

    def knowledge_after(self, execution: float) -> Knowledge: ...


def learner_for(stored: Knowledge) -> Learner:
    """A learner without executions. It uses the `stored` events while they are current."""
    if not is_rts(stored.schema):
        return Memory(stored)
    from drillmaster.priors.rts.learning.observations import Observations

    if not any(command.primitive for command in stored.schema.commands):
        return Observations(stored)
    from drillmaster.priors.rts.matches.divided import Divided

    return Divided(stored)


class Bank:
    def __init__(
        self,
        store: Store,
        schema: Schema | None = None,
        writer: Writer | None = None,
        ids: list[int] | None = None,
    ) -> None:
        """Starts from the store's executions in use, or else from those with these `ids`.

        What is added is stored only if there is a `writer`.
        """
        self.schema, self._writer = schema or store.schema, writer
        self._stamp = stamp(self.schema)
        stored = store.knowledge(self._stamp) if ids is None else Knowledge(self.schema)
        self.learner = learner_for(replace(stored, schema=self.schema))
        self._latest = 0
        self._backlog: deque[tuple[int, Kept]] = deque()
        self._facts: dict[Fact, Fact] = {}
        self._last_facts: list[Fact] = []
        for number, kept in self.learner.read(store, ids):
            self._share_facts(kept)
            self.learner.take(number, kept)
            self._latest = max(self._latest, number)

    def add(self, trace: Trace, stage: str, purpose: str, achieved: bool | None = None) -> Kept:
        if stored := self.recall(trace.command):
            return stored
        self._share_facts(trace)
        observation = self.learner.observe(trace)
        if self._writer:
            self._writer.add(trace, stage, purpose, self._stamp, observation, achieved)
        self._latest += 1
        self.learner.take(self._latest, observation or trace)
        return observation or trace

    def _share_facts(self, kept: Kept) -> None:
        """Each trace repeats the terrain, which is held in memory only once."""
        if isinstance(kept, Trace):
            if kept.facts != self._last_facts:
                self._last_facts = [self._facts.setdefault(fact, fact) for fact in kept.facts]
            kept.facts = self._last_facts

    def rewind(self, covered: dict[str, int], executions: int) -> None:
        """Holds the last executions back, to be recalled in turn, and takes up the earlier events."""
        self._backlog = deque(self.learner.give_back(executions))
        self.learner.cover(covered)

    def recall(self, command: Command) -> Kept | None:
        """The next execution that was held back. If it is of another command, all are put back."""
        is_next = bool(self._backlog) and self._backlog[0][1].command == command
        for _ in range(1 if is_next else len(self._backlog)):
            number, kept = self._backlog.popleft()
            self.learner.take(number, kept)
        return kept if is_next else None

    def knowledge(self, exact: bool = True) -> Knowledge:
        """The events. Unless `exact`, they may leave out the latest few executions."""
        return self.learner.knowledge(1 if exact else GROWTH)

    def knowledge_after(self, execution: float) -> Knowledge:
        """The events as they stood after an earlier execution."""
        return self.learner.knowledge_after(execution)
