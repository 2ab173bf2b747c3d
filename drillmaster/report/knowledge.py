"""The page for a knowledge base."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from drillmaster.curricula.bank import Bank
from drillmaster.history import Difference, differences, stage_runs
from drillmaster.kb.events import Event, Knowledge, Precondition
from drillmaster.kb.relations import is_variable, subject, text
from drillmaster.kb.store import Entry, Store
from drillmaster.priors.rts.learning.features import quantities
from drillmaster.priors.rts.learning.generalize import generalize
from drillmaster.report.drawing import Box, Graph, Strip, layered, strip
from drillmaster.report.page import rendered, replay, scene
from drillmaster.thin_spots import gaps

LINKS = 8  # replays for each event
MAX_REPLAYS = 150
MAX_STAGES = 16  # whose events are worked out
SAMPLE = 200  # executions of a command, from which they are


@dataclass(frozen=True)
class Card:
    event: Event
    anchor: str
    interval: tuple[float, float]
    stages: list[tuple[str, int]]  # that gave evidence, the first first
    strips: list[tuple[Precondition, Strip]]
    executions: list[int]


@dataclass(frozen=True)
class Chapter:
    name: str
    rows: list[dict[str, Any]]  # the thesis's table
    changes: list[Difference]
    sampled: bool


class Report:
    def __init__(self, store: Store, knowledge: Knowledge) -> None:
        self.store, self.knowledge, self.schema = store, knowledge, knowledge.schema
        self.entries = {entry.number: entry for entry in store.entries()}
        self.observations = getattr(Bank(store).learner, "by_command", {})

    def html(self, title: str) -> str:
        links = min(LINKS, max(1, MAX_REPLAYS // (len(self.knowledge.events) or 1)))
        cards = [self._card(event, at, links) for at, event in enumerate(self.knowledge.events)]
        replays = {
            number: replay(self.store.trace(number), self.schema)
            | {"title": f"Execution {number}, {self.entries[number].stage}"}
            for card in cards
            for number in card.executions
        }
        return rendered(
            "knowledge.html",
            title=title,
            knowledge=self.knowledge,
            schema=self.schema,
            cards=cards,
            stages=list(dict.fromkeys(entry.stage for entry in self.entries.values())),
            chapters=list(self._chapters()),
            graph=self._enabling(),
            gaps=gaps(self.knowledge),
            data={"scene": scene(self.schema), "replays": replays},
        )

    def _card(self, event: Event, at: int, links: int) -> Card:
        stages = Counter(self.entries[number].stage for number in event.evidence)
        numbers = [] if self.schema.predicates else list(event.evidence)
        strips = [(p, picture) for p in event.preconditions if (picture := self._strip(event, p))]
        sample = numbers[:: math.ceil(len(numbers) / links) or 1]
        return Card(
            event,
            f"event-{at}",
            _wilson(event.probability, event.support),
            list(stages.items()),
            strips,
            sample,
        )

    def _strip(self, event: Event, precondition: Precondition) -> Strip | None:
        """Failures that have another cause are left out."""
        exprs = [
            quantity.expr
            for quantity in quantities(self.schema, self.schema.command[event.command])
        ]
        if (
            self.schema.predicates
            or precondition.flag
            or precondition.op not in (">=", "<=")
            or precondition.quantity not in exprs
        ):
            return None
        column, effects = exprs.index(precondition.quantity), event.prevents or event.effects
        needed = {word for word in subject(effects[0]) if is_variable(word)} if effects else set()
        kinds = set(event.arguments.values())
        outcomes: list[Any] = []
        related = [
            e
            for e in self.knowledge.by_command[event.command]
            if effects and effects[0] in (e.effects if e.success else e.prevents)
        ]
        blamed = {n for e in related if not e.success and e is not event for n in e.evidence} - set(
            event.evidence
        )
        needs = [
            (exprs.index(p.quantity), p)
            for e in related
            if e.success
            for p in e.preconditions
            if p.quantity in exprs and p is not precondition
        ]
        for number, o in self.observations[event.command].items():
            if o.values[column] is None or not (
                needed <= o.entities.keys() and kinds <= set(o.command)
            ):
                continue
            worked = bool(effects) and effects[0] in dict(o.effects)
            other_cause = number in blamed or not all(p.holds(o.values[at]) for at, p in needs)
            other_cause |= (o.lost is None) == (not event.success and bool(event.effects))
            outcomes += [(o.values[column], worked)] if worked or not other_cause else []
        return strip(precondition.bound, precondition.op == ">=", outcomes) if outcomes else None

    def _chapters(self) -> Iterator[Chapter]:
        runs = stage_runs(list(self.entries.values()))
        size = math.ceil(len(runs) / MAX_STAGES) or 1
        before = Knowledge(self.schema)
        for at in range(0, 0 if self.schema.predicates else len(runs), size):
            entries = [entry for run in runs[at : at + size] for entry in run]
            names = dict.fromkeys(entry.stage for entry in (entries[0], entries[-1]))
            after, sampled = self._after(entries, before)
            yield Chapter(
                " to ".join(names),
                _table(entries, before, after),
                differences(before, after),
                sampled,
            )
            before = after

    def _after(self, entries: list[Entry], before: Knowledge) -> tuple[Knowledge, bool]:
        events, sampled = dict(before.by_command), False
        for name in dict.fromkeys(entry.command for entry in entries):
            bank = [
                pair for pair in self.observations[name].items() if pair[0] <= entries[-1].number
            ]
            if len(bank) == len(self.observations[name]):
                events[name] = self.knowledge.by_command[name]
                continue
            sampled |= len(bank) > SAMPLE
            events[name] = generalize(
                self.schema, self.schema.command[name], dict(bank[:: math.ceil(len(bank) / SAMPLE)])
            )
        return Knowledge(
            self.schema, tuple(event for group in events.values() for event in group)
        ), sampled

    def _enabling(self) -> Graph:
        events = {at: e for at, e in enumerate(self.knowledge.events) if e.success}
        edges = [
            (a, b, need)
            for a in events
            for b in events
            for need in _enabled(events[a], events[b], self.schema.stocks)
        ]
        used = list(dict.fromkeys(at for a, b, _ in edges if a != b for at in (a, b)))
        boxes = [_box(events[at], f"#event-{at}", self.schema.stocks) for at in used]
        return layered(
            boxes, ((used.index(a), used.index(b), need) for a, b, need in edges if a != b)
        )


def _enabled(first: Event, second: Event, stocks: list[str]) -> Iterator[str]:
    """The preconditions of the second event that the first can bring about. Prices are left out."""
    made = {e[1][1] for e in first.effects if e[0] == "increase" and e[1][0] == "count"}
    gains = {subject(e)[0] for e in first.effects if e[0] not in ("not", "decrease")} - {
        "count",
        *stocks,
    }
    for need in second.preconditions:
        if is_variable(need.quantity) or need.op not in (">=", "in"):
            continue
        kinds = {"type": need.bound, "count": need.quantity[1:2]}.get(need.quantity[0], ())
        if made.intersection(kinds) or need.quantity[0] in gains:
            yield str(need)


def _box(event: Event, link: str, stocks: list[str]) -> Box:
    kinds = list(event.arguments.values())
    prices = [
        f"{e[2]} {e[1][0]}" for e in event.effects if e[0] == "decrease" and e[1][0] in stocks
    ]
    return Box(
        kinds[0] if kinds else event.command, ", ".join(prices) or text(event.effects[0]), link
    )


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


def _wilson(share: float, evidence: int) -> tuple[float, float]:
    """A 95% interval."""
    weight = 1.96**2 / max(1, evidence)
    middle, half = share + weight / 2, math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return (middle - half) / (1 + weight), (middle + half) / (1 + weight)
