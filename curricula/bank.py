"""The event bank at work: takes traces in, and keeps the events up to date with them."""

from collections import defaultdict, deque
from itertools import islice

from drillmaster.kb.events import Event, Knowledge
from drillmaster.kb.relations import Command
from drillmaster.kb.runs import Writer
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Trace
from drillmaster.kb.store import Store
from drillmaster.learner.learning import learn
from drillmaster.learner.stamp import stamp
from drillmaster.priors.rts import is_rts
from drillmaster.priors.rts.learning.features import quantities
from drillmaster.priors.rts.learning.generalize import generalize
from drillmaster.priors.rts.learning.generate import Observation, generate

# Events are derived anew each time a command's observations grow by this factor, which keeps the
# cost of an observation constant on average.
GROWTH = 1.3


class Observer:
    """Generate, with each command's quantities derived once."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._quantities = {c.name: quantities(schema, c) for c in schema.commands}

    def __call__(self, trace: Trace) -> Observation:
        return generate(self._schema, trace, self._quantities[trace.command[0]])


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
        self.observations: dict[str, dict[int, Observation]] = defaultdict(dict)
        self._stamp = stamp(self.schema)
        self._generate = Observer(self.schema)
        stored = store.knowledge(self._stamp) if ids is None else Knowledge(self.schema)
        self._events: dict[str, list[Event]] = {n: stored.by_command[n] for n in stored.executions}
        self.covered = dict(stored.executions)
        self._latest = 0
        self._entries = [] if is_rts(self.schema) else list(store.experience(ids))
        self._learned: Knowledge | None = None
        self._backlog: deque[tuple[int, Observation]] = deque()
        for number, kept in store.observations(self._stamp, Observation, ids):
            self._take(number, self._generate(kept) if isinstance(kept, Trace) else kept)

    def add(
        self, trace: Trace, stage: str, purpose: str, achieved: bool | None = None
    ) -> Observation:
        if stored := self.recall(trace.command):
            return stored
        observation = self._generate(trace)
        if self._writer:
            self._writer.add(trace, stage, purpose, self._stamp, observation, achieved)
        self._take(self._latest + 1, observation)
        self._entries += [] if is_rts(self.schema) else [(self._latest, trace)]
        return observation

    def rewind(self, covered: dict[str, int], executions: int) -> None:
        """Holds the last executions back, to be recalled in turn, and takes up the earlier events."""
        names = {number: name for name, bank in self.observations.items() for number in bank}
        last = sorted(names)[len(names) - executions :]
        self._backlog = deque((n, self.observations[names[n]].pop(n)) for n in last)
        self._events = {
            name: self._events[name]
            if self.covered.get(name) == size
            else self._from_first(size, name)
            for name, size in covered.items()
        }
        self.covered = covered

    def recall(self, command: Command) -> Observation | None:
        """The next execution that was held back. If it is of another command, all are put back."""
        is_next = bool(self._backlog) and self._backlog[0][1].command == command
        for _ in range(1 if is_next else len(self._backlog)):
            number, observation = self._backlog.popleft()
            self.observations[observation.command[0]][number] = observation
        return observation if is_next else None

    def knowledge(self, exact: bool = True) -> Knowledge:
        """The events. Unless `exact`, they may leave out the latest few observations."""
        if not is_rts(self.schema):
            entries = self._entries[: len(self._entries) - len(self._backlog)]
            if not self._learned or sum(self._learned.executions.values()) != len(entries):
                self._learned = learn(self.schema, entries)
            return self._learned
        for name, bank in self.observations.items():
            covered = self.covered.get(name, 0)
            if len(bank) != covered and (exact or len(bank) >= GROWTH * covered):
                self._events[name] = self._from_first(len(bank), name)
                self.covered[name] = len(bank)
        events = [event for name in self.schema.command for event in self._events.get(name, ())]
        return Knowledge(self.schema, tuple(events), dict(self.covered))

    def knowledge_after(self, execution: float) -> Knowledge:
        """The events as they stood after an earlier execution."""
        if not is_rts(self.schema):
            return learn(self.schema, (entry for entry in self._entries if entry[0] <= execution))
        events, counts = list[Event](), {}
        for name, signature in self.schema.command.items():
            if bank := {n: o for n, o in self.observations.get(name, {}).items() if n <= execution}:
                events += generalize(self.schema, signature, bank)
                counts[name] = len(bank)
        return Knowledge(self.schema, tuple(events), counts)

    def _from_first(self, size: int, name: str) -> list[Event]:
        bank = dict(islice(self.observations[name].items(), size))
        return generalize(self.schema, self.schema.command[name], bank)

    def _take(self, number: int, observation: Observation) -> None:
        self.observations[observation.command[0]][number] = observation
        self._latest = number
