"""What differs between two sets of events."""

from collections import Counter
from collections.abc import Iterator

from drillmaster.kb.events import Event, Knowledge
from drillmaster.kb.relations import text
from drillmaster.results import Difference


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
