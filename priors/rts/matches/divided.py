"""Hands each execution to the learner for its kind of command, and joins their events."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from drillmaster.kb.events import Knowledge
from drillmaster.kb.state import Trace
from drillmaster.kb.store import Store
from drillmaster.learner.stamp import stamp
from drillmaster.priors.rts import is_order, orders_only, primitives_only
from drillmaster.priors.rts.learning.generate import Observation
from drillmaster.priors.rts.learning.observations import Observations
from drillmaster.priors.rts.matches.learning import Primitives


class Divided:
    def __init__(self, stored: Knowledge) -> None:
        self.schema = stored.schema
        self.orders = Observations(orders_only(stored))
        self.primitives = Primitives(primitives_only(stored))
        self._takers: list[Observations | Primitives] = []  # of each execution in turn

    def _of(self, command: str) -> Observations | Primitives:
        return self.orders if is_order(command, self.schema) else self.primitives

    @property
    def covered(self) -> dict[str, int]:
        return self.orders.covered | self.primitives.covered

    def observe(self, trace: Trace) -> object | None:
        return self._of(trace.command[0]).observe(trace)

    def read(self, store: Store, ids: list[int] | None) -> Iterable[tuple[int, Any]]:
        for number, kept in store.observations(stamp(self.schema), Observation, ids):
            yield number, (isinstance(kept, Trace) and self.observe(kept)) or kept

    def take(self, number: int, kept: Any) -> None:
        self._takers.append(self._of(kept.command[0]))
        self._takers[-1].take(number, kept)

    def give_back(self, executions: int) -> list[tuple[int, Any]]:
        last = [self._takers.pop() for _ in range(executions)]
        return sorted((each.give_back(1)[0] for each in last), key=lambda entry: entry[0])

    def cover(self, covered: dict[str, int] | None = None) -> None:
        for each in (self.orders, self.primitives):
            each.cover(covered and {n: size for n, size in covered.items() if self._of(n) is each})

    def knowledge(self, growth: float) -> Knowledge:
        return _joined(self.orders.knowledge(growth), self.primitives.knowledge(growth))

    def knowledge_after(self, execution: float) -> Knowledge:
        return _joined(
            *(each.knowledge_after(execution) for each in (self.orders, self.primitives))
        )


def orders_of(learner: object) -> Observations:
    orders = learner.orders if isinstance(learner, Divided) else learner
    assert isinstance(orders, Observations)
    return orders


def _joined(first: Knowledge, second: Knowledge) -> Knowledge:
    executions, predicted = first.executions | second.executions, first.predicted | second.predicted
    return replace(
        first, events=first.events + second.events, executions=executions, predicted=predicted
    )
