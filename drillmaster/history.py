"""How the events came to be: what each stage added, and what differs between two sets of events."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from drillmaster.kb.errors import pick
from drillmaster.kb.events import Event, Knowledge
from drillmaster.kb.relations import text
from drillmaster.kb.sources import sources, storable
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
    """Events are matched by what they do; one is changed if its preconditions or odds are.

    Of the rest, those with the same first effect are one event whose other effects have changed.
    """
    before, after = dict(_identified(old)), dict(_identified(new))
    pairs = [Difference(before.get(key), after.get(key)) for key in after | before]
    gone = [pair.old for pair in pairs if pair.old and not pair.new]
    found = []
    for pair in (pair for pair in pairs if _gist(pair.old) != _gist(pair.new) and pair.new):
        kin = (old for old in gone if not pair.old and pair.new and _lead(old) == _lead(pair.new))
        if earlier := next(kin, None):
            gone.remove(earlier)
        found.append(Difference(pair.old or earlier, pair.new))
    return [*found, *(Difference(event, None) for event in gone)]


def _lead(event: Event) -> object:
    return event.command, event.success, event.arguments, event.effects[:1], event.prevents


def _identified(knowledge: Knowledge) -> Iterator[tuple[object, Event]]:
    seen: Counter[object] = Counter()
    for event in knowledge.events:
        kinds = list(event.arguments.values())
        results = [sorted(map(text, part)) for part in (event.effects, event.prevents)]
        key = (event.command, event.success, repr((kinds, results)))
        seen[key] += 1
        yield (key, seen[key]), event


def _gist(event: Event | None) -> object:
    if event is None:
        return None
    return sorted(map(str, event.preconditions)), round(event.probability, 2), event.formula


def stage_named(store: Store, name: str, unused: bool = False) -> list[Entry]:
    """The entries of a watched file by its path, or else of a stage, or else of a curriculum."""
    entries, path, name = store.entries(unused), storable(os.path.realpath(name)), storable(name)
    named: dict[str, list[Entry]] = defaultdict(list)
    by_id = {source.id: source for source in sources(store)}
    for entry in entries:
        named[entry.stage].append(entry)
    stages = set(named)
    for entry in entries:
        if (whole := by_id[entry.source].name) not in stages:
            named[whole].append(entry)
    at_path = [entry for entry in entries if by_id[entry.source].path == path]
    if at_path and (name not in stages or all(e.purpose == "watch" for e in named[name])):
        return at_path
    return named[pick(name, named, "stage")]
