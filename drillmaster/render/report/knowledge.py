"""The page for a knowledge base."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import permutations
from typing import Any

from drillmaster.curricula.bank import Bank
from drillmaster.kb.events import WORLD, Event, Knowledge, Precondition
from drillmaster.kb.garbage import uncollected
from drillmaster.kb.relations import is_variable, subject, text
from drillmaster.kb.schema import Schema
from drillmaster.kb.store import Store
from drillmaster.learner.checking import Starts
from drillmaster.priors.genres import is_rts
from drillmaster.priors.rts import is_order
from drillmaster.priors.rts.learning.features import quantities
from drillmaster.priors.rts.matches.divided import orders_of
from drillmaster.render.english import phrases, sentences
from drillmaster.render.gaps import gaps
from drillmaster.render.report.enabling import enabled
from drillmaster.render.report.graphs import Box, Edge, layered
from drillmaster.render.report.looks import Cast
from drillmaster.render.report.page import rendered, script_data
from drillmaster.render.report.reel import Reel, reel
from drillmaster.render.report.stages import Chapter, chapters
from drillmaster.render.report.strips import Strip, strip

LINKS = 8  # replays for each event
MAX_REPLAYS = 150
MAX_PLOTTED, MAX_FORECASTS = 2000, 500  # executions of a command; the latter need a fight each

After = Callable[[int], Knowledge]  # gives the events as they were after an execution


@dataclass(frozen=True)
class Card:
    event: Event
    anchor: str
    interval: tuple[float, float]
    stages: list[tuple[str, int]]  # that gave evidence, the first first
    strips: list[tuple[Precondition, Strip]]
    executions: list[int]

    @property
    def commonest(self) -> str | None:
        """A later stage with most of its executions. A recording's share of them is not known."""
        first, second, *_ = [*Counter(dict(self.stages)).most_common(2), ("", 0), ("", 0)]
        is_news = first[1] > second[1] > 0 and first != self.stages[0]
        return first[0] if is_news and not self.event.steps else None


class Report:
    budget = 2000  # executions to learn from again, for the events of earlier stages

    def __init__(self, store: Store, knowledge: Knowledge, after: After) -> None:
        self.store, self.knowledge, self.schema = store, knowledge, knowledge.schema
        self._after = after
        self.entries = {entry.number: entry for entry in store.entries()}
        self.numbers: dict[str, list[int]] = defaultdict(list)  # by command; a recording has none
        for number, entry in self.entries.items():
            self.numbers[entry.command].append(number)
        self._starts: dict[str, tuple[list[int], Starts]] = {}

    @uncollected()
    def html(self, title: str) -> str:
        links = min(LINKS, max(1, MAX_REPLAYS // (len(self.knowledge.events) or 1)))
        cards = [self._card(event, at, links) for at, event in enumerate(self.knowledge.events)]
        cast, reels = Cast(self.schema), dict[str, Reel]()
        for number in dict.fromkeys(number for card in cards for number in card.executions):
            reels[str(number)] = reel(self.store.trace(number), cast)
            reels[str(number)].title = f"Execution {number}, {self.entries[number].stage}"
        boxes, edges = self._enabling()
        return rendered(
            "knowledge.html",
            title=title,
            knowledge=self.knowledge,
            schema=self.schema,
            cards=cards,
            commands=[*self.knowledge.executions, *[WORLD] * bool(self.knowledge.world)],
            stages=list(dict.fromkeys(entry.stage for entry in self.entries.values())),
            chapters=self._chapters(),
            boxes=boxes,
            edges=edges,
            graph=layered(boxes, edges, shared=True),
            is_rts=is_rts(self.schema),
            gaps=gaps(self.knowledge, self.entries.values()),
            data=script_data(cast, reels),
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
        return self._plot(event, precondition, outcomes, len(numbers))

    def _plot(
        self, event: Event, need: Precondition, outcomes: list[tuple[float, bool]], sample: int
    ) -> Strip | None:
        if not outcomes:
            return None
        picture = strip(need.bound, need.op == ">=", outcomes)
        total = len(self.numbers[event.command])
        return replace(picture, total=total) if sample < total else picture

    def _chapters(self) -> list[Chapter]:
        if self.numbers[""]:
            return []
        return list(chapters(list(self.entries.values()), self.knowledge, self._after, self.budget))

    def _enabled(self, first: Event, second: Event) -> Iterator[Precondition]:
        return enabled(first, second, self.schema)

    def _enabling(self) -> tuple[list[Box], list[Edge]]:
        """The world's needs, and one that most commands have, would tie everything together."""
        events = {at: e for at, e in enumerate(self.knowledge.events) if e.success and e.effects}
        common = sentences.common_needs(self.knowledge)
        edges = [
            Edge(a, b, phrases.need(need, events[b], self.schema))
            for a, b in permutations(events, 2)
            for need in self._enabled(events[a], events[b])
            if need not in common and events[b].command != WORLD
        ]
        used = list(dict.fromkeys(at for a, b, _ in edges for at in (a, b)))
        boxes = [_box(events[at], f"#event-{at}", self.schema) for at in used]
        return boxes, [Edge(used.index(a), used.index(b), need) for a, b, need in edges]


class RtsReport(Report):
    """For the events of the RTS prior, which rest on its observations."""

    def __init__(self, store: Store, knowledge: Knowledge, after: After) -> None:
        bank = Bank(store)
        super().__init__(store, knowledge, bank.knowledge_after)
        # Reading the bank counts too, since each stage also means fitting the laws of a fight.
        self.budget = max(1000, 8000 - len(self.entries))
        orders = orders_of(bank.learner)
        orders.cover()
        self._observations = cache(partial(orders.sample, most=MAX_FORECASTS))

    def _strip(self, event: Event, precondition: Precondition) -> Strip | None:
        if not is_order(event.command, self.schema):
            return super()._strip(event, precondition)
        outcomes = self._outcomes(event, precondition)
        return self._plot(event, precondition, outcomes, len(self._observations(event.command)))

    def _outcomes(self, event: Event, precondition: Precondition) -> list[tuple[float, bool]]:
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
            return []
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
        for number, o in self._observations(event.command).items():
            if o.values[column] is None or not (
                needed <= o.entities.keys() and kinds <= set(o.command)
            ):
                continue
            worked = bool(effects) and effects[0] in dict(o.effects)
            other_cause = number in blamed or not all(p.holds(o.values[at]) for at, p in needs)
            other_cause |= (o.lost is None) == (not event.success and bool(event.effects))
            outcomes += [(o.values[column], worked)] if worked or not other_cause else []
        return outcomes

    def _enabled(self, first: Event, second: Event) -> Iterator[Precondition]:
        """The preconditions of the second event that the first can bring about. Prices are left out."""
        if not (is_order(first.command, self.schema) and is_order(second.command, self.schema)):
            return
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
                yield need


@uncollected()
def report_of(store: Store, knowledge: Knowledge, after: After) -> Report:
    return (RtsReport if is_rts(knowledge.schema) else Report)(store, knowledge, after)


def _thinned(numbers: list[int], most: int) -> list[int]:
    return numbers[:: math.ceil(len(numbers) / most) or 1]


def _box(event: Event, link: str, schema: Schema) -> Box:
    title = " ".join([phrases.command_of(event), *map(str, event.arguments.values())])
    prices = [
        f"{e[1][0]}: {text(e[2])}"
        for e in event.effects
        if e[0] == "decrease" and len(e) > 2 and e[1][0] in schema.stocks
    ]
    is_named = prices and event.arguments
    return Box(title, tuple(prices) if is_named else (sentences.gist(event, schema),), link)


def _wilson(share: float, evidence: int) -> tuple[float, float]:
    """A 95% interval."""
    weight = 1.96**2 / max(1, evidence)
    middle, half = share + weight / 2, math.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return (middle - half) / (1 + weight), (middle + half) / (1 + weight)
