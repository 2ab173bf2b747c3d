"""What one game has shown, so that the events can be refitted while it is played."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from drillmaster.curricula.bank import Bank
from drillmaster.kb.events import Knowledge
from drillmaster.kb.state import Recording, Trace

Entries = Iterable[tuple[int, Trace | Recording]]


@dataclass
class Experience:
    knowledge: Knowledge
    bank: Bank | None = None  # learns from each execution, under the name of `stage`
    stage: str = ""
    evidence: Callable[[], Entries] = tuple  # behind the knowledge; read only if it is needed
    _traces: list[Trace] = field(default_factory=list)
    _stored: list[tuple[int, Trace | Recording]] | None = None

    def __post_init__(self) -> None:
        self._given = self.knowledge

    def add(self, trace: Trace, achieved: bool) -> None:
        self._traces.append(trace)
        if self.bank:
            self.bank.add(trace, self.stage, "play", achieved)

    def explains(self, trace: Trace) -> bool:
        from drillmaster.learner.replay import likelihoods

        return bool(likelihoods(self.knowledge, [trace])[0] > 0)

    def refit(self) -> None:
        """Without their evidence, the events of a command that was known stay as they are."""
        from drillmaster.learner.learning import learn

        if self.bank:
            self.knowledge = self.bank.knowledge()
            return
        stored = self._stored = list(self.evidence()) if self._stored is None else self._stored
        given, first = self._given, stored[-1][0] + 1 if stored else 1
        if stored or not given.events:
            self.knowledge = learn(given.schema, [*stored, *enumerate(self._traces, first)])
        elif new := [trace for trace in self._traces if trace.command[0] not in given.executions]:
            learned = learn(given.schema, enumerate(new, 1))
            events = (*given.events, *(event for event in learned.events if event.command))
            self.knowledge = Knowledge(given.schema, events, given.executions | learned.executions)
