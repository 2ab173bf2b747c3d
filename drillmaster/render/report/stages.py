"""How the events changed from stage to stage, exactly as `diff` has it."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from drillmaster.kb.events import Knowledge
from drillmaster.kb.store import Entry
from drillmaster.render.differences import differences
from drillmaster.results import Difference

MAX_CHAPTERS = 16


@dataclass(frozen=True)
class Chapter:
    stages: list[str]
    since: str | None  # with `until`, the options of `diff` that list the same changes
    until: str
    rows: list[dict[str, Any]]  # the thesis's table
    changes: list[Difference]


def chapters(
    entries: list[Entry], final: Knowledge, after: Callable[[int], Knowledge], budget: int
) -> Iterator[Chapter]:
    """Each but the last means learning again from all executions so far, within `budget` in all."""
    before, since, start = Knowledge(final.schema), None, 0
    for end in _ends(entries, budget):
        own = entries[start:end]
        now = final if end == len(entries) else after(own[-1].number)
        stages = list(dict.fromkeys(entry.stage for entry in own))
        yield Chapter(
            stages, since, own[-1].stage, _table(own, before, now), differences(before, now)
        )
        before, since, start = now, own[-1].stage, end


def _ends(entries: list[Entry], budget: int) -> Iterator[int]:
    """To `diff`, a stage ends with the last entry of its name."""
    ends = sorted({entry.stage: at for at, entry in enumerate(entries, 1)}.values())
    step = math.ceil(len(ends) / MAX_CHAPTERS) or 1
    for end in ends[step - 1 : -1 : step]:
        if (budget := budget - end) >= 0:
            yield end
    yield from ends[-1:]


def _table(entries: list[Entry], before: Knowledge, after: Knowledge) -> list[dict[str, Any]]:
    rows = []
    for name, executions in Counter(entry.command for entry in entries).items():
        old, new = before.by_command[name], after.by_command[name]
        trials = [e.achieved for e in entries if e.command == name and e.achieved is not None]
        effects = [
            {effect for e in events if e.success for effect in e.effects} for events in (old, new)
        ]
        needs = [{str(p) for e in events for p in e.preconditions} for events in (old, new)]
        rows.append(
            {
                "Command": name,
                "Executions": executions,
                "Success?": ", ".join(dict.fromkeys("Yes" if t else "No" for t in trials)) or "N/A",
                "Success events": sum(event.success for event in new),
                "Fail events": sum(not event.success for event in new),
                "Effects": len(effects[1]),
                "New effects": len(effects[1] - effects[0]),
                "Preconditions": len(needs[1]),
                "New preconditions": len(needs[1] - needs[0]),
            }
        )
    return rows
