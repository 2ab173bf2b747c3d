"""The observations of each command, and its events, which are derived apart from the others'."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from drillmaster.kb.events import Event, Knowledge
from drillmaster.kb.state import Trace
from drillmaster.kb.store import Store
from drillmaster.learner.stamp import stamp
from drillmaster.priors.rts.learning.features import quantities
from drillmaster.priors.rts.learning.generalize import generalize, predicted
from drillmaster.priors.rts.learning.generate import Observation, generate


class Observations:
    def __init__(self, stored: Knowledge) -> None:
        self._schema = schema = stored.schema
        self._quantities = {c.name: quantities(schema, c) for c in schema.commands}
        self._events: dict[str, list[Event]] = {n: stored.by_command[n] for n in stored.executions}
        self.by_command: dict[str, dict[int, Observation]] = defaultdict(dict)
        self.covered = dict(stored.executions)
        self._predicted = {(n, stored.executions[n]): p for n, p in stored.predicted.items()}

    def observe(self, trace: Trace) -> Observation:
        return generate(self._schema, trace, self._quantities[trace.command[0]])

    def read(self, store: Store, ids: list[int] | None) -> Iterator[tuple[int, Observation]]:
        for number, kept in store.observations(stamp(self._schema), Observation, ids):
            yield number, self.observe(kept) if isinstance(kept, Trace) else kept

    def take(self, number: int, kept: Observation) -> None:
        self.by_command[kept.command[0]][number] = kept

    def give_back(self, executions: int) -> list[tuple[int, Observation]]:
        names = {number: name for name, bank in self.by_command.items() for number in bank}
        last = sorted(names)[len(names) - executions :]
        return [(number, self.by_command[names[number]].pop(number)) for number in last]

    def cover(self, covered: dict[str, int] | None = None) -> None:
        if covered is None:
            covered = {name: len(bank) for name, bank in self.by_command.items() if bank}
        self._events = {
            name: self._events[name]
            if self.covered.get(name) == size
            else self._from_first(size, name)
            for name, size in covered.items()
        }
        self.covered = covered

    def knowledge(self, growth: float) -> Knowledge:
        for name, bank in self.by_command.items():
            covered = self.covered.get(name, 0)
            if len(bank) != covered and (growth == 1 or len(bank) >= growth * covered):
                self._events[name] = self._from_first(len(bank), name)
                self.covered[name] = len(bank)
        events = [event for name in self._schema.command for event in self._events.get(name, ())]
        # Counting is left out of the frequent, inexact calls, whose callers do not read it.
        counts = {name: self._count(name) for name in self.covered if growth == 1}
        return Knowledge(self._schema, tuple(events), dict(self.covered), counts)

    def knowledge_after(self, execution: float) -> Knowledge:
        events, counts = list[Event](), {}
        for name, signature in self._schema.command.items():
            if bank := {n: o for n, o in self.by_command.get(name, {}).items() if n <= execution}:
                events += generalize(self._schema, signature, bank)
                counts[name] = len(bank)
        return Knowledge(self._schema, tuple(events), counts)

    def _count(self, name: str) -> int:
        if (key := (name, self.covered[name])) not in self._predicted:
            bank, signature = self.by_command[name], self._schema.command[name]
            self._predicted[key] = predicted(self._schema, signature, bank, self._events[name])
        return self._predicted[key]

    def _from_first(self, size: int, name: str) -> list[Event]:
        bank = dict(islice(self.by_command[name].items(), size))
        return generalize(self._schema, self._schema.command[name], bank)
