"""The executions that have been met, and their events, which are fitted only when asked for."""

from collections import Counter
from collections.abc import Iterator

from drillmaster.kb.events import Knowledge
from drillmaster.kb.state import Recording, Trace
from drillmaster.kb.store import Store

Entry = tuple[int, Trace | Recording]  # with its number in the event bank


class Memory:
    def __init__(self, stored: Knowledge) -> None:
        self._schema, self._fitted = stored.schema, stored
        self.entries: list[Entry] = []
        self._counts: Counter[str] = Counter()
        self.covered = dict(stored.executions)

    def observe(self, trace: Trace) -> None:
        """The traces themselves are learned from."""

    def read(self, store: Store, ids: list[int] | None) -> Iterator[Entry]:
        return store.experience(ids)

    def take(self, number: int, kept: Trace | Recording) -> None:
        self.entries.append((number, kept))
        self._counts.update(_commands(kept))

    def give_back(self, executions: int) -> list[Entry]:
        cut = len(self.entries) - executions
        self.entries, last = self.entries[:cut], self.entries[cut:]
        self._counts -= Counter(name for _, kept in last for name in _commands(kept))
        return last

    def traces(self, command: str) -> list[Trace]:
        return [t for _, t in self.entries if isinstance(t, Trace) and t.command[0] == command]

    def cover(self, covered: dict[str, int] | None = None) -> None:
        self.covered = dict(self._counts) if covered is None else covered

    def knowledge(self, growth: float) -> Knowledge:
        """One command's evidence is enough for a refit, or a new command would wait for long."""
        grown = (n >= growth * self.covered.get(name, 0) for name, n in self._counts.items())
        if self._counts != Counter(self.covered) and (growth == 1 or any(grown)):
            self.cover()
        if self._fitted.executions != self.covered:
            self._fitted = self._learned(list(self._first(sum(self.covered.values()))))
        return self._fitted

    def knowledge_after(self, execution: float) -> Knowledge:
        return self._learned([entry for entry in self.entries if entry[0] <= execution])

    def _first(self, executions: int) -> Iterator[Entry]:
        for entry in self.entries:
            if (executions := executions - len(_commands(entry[1]))) < 0:
                return
            yield entry

    def _learned(self, entries: list[Entry]) -> Knowledge:
        from drillmaster.learner.learning import learn  # loads numpy

        return learn(self._schema, entries)


def _commands(kept: Trace | Recording) -> list[str]:
    return [kept.command[0]] if isinstance(kept, Trace) else [c[0] for c, _ in kept.steps]
