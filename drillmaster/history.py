"""How the events came to be: what each stage added, and what differs between two sets of events."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from drillmaster.kb.errors import pick
from drillmaster.kb.events import Event, Knowledge
from drillmaster.kb.relations import text
from drillmaster.kb.store import Entry, Store


@dataclass(frozen=True)
class Difference:
    """An event that is new (no `old`), gone (no `new`) or changed."""

    old: Event | None
    new: Event | None

    @property
    def command(self) -> str:
        return next(event.command for event in (self.old, self.new) if event)


def differences(old: Knowledge, new: Knowledge) -> list[Difference]:
    """Events are matched by what they do; one is changed if its preconditions or odds are."""
    before, after = dict(_identified(old)), dict(_identified(new))
    pairs = [Difference(before.get(key), after.get(key)) for key in after | before]
    return [pair for pair in pairs if _gist(pair.old) != _gist(pair.new)]


def _identified(knowledge: Knowledge) -> Iterator[tuple[object, Event]]:
    seen: Counter[object] = Counter()
    for event in knowledge.events:
        kinds = list(event.arguments.values())
        results = [sorted(map(text, part)) for part in (event.effects, event.prevents)]
        key = (event.command, event.success, repr((kinds, results)))
        seen[key] += 1
        yield (key, seen[key]), event


def _gist(event: Event | None) -> object:
    return event and (sorted(map(str, event.preconditions)), round(event.probability, 2))


def stage_runs(entries: list[Entry]) -> list[list[Entry]]:
    """The bank's entries in order, split where the stage changes."""
    return [list(run) for _, run in groupby(entries, key=lambda entry: entry.stage)]


def stage_named(store: Store, name: str) -> list[Entry]:
    entries = store.entries()
    stage = pick(name, dict.fromkeys(entry.stage for entry in entries), "stage")
    return [entry for entry in entries if entry.stage == stage]
