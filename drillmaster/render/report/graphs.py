"""Boxes and arrows, laid out by Graphviz's dot. The templates turn the coordinates into SVG."""

import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any, NamedTuple

LETTER, LINE, PADDING = 7.3, 15, 7  # pixels, for the page's fixed-width type
COLUMNS = 26
MAX_ARROWS = 200  # beyond which a picture says less than a table
POINTS = 72  # to an inch

_wrap = textwrap.TextWrapper(COLUMNS, break_long_words=False, break_on_hyphens=False).wrap


class Edge(NamedTuple):
    source: int
    target: int
    label: str = ""  # none, if it only orders the two


@dataclass(frozen=True)
class Box:
    title: str
    details: tuple[str, ...] = ()
    link: str = ""
    is_label: bool = False  # of the arrows that pass through it
    x: float = 0  # of its middle
    y: float = 0

    @property
    def lines(self) -> list[tuple[str, bool]]:
        """Each with whether it is of the title. Nothing is cut."""
        parts = [(self.title, True), *((detail, False) for detail in self.details)]
        return [(line, bold) for part, bold in parts for line in _wrap(part)]

    @property
    def width(self) -> float:
        longest = max((len(line) for line, _ in self.lines), default=1)
        return round(longest * LETTER + 2 * self.padding)

    @property
    def height(self) -> float:
        return len(self.lines) * LINE + 2 * self.padding

    @property
    def padding(self) -> float:
        return 2 if self.is_label else PADDING


class Arrow(NamedTuple):
    path: str
    is_order: bool


@dataclass(frozen=True)
class Graph:
    boxes: list[Box]
    arrows: list[Arrow]
    width: float
    height: float


def layered(boxes: list[Box], edges: Iterable[Edge], shared: bool = False) -> Graph | None:
    """None if there is no picture to give; the pages then have their tables.

    With `shared`, all that lead to a label lead to all that it leads to, so it is drawn once.
    """
    boxes, links = _with_labels(boxes, edges, shared)
    if not 0 < len(links) <= MAX_ARROWS or not find_spec("pygraphviz"):
        return None
    from pygraphviz import AGraph

    graph = AGraph(directed=True, nodesep=0.2, ranksep=0.5)
    for at, box in enumerate(boxes):  # only sizes go in, so no text is ever read as dot's syntax
        size = {"width": box.width / POINTS, "height": box.height / POINTS}
        graph.add_node(at, label="", shape="box", fixedsize=True, **size)
    graph.add_edges_from(links, arrowhead="none")
    graph.layout("dot")
    width, height = map(float, graph.graph_attr["bb"].split(",")[2:])

    def point(pair: str) -> Any:
        x, y = map(float, pair.split(","))
        return round(x, 1), round(height - y, 1)

    places = [point(graph.get_node(at).attr["pos"]) for at in range(len(boxes))]
    arrows = []
    for source, target in links:
        start, *rest = map(point, graph.get_edge(source, target).attr["pos"].split())
        path = "M{} {}C".format(*start) + " ".join(f"{x} {y}" for x, y in rest)
        is_order = not (boxes[source].is_label or boxes[target].is_label)
        arrows.append(Arrow(path, is_order))
    placed = [replace(box, x=x, y=y) for box, (x, y) in zip(boxes, places, strict=True)]
    return Graph(placed, arrows, width, height)


def _with_labels(
    boxes: list[Box], edges: Iterable[Edge], shared: bool
) -> tuple[list[Box], list[tuple[int, int]]]:
    """A label is a box too, so no arrow runs through it. Arrows from one box share equal ones."""
    edges = list(edges)
    caused = {(source, target) for source, target, label in edges if label}
    labels: dict[tuple[int | None, str], int] = {}
    links: dict[tuple[int, int], None] = {}
    for source, target, label in edges:
        if label:
            key = (None if shared else source, label)
            at = labels.setdefault(key, len(boxes) + len(labels))
            links |= dict.fromkeys([(source, at), (at, target)])
        elif (source, target) not in caused:
            links[source, target] = None
    return [*boxes, *(Box("", (label,), is_label=True) for _, label in labels)], list(links)
