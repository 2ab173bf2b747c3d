"""The page for a knowledge base."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from drillmaster import words
from drillmaster.curricula.bank import Bank
from drillmaster.history import Difference, differences, stage_runs
from drillmaster.kb.events import WORLD, Event, Knowledge, Precondition
from drillmaster.kb.relations import is_variable, subject, text
from drillmaster.kb.store import Entry, Store
from drillmaster.learner.checking import Starts
from drillmaster.learner.learning import learn
from drillmaster.priors.rts import is_rts
from drillmaster.priors.rts.learning.features import quantities
from drillmaster.priors.rts.learning.generalize import generalize
from drillmaster.priors.rts.learning.observations import Observations
from drillmaster.report.drawing import Box, Graph, Strip, layered, strip
from drillmaster.report.enabling import enabled
from drillmaster.report.page import rendered, replay, scene
from drillmaster.thin_spots import gaps

LINKS = 8  # replays for each event
MAX_REPLAYS = 150
MAX_STAGES = 16  # whose events are worked out
SAMPLE = 200  # executions of a command, from which they are
MAX_PLOTTED = 2000  # executions of a command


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
        self.numbers: dict[str, list[int]] = defaultdict(list)  # by command; a recording has none
        for number, entry in self.entries.items():
            self.numbers[entry.command].append(number)
        self._starts: dict[str, tuple[list[int], Starts]] = {}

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
            commands=[*self.knowledge.executions, *[WORLD] * bool(self.knowledge.world)],
            stages=list(dict.fromkeys(entry.stage for entry in self.entries.values())),
            chapters=list(self._chapters()),
            graph=self._enabling(),
            gaps=gaps(self.knowledge, self.entries.values()),
            data={"scene": scene(self.schema), "replays": replays},
        )

    def _card(self, event: Event, at: int, links: int) -> Card:
        stages = Counter(self.entries[number].stage for number in event.evidence)
        numbers = [number for number in event.evidence if self.entries[number].command]
        strips = [(p, picture) for p in event.preconditions if (picture := self._strip(event, p))]
        sample = _thinned(numbers, links)
        return Card(
            event,
            f"event-{at}",
            _wilson(event.probability, event.tried or event.support),
            list(stages.items()),
            strips,
            sample,
        )

    def _strip(self, event: Event, precondition: Precondition) -> Strip | None:
        """Executions that miss another of its preconditions are left out."""
        numeric = isinstance(precondition.bound, int | float) and not precondition.flag
        if not numeric or event.command == WORLD or not self.numbers[event.command]:
            return None
        if event.command not in self._starts:
            numbers = _thinned(self.numbers[event.command], MAX_PLOTTED)
            traces = list(map(self.store.trace, numbers))
            self._starts[event.command] = numbers, Starts(self.schema, traces)
        numbers, starts = self._starts[event.command]
        others = [starts.holds(p) for p in event.preconditions if p is not precondition]
        alike = (e for e in self.knowledge.by_command[event.command] if e.success)
        worked = {number for each in alike for number in each.evidence}
        outcomes = [
            (float(value), numbers[at] in worked)
            for at, value in enumerate(starts.values(precondition.quantity))
            if isinstance(value, int | float) and all(holds[at] for holds in others)
        ]
        if not outcomes:
            return None
        picture = strip(precondition.bound, precondition.op == ">=", outcomes)
        thinned = len(numbers) < len(self.numbers[event.command])
        return replace(picture, total=len(self.numbers[event.command])) if thinned else picture

    def _chapters(self) -> Iterator[Chapter]:
        runs = stage_runs(list(self.entries.values()))
        size = math.ceil(len(runs) / MAX_STAGES) or 1
        before = Knowledge(self.schema)
        for at in range(0, 0 if self.numbers[""] else len(runs), size):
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
        """The events after these entries, and whether they are from a sample."""
        if (last := entries[-1].number) == max(self.entries):
            return self.knowledge, False
        banks = [[number for number in bank if number <= last] for bank in self.numbers.values()]
        chosen = sorted(number for bank in banks for number in _thinned(bank, SAMPLE))
        learned = learn(self.schema, ((number, self.store.trace(number)) for number in chosen))
        return learned, len(chosen) < sum(map(len, banks))

    def _enabled(self, first: Event, second: Event) -> Iterator[str]:
        return enabled(first, second, self.schema)

    def _enabling(self) -> Graph:
        events = {at: e for at, e in enumerate(self.knowledge.events) if e.success and e.effects}
        edges = [
            (a, b, need)
            for a in events
            for b in events
            for need in self._enabled(events[a], events[b])
        ]
        used = list(dict.fromkeys(at for a, b, _ in edges if a != b for at in (a, b)))
        boxes = [_box(events[at], f"#event-{at}", self.schema.stocks) for at in used]
        return layered(
            boxes, ((used.index(a), used.index(b), need) for a, b, need in edges if a != b)
        )


class RtsReport(Report):
    """For the events of the RTS prior, which rest on its observations."""

    def __init__(self, store: Store, knowledge: Knowledge) -> None:
        super().__init__(store, knowledge)
        learner = Bank(store).learner
        assert isinstance(learner, Observations)
        self.observations = learner.by_command

    def _strip(self, event: Event, precondition: Precondition) -> Strip | None:
        """Failures that have another cause are left out."""
        exprs = [
            quantity.expr
            for quantity in quantities(self.schema, self.schema.command[event.command])
        ]
        if (
            precondition.flag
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

    def _enabled(self, first: Event, second: Event) -> Iterator[str]:
        """The preconditions of the second event that the first can bring about. Prices are left out."""
        made = {e[1][1] for e in first.effects if e[0] == "increase" and e[1][0] == "count"}
        gains = {subject(e)[0] for e in first.effects if e[0] not in ("not", "decrease")} - {
            "count",
            *self.schema.stocks,
        }
        for need in second.preconditions:
            if is_variable(need.quantity) or need.op not in (">=", "in"):
                continue
            kinds = {"type": need.bound, "count": need.quantity[1:2]}.get(need.quantity[0], ())
            if made.intersection(kinds) or need.quantity[0] in gains:
                yield str(need)


def report_of(store: Store, knowledge: Knowledge) -> Report:
    return (RtsReport if is_rts(knowledge.schema) else Report)(store, knowledge)


def _thinned(numbers: list[int], most: int) -> list[int]:
    return numbers[:: math.ceil(len(numbers) / most) or 1]


def _box(event: Event, link: str, stocks: list[str]) -> Box:
    kinds = list(map(str, event.arguments.values()))
    prices = [
        f"{text(e[2])} {e[1][0]}"
        for e in event.effects
        if e[0] == "decrease" and len(e) > 2 and e[1][0] in stocks
    ]
    return Box(
        kinds[0] if kinds else words.command_of(event),
        ", ".join(prices) or text(event.effects[0]),
        link,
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
