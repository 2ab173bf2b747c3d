"""A trace as what there is to draw, frame by frame. The page's script and the GIF only paint it."""

from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any

from msgspec import Struct, field

from drillmaster.curricula.film import Film, Span
from drillmaster.kb.relations import Command, Id, Value, text
from drillmaster.kb.schema import TERRAIN, Schema
from drillmaster.kb.state import Ground, State, Trace
from drillmaster.priors.genres import is_rts
from drillmaster.render.report.looks import Cast

MAX_CHANGES = 1500  # in one replay; beyond that, some frames are merged
MAX_ROWS = 1000  # in its table of changes
MAX_FACTS = 200  # of its start
MAX_GRID = 256
FEW_STOCKS = 4  # with more, one is shown only once there has been some of it
UNLISTED = ("x", "y", "facing", "sight", "contested")  # roles of the player's attributes

GROUND, FOG, BARS = "#eef1e9", "#39404d", ("#1fa463", "#38a8f0")
VEIL = 0.55  # how much fog hides of terrain that is known
WINDOW = (11, 9)  # cells around the player, on a map over twice as wide


class Mark(Struct, frozen=True, array_like=True):
    look: int
    x: float
    y: float
    faint: int = 0  # only remembered, or not finished
    bars: tuple[int, ...] = ()  # each life, in percent; -1 for one that it lacks
    stock: float = 0  # that it holds


class Shot(Struct, array_like=True):
    """What differs from the shot before. None takes a mark or one of the player's values away."""

    frame: int
    marks: dict[str, Mark | None] = field(default_factory=dict)
    cells: list[tuple[int, int, int]] = field(default_factory=list)  # x, y, look
    values: dict[str, str | None] = field(default_factory=dict)


class Order(Struct, omit_defaults=True):
    text: str
    start: int
    end: int
    actor: str | None = None
    target: str | None = None
    point: tuple[float, float] | None = None


class Row(Struct, array_like=True):
    frame: int
    fluent: str
    before: str
    after: str


class Reel(Struct):
    """Frames count from the trace's start. Without a `view`, the game has no map."""

    frames: int
    orders: list[Order]
    rows: list[Row]  # the changes that no picture shows
    is_cut: bool  # there were more
    start: list[str]  # the facts that no picture shows
    shots: list[Shot] = field(default_factory=list)
    view: tuple[float, ...] = ()  # left, top, width and height of where anything was seen
    grid: bool = False
    fog: bool = False  # beyond our sight; on a grid of turns, only what has never been seen is dark
    follows: str | None = None
    title: str = ""


def reel(
    trace: Trace, cast: Cast, timeline: tuple[Span, ...] | None = None, limit: int = MAX_CHANGES
) -> Reel:
    """Without a `timeline`, it shows the trace's own command."""
    schema = cast.schema
    has_map = bool(schema.position and trace.size)
    spans = (
        (Span(trace.command, trace.frame, trace.frame + trace.frames),)
        if timeline is None
        else timeline
    )
    orders = [_order(schema, c, start - trace.frame, end - trace.frame) for c, start, end in spans]
    rows = list(islice(_rows(trace, schema, has_map), MAX_ROWS + 1))
    facts = _start(trace, schema, has_map)
    facts[MAX_FACTS:] = [f"and {len(facts) - MAX_FACTS:,} more"] if facts[MAX_FACTS:] else []
    found = Reel(trace.frames, orders, rows[:MAX_ROWS], len(rows) > MAX_ROWS, facts)
    if has_map:
        found.shots = list(_shots(trace, cast, 1 + len(trace.changes) // limit))
        radii = (
            values.get(schema.role.get("radius", ""), 0) for values in schema.type_values.values()
        )
        fits = max(trace.size) <= MAX_GRID and all(float(radius) <= 0.5 for radius in radii)
        found.grid = bool(schema.terrain) or fits
        found.view = _view(found, trace.size)
        found.fog = isinstance(trace, Film) and trace.fog and (is_rts(schema) or not schema.terrain)
        found.follows = schema.player if found.shots[0].marks.get(schema.player) else None
    return found


def _order(schema: Schema, command: Command, start: int, end: int) -> Order:
    pairs = zip(schema.command[command[0]].parameters, command[1:], strict=True)
    given: dict[str, Any] = {parameter.kind: value for parameter, value in pairs}
    actor, target = (str(given[kind]) if kind in given else None for kind in ("actor", "entity"))
    point = (given["x"], given["y"]) if {"x", "y"} <= given.keys() else None
    return Order(text(command), start, end, actor, target, point)


def _changes(trace: Trace) -> list[tuple[int, Ground, Value]]:
    """Of entities and facts, in order. Only a film knows the frames of its facts."""
    last = trace.frame + trace.frames
    frames = trace.fact_frames if isinstance(trace, Film) else [last] * len(trace.fact_changes)
    found: list[tuple[int, Ground, Value]] = [
        *((frame, (name, entity), value) for frame, entity, name, value in trace.changes),
        *((frame, f[:-1], f[-1]) for frame, f in zip(frames, trace.fact_changes, strict=True)),
    ]
    return sorted(((min(f, last) - trace.frame, *rest) for f, *rest in found), key=lambda c: c[0])  # type: ignore[misc]


def _is_own(fluent: Ground, schema: Schema) -> bool:
    return fluent[0] == "type" or fluent[0] in schema.attribute


def _rows(trace: Trace, schema: Schema, has_map: bool) -> Iterator[Row]:
    if has_map and not schema.predicates:
        return
    known = trace.start(schema).fluents()
    for frame, fluent, value in _changes(trace):
        is_flag = schema.kinds.get(str(fluent[0])) == "flag"
        old, known[fluent] = known.get(fluent, 0 if is_flag else None), value
        if old != value and not (has_map and (fluent[0] == TERRAIN or _is_own(fluent, schema))):
            shown = (
                str(bool(v)).lower() if is_flag else "" if v is None else text(v)
                for v in (old, value)
            )
            yield Row(frame, text(fluent), *shown)


def _start(trace: Trace, schema: Schema, has_map: bool) -> list[str]:
    own = [(n, e["id"], v) for e in trace.entities for n, v in e.items() if n != "id"]
    facts = [*([] if has_map else own), *(fact for fact in trace.facts if fact[0] != TERRAIN)]
    flags = {name for name, kind in schema.kinds.items() if kind == "flag"}
    return [
        text(fact[:-1] if fact[0] in flags else ("=", fact[:-1], fact[-1]))
        for fact in facts
        if fact[-1] or fact[0] not in flags
    ]


def _shots(trace: Trace, cast: Cast, step: int) -> Iterator[Shot]:
    schema, state = cast.schema, trace.start(cast.schema)
    marks: dict[Id, Mark | None] = {}

    def shot(frame: int, changed: dict[Ground, Any]) -> Shot:
        found = Shot(frame)
        entities: list[Any] = [fluent[1] for fluent in changed if _is_own(fluent, schema)]
        for entity in dict.fromkeys(entities):
            if (mark := _mark(state, entity, cast)) != marks.get(entity):
                marks[entity] = found.marks[str(entity)] = mark
        for fluent, value in changed.items():
            match fluent:
                case (name, int(x), int(y)) if name == TERRAIN:
                    found.cells.append((x, y, cast.cell(value)))
                case (str(name), schema.player) if _is_listed(name, schema):
                    found.values[name] = _value(name, value, schema)
        return found

    few = len(schema.stocks) <= FEW_STOCKS
    yield shot(
        0, {f: v for f, v in state.fluents().items() if v or few or f[0] not in schema.stocks}
    )
    for frame, group in groupby(_changes(trace), key=lambda change: -(-change[0] // step) * step):
        changed = {fluent: value for _, fluent, value in group}
        for fluent, value in changed.items():
            if _is_own(fluent, schema):
                state.set(fluent[1], str(fluent[0]), value)  # type: ignore[arg-type]
        if (next_ := shot(min(frame, trace.frames), changed)).marks or next_.cells or next_.values:
            yield next_


def _mark(state: State, entity: Id, cast: Cast) -> Mark | None:
    """None for the dead, and for what is off the map, such as a thing that is carried."""
    schema, place = state.schema, state.position(entity)
    if not (place and state.exists(entity)) or min(place) < 0:
        return None
    is_clear = state.by_role(entity, "visible", 1) and state.by_role(entity, "ready", 1)
    bars = [-1] * len(schema.lives)
    for at, life in enumerate(schema.lives):
        now, full = state.get(entity, life), state.get(entity, schema.attribute[life].limit or "")
        if full and now is not None and state.by_role(entity, "owner") != "neutral":
            bars[at] = min(100, round(100 * now / full))
    stocks = [] if entity == schema.player else schema.stocks
    held = sum(state.get(entity, stock) or 0 for stock in stocks) + state.by_role(entity, "load")
    return Mark(cast.entity(state, entity), *place, int(not is_clear), tuple(bars), held)


def _is_listed(name: str, schema: Schema) -> bool:
    is_limit = any(attribute.limit == name for attribute in schema.attributes)
    return name in schema.attribute and schema.attribute[name].role not in UNLISTED and not is_limit


def _value(name: str, value: Value, schema: Schema) -> str | None:
    if schema.kinds[name] == "flag":
        return name if value else None
    return f"{name} {text(value)}"


def _view(found: Reel, size: tuple[float, ...]) -> tuple[float, ...]:
    """The known terrain, a whole grid, or else the part of the map in which anything happens."""
    cells = [(x, y) for shot in found.shots for x, y, _ in shot.cells]
    places = [(m.x, m.y) for shot in found.shots for m in shot.marks.values() if m]
    places += [order.point for order in found.orders if order.point and not found.grid]
    if not (cells or (places and not found.grid)):
        return (0, 0, *size)
    before, after = (0.0, 1.0) if cells else (max(size) / 8,) * 2
    xs, ys = zip(*cells, *places, strict=True)
    left, top = max(0, min(xs) - before), max(0, min(ys) - before)
    return left, top, min(size[0], max(xs) + after) - left, min(size[1], max(ys) + after) - top
