"""The observations of each command, the laws of a fight that they show, and each command's events.

Forecasts follow from the laws, and events bound forecasts. So new laws mean new events for all.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from drillmaster.kb.events import Event, Knowledge, Law
from drillmaster.kb.state import Trace
from drillmaster.kb.store import LAWS, Store
from drillmaster.learner.stamp import stamp
from drillmaster.priors.rts.learning.features import forecasts, plain_quantities
from drillmaster.priors.rts.learning.generalize import generalize, predicted
from drillmaster.priors.rts.learning.generate import Observation, generate, storable
from drillmaster.priors.rts.outlook import Outlook

Bank = dict[int, Observation]


class Observations:
    """`covered` counts the executions behind each command's events and, as LAWS, behind the laws."""

    def __init__(self, stored: Knowledge) -> None:
        self._schema = schema = stored.schema
        self._quantities = {c.name: plain_quantities(schema, c) for c in schema.commands}
        self._events: dict[str, list[Event]] = {n: stored.by_command[n] for n in stored.executions}
        self._taken: dict[str, Bank] = defaultdict(dict)
        self._foreseen: dict[str, Bank] = defaultdict(dict)  # with the forecasts of `_lawful`
        self._lawful = Knowledge(schema, laws=stored.laws)
        self.covered = dict(stored.executions)
        self.covered[LAWS] = sum(stored.executions.get(name, 0) for name in self._fighting)
        self._predicted = {(n, stored.executions[n]): p for n, p in stored.predicted.items()}

    def bank(self, name: str) -> Bank:
        """The command's observations, with the value of every quantity."""
        foreseen = self._foreseen[name]
        for number, observation in islice(self._taken[name].items(), len(foreseen), None):
            foreseen[number] = _with_forecasts(observation, self._lawful)
        return foreseen

    def sample(self, name: str, most: int) -> Bank:
        """As `bank`, thinned out evenly."""
        taken = self._taken[name]
        chosen = islice(taken.items(), 0, None, -(-len(taken) // most) or 1)
        return {number: _with_forecasts(seen, self._lawful) for number, seen in chosen}

    def observe(self, trace: Trace) -> Observation:
        return generate(self._schema, trace, self._quantities[trace.command[0]])

    def read(self, store: Store, ids: list[int] | None) -> Iterator[tuple[int, Observation]]:
        for number, kept in store.observations(stamp(self._schema), Observation, ids):
            yield number, self.observe(kept) if isinstance(kept, Trace) else kept

    def take(self, number: int, kept: Observation) -> None:
        self._taken[kept.command[0]][number] = kept

    def give_back(self, executions: int) -> list[tuple[int, Observation]]:
        names = {number: name for name, bank in self._taken.items() for number in bank}
        last = sorted(names)[len(names) - executions :]
        self._foreseen.clear()
        return [(number, self._taken[names[number]].pop(number)) for number in last]

    def cover(self, covered: dict[str, int] | None = None) -> None:
        covered = self._sizes() if covered is None else {LAWS: 0, **covered}
        if covered[LAWS] != self.covered[LAWS]:
            laws = self._laws(self._fights()[: covered[LAWS]])
            self._lawful = Knowledge(self._schema, laws=laws)
            self.covered = {n: size for n, size in self.covered.items() if n not in self._fighting}
            self._predicted.clear()
            self._foreseen.clear()
        self._events = {
            name: self._events[name]
            if self.covered.get(name) == size
            else self._from_first(size, name)
            for name, size in covered.items()
            if name != LAWS
        }
        self.covered = covered

    def knowledge(self, growth: float) -> Knowledge:
        # Laws cost more than a command's events, so they wait longer; but not for a new command.
        sizes = self._sizes()
        is_new = any(name in sizes and name not in self.covered for name in self._fighting)
        due = {
            name: size
            for name, size in sizes.items()
            if size >= growth ** (2 if name == LAWS else 1) * self.covered.get(name, 0)
            or growth == 1
        }
        self.cover(sizes if is_new else self.covered | due)
        executions = {name: size for name, size in self.covered.items() if name != LAWS}
        events = [event for name in self._schema.command for event in self._events.get(name, ())]
        # Counting is left out of the frequent, inexact calls, whose callers do not read it.
        counts = {name: self._count(name) for name in executions if growth == 1}
        known = Knowledge(self._schema, tuple(events), executions, counts, self._lawful.laws)
        vars(known)["memo"] = self._lawful.memo  # the same laws make the same model
        return known

    def knowledge_after(self, execution: float) -> Knowledge:
        earlier = Observations(Knowledge(self._schema))
        for bank in self._taken.values():
            for number in (number for number in bank if number <= execution):
                earlier.take(number, bank[number])
        return replace(earlier.knowledge(1), predicted={})

    @property
    def _fighting(self) -> list[str]:
        return [name for name, signature in self._schema.command.items() if forecasts(signature)]

    def _fights(self) -> list[Observation]:
        found = {n: o for name in self._fighting for n, o in self._taken[name].items()}
        return [found[number] for number in sorted(found)]

    def _sizes(self) -> dict[str, int]:
        sizes = {name: len(self._taken[name]) for name in self._schema.command if self._taken[name]}
        return sizes | {LAWS: sum(sizes.get(name, 0) for name in self._fighting)}

    def _laws(self, seen: list[Observation]) -> tuple[Law, ...]:
        from drillmaster.priors.rts.fights.fitting import Take, laws_from  # loads numba

        takes = [Take(o.start(self._schema), o.command, o.footage) for o in seen]
        return laws_from(self._schema, takes) if takes else ()

    def _count(self, name: str) -> int:
        if (key := (name, self.covered[name])) not in self._predicted:
            bank, signature = self.bank(name), self._schema.command[name]
            self._predicted[key] = predicted(self._schema, signature, bank, self._events[name])
        return self._predicted[key]

    def _from_first(self, size: int, name: str) -> list[Event]:
        bank = dict(islice(self.bank(name).items(), size))
        return generalize(self._schema, self._schema.command[name], bank)


def _with_forecasts(observation: Observation, lawful: Knowledge) -> Observation:
    if not (measures := forecasts(lawful.schema.command[observation.command[0]])):
        return observation
    at = Outlook(lawful, observation.start(lawful.schema), observation.command)
    values = [storable(at.value(measure.expr)) for measure in measures]
    return replace(observation, values=[*observation.values, *values])
