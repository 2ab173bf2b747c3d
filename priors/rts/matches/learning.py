"""Sets the executions of primitive commands before the general learner.

Each is cut down to its actor, the cell that it aims at and the player, so that it does not matter what
else went on. A command is a matter of its own for each type of actor, and for each type that it makes.
The figures that a schema gives its types are withheld.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from drillmaster.kb.events import OTHERWISE, Event, Knowledge, Precondition
from drillmaster.kb.relations import atoms
from drillmaster.kb.schema import TERRAIN, EntityType, Schema, Signature
from drillmaster.kb.state import Trace
from drillmaster.learner.memory import Entry, Memory
from drillmaster.priors.genres import without_priors
from drillmaster.priors.rts.situation import given_to

SHOWN = ("x", "y", "owner", "life", "stock", "load", "existence")  # the roles that are kept


class Variant(NamedTuple):
    command: str
    actor: Any
    product: Any


def narrow_schema(schema: Schema) -> Schema:
    narrow = Schema(
        schema.game,
        tuple(EntityType(kind.name) for kind in schema.types),
        tuple(replace(a, limit=None) for a in schema.attributes if a.role in SHOWN),
        tuple(command for command in schema.commands if command.primitive),
        terrain=schema.terrain,
        owners=schema.owners,
        player=schema.player,
        rivals=schema.rivals,
    )
    return without_priors(narrow)


class Primitives(Memory):
    def __init__(self, stored: Knowledge) -> None:
        super().__init__(stored)
        self._narrow = narrow_schema(stored.schema)
        self._known: dict[tuple[Variant, tuple[int, ...]], Knowledge] = {}

    def _learned(self, entries: list[Entry]) -> Knowledge:
        from drillmaster.learner.learning import learn  # loads numpy

        groups: dict[Variant, dict[int, Trace]] = defaultdict(dict)
        for number, trace in entries:
            assert isinstance(trace, Trace)
            groups[_variant(self._narrow, trace)][number] = trace
        events: dict[str, list[Event]] = defaultdict(list)
        predicted: Counter[str] = Counter()
        for variant, traces in groups.items():
            if (key := (variant, tuple(traces))) not in self._known:
                narrow = [(n, narrowed(self._narrow, trace)) for n, trace in traces.items()]
                self._known[key] = learn(self._narrow, narrow)
            found, signature = self._known[key], self._narrow.command[variant.command]
            events[variant.command] += [
                _for(variant, signature, event, traces) for event in found.events
            ]
            predicted.update(found.predicted)
        executions = Counter(entry[1].command[0] for entry in entries)  # type: ignore[union-attr]
        merged = (event for name in self._narrow.command for event in _merged(events[name]))
        return Knowledge(self._schema, tuple(merged), dict(executions), dict(predicted))


def _aim(signature: Signature, trace: Trace) -> tuple[Any, ...]:
    return tuple(map(given_to(signature, trace.command).get, "xy"))


def _variant(schema: Schema, trace: Trace) -> Variant:
    given = given_to(schema.command[trace.command[0]], trace.command)
    actor = next((e.get("type") for e in trace.entities if e["id"] == given["actor"]), None)
    return Variant(trace.command[0], actor, given.get("type"))


def narrowed(schema: Schema, trace: Trace) -> Trace:
    signature, start, end = schema.command[trace.command[0]], trace.start(schema), trace.end(schema)
    given, aim = given_to(signature, trace.command), _aim(signature, trace)
    there = [e for e in start.living() if start.position(e) == aim]
    made = [e for e in end.living() if e not in start.entities and end.position(e) == aim]
    kept = {given["actor"], given.get("entity", schema.player), schema.player, *there, *made}
    names = {"id", "type", *schema.attribute}
    cells = {aim, *map(start.position, kept)}
    return replace(
        trace,
        entities=[
            {k: v for k, v in e.items() if k in names} for e in trace.entities if e["id"] in kept
        ],
        changes=[change for change in trace.changes if change[1] in kept and change[2] in names],
        facts=[fact for fact in trace.facts if fact[0] == TERRAIN and fact[1:3] in cells],
        frames=trace.ended or trace.frames,
        shared=False,
    )


def _for(variant: Variant, signature: Signature, event: Event, traces: dict[int, Trace]) -> Event:
    if OTHERWISE in event.preconditions:
        return event
    own = [Precondition(("type", signature.variable("actor")), "in", (variant.actor,))]
    if variant.product:
        own.append(Precondition(signature.variable("type"), "in", (variant.product,)))
    others = [p for p in event.preconditions if all(p.quantity != q.quantity for q in own)]
    ground = (TERRAIN, signature.variable("x"), signature.variable("y"))
    if ground[1] and not any(TERRAIN in atoms(p.relation) for p in others):  # no failure told
        aimed = (traces[n] for n in event.evidence)
        kinds = {f[3] for t in aimed for f in t.facts if f[1:3] == _aim(signature, t)}
        others.append(Precondition(ground, "in", tuple(sorted(kinds)), confirmed=False))
    return replace(event, preconditions=(*own, *others), duration=event.usual_frames)


def _merged(events: list[Event]) -> Iterator[Event]:
    """One fail event stands for those of all variants."""
    yield from (event for event in events if OTHERWISE not in event.preconditions)
    if idle := [event for event in events if OTHERWISE in event.preconditions]:
        tried, matched = sum(e.tried for e in idle), sum(e.matched for e in idle)
        evidence = tuple(sorted(number for event in idle for number in event.evidence))
        yield replace(
            idle[0],
            probability=round((matched + 0.5) / (tried + 1), 3),
            tried=tried,
            matched=matched,
            evidence=evidence,
            entities=(),
        )
