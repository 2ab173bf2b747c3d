"""Loosens a sequence of steps into a partial order, held together by causal links.

Each need is linked to the last earlier step that sets its subject. A step that sets the subject of
a link threatens it, and is kept on the side of the link where the sequence had it. Amounts are
different: their order does not matter, so each need is linked to the steps that it draws on.
"""

from collections import defaultdict
from collections.abc import Iterator

import networkx as nx

from drillmaster.kb.relations import Expr, Relation, subject
from drillmaster.kb.situation import Situation
from drillmaster.kb.state import State
from drillmaster.planner.plan import End, Link, Relations, Step

AMOUNTS = ("increase", "decrease")


class Ledger:
    """For each amount, who has supplied how much of what is left."""

    def __init__(self, start: State) -> None:
        self._start = Situation(start)
        self._lots: dict[Expr, dict[End, float]] = {}

    def sources(self, need: Relation) -> list[End]:
        found, wanted = list[End](), need[2] + (need[0] == ">")
        for source, amount in self._of(need[1]).items():
            found += [source] if amount > 0 and wanted > 0 else []
            wanted -= amount
        return found or ["start"]

    def enter(self, number: int, effect: Relation) -> None:
        way, term, amount = effect
        lots = self._of(term)
        if way != "decrease":
            lots[number] = amount
        for source in lots if way == "decrease" else ():
            taken = min(amount, lots[source])
            lots[source], amount = lots[source] - taken, amount - taken

    def _of(self, term: Expr) -> dict[End, float]:
        if term not in self._lots:
            self._lots[term] = {"start": self._start.value(term) or 0}
        return self._lots[term]


def causal_links(steps: tuple[Step, ...], goal: Relations, start: State) -> list[Link]:
    links: list[Link] = []
    writer: dict[Expr, End] = defaultdict(lambda: "start")
    ledger = Ledger(start)
    amounts = {effect[1] for step in steps for effect in step.effects if effect[0] in AMOUNTS}

    def link(need: Relation, target: End) -> Iterator[Link]:
        counted = (
            need[0] in (">=", ">", "=") and need[1] in amounts and not isinstance(need[2], tuple)
        )
        for source in ledger.sources(need) if counted else [writer[subject(need)]]:
            yield Link(source, need, target)

    for number, step in enumerate(steps, 1):
        links += [each for need in step.needs for each in link(need, number)]
        writer |= dict.fromkeys(_written(step, start), number)
        for effect in step.effects:
            if effect[0] in AMOUNTS:
                ledger.enter(number, effect)
    for relation in goal:
        found = list(link(relation, "goal"))
        served = [
            Link(n, relation, "goal") for n, step in enumerate(steps, 1) if relation == step.purpose
        ]
        links += served if served and found[0].source == "start" and len(found) == 1 else found
    return links


def partial_order(steps: tuple[Step, ...], links: list[Link], start: State) -> "nx.DiGraph[int]":
    order: nx.DiGraph[int] = nx.DiGraph()
    order.add_nodes_from(range(1, len(steps) + 1))
    writers: dict[Expr, list[int]] = defaultdict(list)
    latest: dict[object, int] = {}
    for number, step in enumerate(steps, 1):
        for term in _written(step, start):
            writers[term].append(number)
        for actor in step.actors(start.schema):  # an actor does one thing at a time
            order.add_edges_from([(latest[actor], number)] if actor in latest else [])
            latest[actor] = number
    for link in links:
        order.add_edges_from(_protection(link, writers[subject(link.relation)]))
    reduced: nx.DiGraph[int] = nx.transitive_reduction(order)
    return reduced


def makespan(steps: tuple[Step, ...], order: "nx.DiGraph[int]") -> float:
    ends: dict[int, float] = {}
    for number, step in enumerate(steps, 1):
        start = max([step.start or 0, *(ends[n] for n in order.predecessors(number))])
        ends[number] = start + step.frames
    return max(ends.values(), default=0)


def _protection(link: Link, writers: list[int]) -> Iterator[tuple[int, int]]:
    source, target = link.source, link.target
    if isinstance(source, int):
        yield from ((writer, source) for writer in writers if writer < source)
    if isinstance(target, int):
        yield from ((target, writer) for writer in writers if writer > target)
        yield from [(source, target)] if isinstance(source, int) else []


def _written(step: Step, start: State) -> Iterator[Expr]:
    schema = start.schema
    for effect in (*step.effects, *step.side_effects):
        if effect[0] not in AMOUNTS:
            yield subject(effect)
    if step.made:
        yield (schema.role.get("existence"), step.made)
