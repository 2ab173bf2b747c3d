"""Finds out whether a game has changed behind its schema, by playing stored executions again."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import cycle, islice
from math import ceil

from msgspec.structs import replace

from drillmaster.agent_bridge.client import Client
from drillmaster.curricula.scripts import Replayer, Script
from drillmaster.kb.relations import Id, Value
from drillmaster.kb.state import State, Trace
from drillmaster.kb.store import Entry

TRIALS, OTHERS = 100, 50  # in a sample
REPEATS = 40  # of executions that went another way, to tell a change from luck

Played = tuple[Entry, Trace, Script | None]
Changes = dict[tuple[int, Id, str], Value]


@dataclass
class Audit:
    """An execution that has no script is in none of these."""

    same: set[Entry] = field(default_factory=set)
    differing: dict[Entry, Trace] = field(default_factory=dict)
    unreachable: set[Entry] = field(default_factory=set)  # its script leads to another start
    erratic: bool = False  # the game does not repeat itself, so a difference shows nothing


def sample(entries: list[Entry]) -> list[Entry]:
    """Evenly spread. Trials count for more, since each was written to show a rule."""
    played = [entry for entry in entries if entry.purpose != "watch"]
    trials = [entry for entry in played if entry.purpose == "trial"]
    others = [entry for entry in played if entry.purpose != "trial"]
    return [
        *trials[:: ceil(len(trials) / TRIALS) or 1],
        *others[:: ceil(len(others) / OTHERS) or 1],
    ]


def audit(client: Client, executions: Iterable[Played], any_seed: bool = False) -> Audit:
    """With `any_seed` the scripts' seeds are guesses, so a difference must not depend on them."""
    found, replayer, doubts = Audit(), Replayer(client), []
    for entry, trace, script in executions:
        if script is None:
            continue
        if (changes := _replayed(replayer, trace, script)) is None:
            found.unreachable.add(entry)
        elif changes == {change[:3]: change[3] for change in trace.changes}:
            found.same.add(entry)
        else:
            found.differing[entry] = trace
            doubts.append((trace, script, changes))
    for seed, (trace, script, changes) in enumerate(islice(cycle(doubts), REPEATS)):
        again = replace(script, seed=seed) if any_seed else script
        if _replayed(Replayer(client), trace, again) != changes:
            return Audit(found.same, erratic=True)
    return found


def subject_of(trace: Trace) -> tuple[Value, ...]:
    """The command, and the types that it names or that its entities have."""
    types = {entity["id"]: entity.get("type", "") for entity in trace.entities}
    return tuple(types.get(word, word if isinstance(word, str) else "") for word in trace.command)


def _replayed(replayer: Replayer, trace: Trace, script: Script) -> Changes | None:
    """The changes in the trace's frames now, or None if it does not start as it did.

    Attributes that the trace does not have are left out, since the schema may have grown.
    """
    end = trace.frame + trace.frames
    known = {name for entity in trace.entities for name in entity} | {c[2] for c in trace.changes}
    changes: Changes = {}
    if not (replies := replayer.replies(script, end)):
        return None
    for reply in replies:
        if isinstance(reply, State):
            start = reply.copy()
        elif reply.frame <= trace.frame:
            for _, entity, name, value in reply.changes:
                start.set(entity, name, value)
        elif reply.frame <= end:
            changes |= {change[:3]: change[3] for change in reply.changes if change[2] in known}
    before = trace.start(start.schema).entities
    same_start = before.keys() == start.entities.keys() and all(
        start.get(key, name) == value for key in before for name, value in before[key].items()
    )
    return changes if same_start else None
