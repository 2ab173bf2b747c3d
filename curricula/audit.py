"""Finds out whether a game has changed behind its schema, by playing stored executions again."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import cycle, groupby, islice
from math import ceil

from msgspec.structs import replace

from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.facts import facts_of
from drillmaster.agent_bridge.protocol import Frames
from drillmaster.curricula.scripts import Replayer, Script
from drillmaster.kb.relations import Value
from drillmaster.kb.state import State, Trace
from drillmaster.kb.store import Entry, Store

TRIALS, OTHERS = 100, 50  # in a sample
REPEATS = 40  # of executions that went another way, to tell a change from luck

Played = tuple[Entry, Trace, Script | None]
Changes = dict[tuple[Value, ...], Value]  # by frame, entity and attribute, or by ground fluent


@dataclass
class Audit:
    """An execution that has no script is in none of these."""

    same: set[Entry] = field(default_factory=set)
    differing: dict[Entry, Trace] = field(default_factory=dict)
    unreachable: set[Entry] = field(default_factory=set)  # its script leads to another start
    erratic: bool = False  # the game does not repeat itself, so a difference shows nothing


def sample(entries: list[Entry]) -> list[Entry]:
    """Evenly spread. Trials count for more, since each was written to show a rule."""
    trials = [entry for entry in entries if entry.purpose == "trial"]
    others = [entry for entry in entries if entry.purpose not in ("trial", "watch")]
    return [
        *trials[:: ceil(len(trials) / TRIALS) or 1],
        *others[:: ceil(len(others) / OTHERS) or 1],
    ]


def played(store: Store, entries: list[Entry]) -> Iterator[Played]:
    """The executions among these, in the order of play, each with its whole script if it has one.

    The executions of one load share a script, which grows from each to the next.
    """
    query = "SELECT script FROM executions WHERE source = ? AND id > ? AND id <= ? ORDER BY id"
    for source, own in groupby(sorted(entries, key=lambda e: (e.source, e.id)), lambda e: e.source):
        whole, last = None, 0
        for entry, trace, script in store.played(list(own), Script):
            if script and script.after:
                for (body,) in store.rows(query, source, last, entry.id):
                    whole = _joined(whole, body and store.unpacked(body, Script))
            else:
                whole = script
            last = entry.id
            yield entry, trace, whole


def _joined(whole: Script | None, part: Script | None) -> Script | None:
    if not (part and part.after):
        return part
    if not whole or len(whole.steps) != part.after:
        return None
    whole.steps += part.steps
    return whole


def audit(client: Client, executions: Iterable[Played], any_seed: bool = False) -> Audit:
    """With `any_seed` the scripts' seeds are guesses, so a difference must not depend on them."""
    found, rerun, doubts = Audit(), _Rerun(client), list[tuple[Trace, Script, Changes]]()
    for entry, trace, script in executions:
        if script is None or script.after:
            continue
        if (changes := rerun.changes(trace, script)) is None:
            found.unreachable.add(entry)
        elif changes == {c[:-1]: c[-1] for c in (*trace.changes, *trace.fact_changes)}:
            found.same.add(entry)
        else:
            found.differing[entry] = trace
            doubts += [(trace, script.copy(), changes)] if len(doubts) < REPEATS else []
    for seed, (trace, script, changes) in enumerate(islice(cycle(doubts), REPEATS)):
        again = replace(script, seed=seed) if any_seed else script
        if _Rerun(client).changes(trace, again) != changes:
            return Audit(found.same, erratic=True)
    return found


def subject_of(trace: Trace) -> tuple[Value, ...]:
    """The command, and the types that it names or that its entities have."""
    types = {entity["id"]: entity.get("type", "") for entity in trace.entities}
    return tuple(types.get(word, word if isinstance(word, str) else "") for word in trace.command)


class _Rerun:
    """Follows the state through a script's replies, so that a later trace goes on from there."""

    def __init__(self, client: Client) -> None:
        self._replayer, self._schema = Replayer(client), client.schema
        self._replies: list[State | Frames] = []
        self._state, self._read = State(client.schema, {}), 0

    def changes(self, trace: Trace, script: Script) -> Changes | None:
        """The changes in the trace's frames now, or None if it does not start as it did.

        Fluents that the trace does not have are left out, since the schema may have grown.
        """
        end = trace.frame + trace.frames
        if not (replies := self._replayer.replies(script, end)):
            return None
        self._go_to(replies, trace.frame)
        if not _starts_in(trace, self._state):
            return None
        known = {name for entity in trace.entities for name in entity}
        known |= {change[2] for change in trace.changes}
        symbols = {fact[0] for fact in (*trace.facts, *trace.fact_changes)}
        changes: Changes = {}
        for reply in replies[self._read :]:
            if isinstance(reply, Frames) and reply.frame <= end:
                changes |= {c[:3]: c[3] for c in reply.changes if c[2] in known}
                changes |= {f[:-1]: f[-1] for f in facts_of(self._schema, reply) if f[0] in symbols}
        return changes

    def _go_to(self, replies: list[State | Frames], frame: int) -> None:
        if replies is not self._replies or frame < self._state.frame:
            self._replies, self._read = replies, 0
        for reply in replies[self._read :]:
            if isinstance(reply, State):
                self._state = reply.copy()
            elif reply.frame > frame:
                return
            else:
                self._state.apply(reply.changes, facts_of(self._schema, reply))
                self._state.frame = reply.frame
            self._read += 1


def _starts_in(trace: Trace, state: State) -> bool:
    before = State.of(state.schema, trace.entities).entities
    return (
        before.keys() == state.entities.keys()
        and all(state.get(e, name) == v for e, own in before.items() for name, v in own.items())
        and all(state.facts.get(fact[:-1]) == fact[-1] for fact in trace.facts)
    )
