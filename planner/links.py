"""Loosens a sequence of steps into a partial order, held together by causal links.

Each need is linked to the last earlier step that changes its subject. A step that changes the
subject of a link threatens it, and is kept on the side of the link where the sequence had it.
"""

from collections import defaultdict
from collections.abc import Iterator

import networkx as nx

from kb.relations import Expr, Relation, subject
from kb.schema import Schema
from planner.plan import End, Link, Step


def causal_links(steps: tuple[Step, ...], goal: tuple[Relation, ...], schema: Schema) -> list[Link]:
    links: list[Link] = []
    writer: dict[Expr, End] = defaultdict(lambda: "start")
    for number, step in enumerate(steps, 1):
        links += [Link(writer[subject(need)], need, number) for need in step.needs]
        writer |= dict.fromkeys(_written(step, schema), number)
    for relation in goal:
        served: list[End] = [n for n, step in enumerate(steps, 1) if relation == step.purpose]
        sources = served or [writer[subject(relation)]]
        links += [Link(source, relation, "goal") for source in sources]
    return links


def partial_order(steps: tuple[Step, ...], links: list[Link], schema: Schema) -> "nx.DiGraph[int]":
    order: nx.DiGraph[int] = nx.DiGraph()
    order.add_nodes_from(range(1, len(steps) + 1))
    writers: dict[Expr, list[int]] = defaultdict(list)
    for number, step in enumerate(steps, 1):
        for term in _written(step, schema):
            writers[term].append(number)
    for link in links:
        order.add_edges_from(_protection(link, writers[subject(link.relation)]))
    latest: dict[object, int] = {}
    for number, step in enumerate(steps, 1):  # a unit does one thing at a time
        actor = schema.actor(step.command)
        order.add_edges_from([(latest[actor], number)] if actor in latest else [])
        latest[actor] = number
    reduced: nx.DiGraph[int] = nx.transitive_reduction(order)
    return reduced


def makespan(steps: tuple[Step, ...], order: "nx.DiGraph[int]") -> float:
    ends: dict[int, float] = {}
    for number, step in enumerate(steps, 1):
        ends[number] = step.frames + max((ends[n] for n in order.predecessors(number)), default=0)
    return max(ends.values(), default=0)


def _protection(link: Link, writers: list[int]) -> Iterator[tuple[int, int]]:
    source, target = link.source, link.target
    if isinstance(source, int):
        yield from ((writer, source) for writer in writers if writer < source)
    if isinstance(target, int):
        yield from ((target, writer) for writer in writers if writer > target)
        yield from [(source, target)] if isinstance(source, int) else []


def _written(step: Step, schema: Schema) -> Iterator[Expr]:
    yield from map(subject, step.effects)
    for effect in step.side_effects:
        if effect[0] == "near":
            yield from ((axis, effect[1]) for axis in schema.position)
