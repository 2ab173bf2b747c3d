"""Coordinates for the page's pictures. The templates turn them into SVG."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from random import Random

import networkx as nx

BOX, GAP = (215, 44), (55, 12)
PLOT_WIDTH = 420
MAX_DOTS = 120  # of each outcome


@dataclass(frozen=True)
class Box:
    title: str
    detail: str
    link: str
    x: float = 0
    y: float = 0


@dataclass(frozen=True)
class Graph:
    boxes: list[Box]
    arrows: list[tuple[str, str]]  # an SVG path, and its label
    width: float
    height: float


def layered(boxes: list[Box], edges: Iterable[tuple[int, int, str]]) -> Graph:
    """Each box stands to the right of those that lead to it; boxes in a cycle share a column."""
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(range(len(boxes)))
    labels: dict[tuple[int, int], list[str]] = {}
    for source, target, label in edges:
        if source != target:
            labels.setdefault((source, target), []).append(label)
    graph.add_edges_from(labels)
    groups, placed = nx.condensation(graph), dict[int, Box]()
    for column, layer in enumerate(nx.topological_generations(groups)):
        members = sorted(member for group in layer for member in groups.nodes[group]["members"])
        members.sort(
            key=lambda m: min(
                (placed[p].y for p in graph.predecessors(m) if p in placed),
                default=-graph.out_degree(m),
            )
        )
        for row, at in enumerate(members):
            box = boxes[at]
            placed[at] = Box(
                box.title,
                box.detail,
                box.link,
                2 + column * (BOX[0] + GAP[0]),
                2 + row * (BOX[1] + GAP[1]),
            )
    arrows = [(_curve(placed[a], placed[b]), " ".join(words)) for (a, b), words in labels.items()]
    width = max((box.x for box in placed.values()), default=0) + BOX[0] + GAP[0]
    return Graph(
        list(placed.values()),
        arrows,
        width,
        max((b.y for b in placed.values()), default=0) + BOX[1] + 4,
    )


def _curve(a: Box, b: Box) -> str:
    x1, y1, y2 = a.x + BOX[0], a.y + BOX[1] / 2, b.y + BOX[1] / 2
    x2, bend = (b.x, -GAP[0] * 0.6) if b.x > a.x else (b.x + BOX[0], GAP[0] * 0.6)
    return f"M{x1} {y1}C{x1 + GAP[0] * 0.6} {y1} {x2 + bend} {y2} {x2} {y2}"


@dataclass(frozen=True)
class Strip:
    """Outcomes along one quantity, around a bound."""

    dots: list[tuple[float, float, bool]]  # x, y, and whether it was a success
    bound: float
    above: bool  # the precondition holds to the right of the bound
    ticks: list[tuple[float, str]]
    shown: int
    total: int


def strip(bound: float, above: bool, outcomes: list[tuple[float, bool]]) -> Strip:
    """The axis covers the bound's neighbourhood; values beyond it are drawn at its ends."""
    values = [value for value, _ in outcomes]
    reach = 1.5 * max(abs(bound), 1)
    low, high = max(min(bound, *values), bound - reach), min(max(bound, *values), bound + reach)

    def x(value: float) -> float:
        return round(
            70 + (PLOT_WIDTH - 95) * (min(max(value, low), high) - low) / (high - low or 1), 1
        )

    dice, dots = Random(0), []
    for success in (True, False):
        group = [value for value, outcome in outcomes if outcome == success]
        thinned = group[:: math.ceil(len(group) / MAX_DOTS) or 1]
        dots += [
            (x(value), round((16 if success else 44) + dice.uniform(-8, 8), 1), success)
            for value in thinned
        ]
    ends = [(low, "≤ " * (min(values) < low)), (high, "≥ " * (max(values) > high))]
    ticks = [
        (x(value), f"{sign}{value:.3g}") for value, sign in ends if abs(x(value) - x(bound)) > 45
    ]
    return Strip(
        dots, x(bound), above, [*ticks, (x(bound), f"{bound:g}")], len(dots), len(outcomes)
    )
