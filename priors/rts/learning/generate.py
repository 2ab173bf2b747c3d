"""Generate: one trace becomes an observation, the most specific event that describes it.

Its preconditions are the value of every quantity at the start. A change may have several
readings (x became 700, became ?x, rose by 600); all are kept, for generalize to choose from.
The observation is a failure if nothing came of it before the actor was lost, or at all.
"""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import Any

from msgspec import Struct

from drillmaster.kb.relations import Command, Expr, Id, Relation, Value, frozen, subject
from drillmaster.kb.schema import UNDER_WAY, Attribute, Schema
from drillmaster.kb.state import Entity, State, Trace
from drillmaster.priors.rts.battlefield import gap_between, hostiles_in
from drillmaster.priors.rts.fights.footage import Footage, footage_of
from drillmaster.priors.rts.learning.features import entity_variables, forecasts
from drillmaster.priors.rts.learning.measures import Measure
from drillmaster.priors.rts.situation import Situation
from drillmaster.priors.rts.vocabulary import death_of

# The roles of attributes that say nothing of a command's result.
PASSING = (
    *("visible", "resting", "loaded", "load", *UNDER_WAY),
    *("victory", "contested", "opponent", "over"),
)


class Observation(Struct):
    command: Command
    values: list[Value | None]  # of its quantities at the start; forecasts are added later
    effects: list[tuple[Relation, int]]  # each reading of a change, and the frames that it took
    amounts: list[tuple[Expr, float]]  # the change in each number when the effects came about
    holds: list[Relation]
    nearby: list[Relation]  # the entities that the actor ended within reach of
    entities: dict[str, str]  # the type behind each variable
    ended: int  # the frames that the order took
    lost: int | None  # the frames after which the actor was gone
    footage: Footage
    cast: list[Entity]  # at the start, if the command has forecasts
    size: tuple[float, ...]
    frame: int

    def __post_init__(self) -> None:
        self.effects, self.amounts = list(frozen(self.effects)), list(frozen(self.amounts))
        self.holds, self.nearby = list(frozen(self.holds)), list(frozen(self.nearby))

    def start(self, schema: Schema) -> State:
        return State.of(schema, self.cast, self.size, self.frame)


def generate(schema: Schema, trace: Trace, quantities: list[Measure]) -> Observation:
    before = Situation(trace.start(schema), trace.command)
    variables = entity_variables(before.signature)
    subjects = {v: before.bindings[v] for v in variables if v in before.bindings}
    if schema.player in before.state.entities and not trace.shared:
        subjects[schema.player] = schema.player
    milestones, moment, lost = _replay(before, trace, subjects)
    effects = dict(milestones)
    took = trace.frames if trace.ended is None else trace.ended
    if lost is None:
        yields = dict(_yields(trace, before.state)) if schema.player in subjects else {}
        changes = [
            c for c in _changes(before, moment, subjects) if subject(c) not in map(subject, yields)
        ]
        if not trace.shared:
            changes += _made(before, moment)
        effects = dict.fromkeys(changes, took) | yields | effects
    is_foreseen = bool(forecasts(before.signature))
    return Observation(
        trace.command,
        [storable(before.value(quantity.expr)) for quantity in quantities],
        list(effects.items()),
        list(_amounts(before.state, moment, subjects)),
        list(_holds(before, moment, subjects)),
        list(_nearby(before, moment, subjects)),
        {v: str(kind) for v, e in subjects.items() if (kind := before.state.get(e, "type"))},
        took,
        lost,
        footage_of(trace, before.state) if is_foreseen else Footage(),
        list(trace.entities) if is_foreseen else [],
        trace.size,
        trace.frame,
    )


def _replay(
    before: Situation, trace: Trace, subjects: dict[str, Id]
) -> tuple[dict[Relation, int], State, int | None]:
    """Finds the effects that count as soon as they come about: arrivals and disappearances.

    Returns them with their frames, the state at the first of them or else at the end, and the
    frames after which the actor was lost.
    """
    state, milestones = before.state.copy(), dict[Relation, int]()
    moment = state
    awaited = list(_milestones(before, subjects))
    for frame, changes in groupby(trace.changes, key=lambda change: change[0]):
        for _, entity, attribute, value in changes:
            state.set(entity, attribute, value)
        for effects, entity, point in awaited:
            there = state.exists(entity) and (not point or state.position(entity) == point)
            if there == bool(point) and effects[0] not in milestones:
                moment = moment if milestones else state.copy()
                milestones |= dict.fromkeys(effects, frame - trace.frame)
        if before.actor is not None and not state.exists(before.actor):
            return milestones, moment, frame - trace.frame
    return milestones, moment, None


def _milestones(
    before: Situation, subjects: dict[str, Id]
) -> Iterator[tuple[list[Relation], Id, tuple[Any, ...]]]:
    """Effects, with the entity that must reach the given point, or vanish if there is none."""
    schema, state = before.schema, before.state
    for variable, entity in subjects.items():
        if entity == before.actor:
            continue
        if "existence" in schema.role and state.exists(entity) and entity != schema.player:
            yield [death_of(variable, schema)], entity, ()
    actor, *point = map(before.signature.variable, ("actor", "x", "y"))
    moves = actor and all(point) and not before.signature.variable("type")
    if moves and before.end and state.position(before.actor) != before.end:
        effects = [("=", (axis, actor), v) for axis, v in zip(schema.position, point, strict=False)]
        yield effects, before.actor, before.end


def _attributes(state: State, subjects: dict[str, Id]) -> Iterator[tuple[Attribute, Expr, Id]]:
    for variable, entity in subjects.items():
        for attribute in state.schema.attributes:
            foreign = attribute.role == "stock" and entity != state.schema.player
            if attribute.name in state.entities.get(entity, ()) and not (
                foreign or attribute.role in PASSING
            ):
                yield attribute, (attribute.name, variable), entity


def _changes(before: Situation, after: State, subjects: dict[str, Id]) -> Iterator[Relation]:
    for attribute, term, entity in _attributes(after, subjects):
        old, new = before.state.get(entity, attribute.name), after.get(entity, attribute.name)
        if old == new or not after.exists(entity):
            continue
        if attribute.role == "life":  # wear is a side effect, and so is an entity's own healing
            is_friend = entity != before.actor and entity not in hostiles_in(after)
            if is_friend and attribute.limit and new == after.get(entity, attribute.limit):
                yield ("=", term, (attribute.limit, term[1]))
            continue
        if attribute.kind == "flag":
            yield term if new else ("not", term)
            continue
        if attribute.role in ("x", "y") and any(map(before.signature.variable, ("entity", "type"))):
            continue  # it went to something, and `nearby` says so
        if attribute.kind == "number" and old is not None:
            yield by_amount(term, new - old)
        if attribute.role != "stock":
            yield ("=", term, new)
        if attribute.role not in ("x", "y", "stock"):
            kinds = ("number",) if attribute.kind == "number" else ("actor", "entity", "type")
            for parameter in before.signature.parameters:
                if parameter.kind in kinds and before.bindings[parameter.variable] == new:
                    yield ("=", term, parameter.variable)


def _made(before: Situation, after: State) -> Iterator[Relation]:
    """Entities of ours that appeared and, with them, ownerless ones that were used up."""
    schema, start = after.schema, before.state
    made = [e for e in after.ready(schema.player) if e not in start.entities]
    for kind, number in Counter(after.get(entity, "type") for entity in made).items():
        yield by_amount(("count", kind, schema.player), number)
    gone = [
        (start.get(e, "type"), start.by_role(e, "owner"))
        for e in start.living()
        if not after.exists(e)
    ]
    for (kind, owner), number in Counter(gone if made else ()).items():
        if owner not in (schema.player, *schema.rivals):
            yield by_amount(("count", kind, owner), -number)


def _yields(trace: Trace, start: State) -> Iterator[tuple[Relation, int]]:
    """Stocks that rise again and again by one amount, with the frames that a round takes."""
    player = start.schema.player
    for name in start.schema.stocks:
        history: list[tuple[int, Any]] = [(trace.frame, start.get(player, name) or 0)]
        history += [(c[0], c[3]) for c in trace.changes if c[1] == player and c[2] == name]
        steps = {new - old for (_, old), (_, new) in pairwise(history)}
        if len(steps) == 1 and min(steps) > 0 and (len(history) > 2 or trace.ended is None):
            yield ("yields", (name, player), min(steps)), history[-1][0] - history[-2][0]


def by_amount(term: Expr, amount: float) -> Relation:
    return ("increase" if amount > 0 else "decrease", term, abs(amount))


def _amounts(before: State, after: State, subjects: dict[str, Id]) -> Iterator[tuple[Expr, float]]:
    for attribute, term, entity in _attributes(before, subjects):
        if attribute.kind == "number" and attribute.role not in ("x", "y") and after.exists(entity):
            yield term, after.get(entity, attribute.name) - before.get(entity, attribute.name)


def _holds(before: Situation, after: State, subjects: dict[str, Id]) -> Iterator[Relation]:
    for attribute, term, entity in _attributes(before.state, subjects):
        value = after.get(entity, attribute.name)
        if value == before.state.get(entity, attribute.name) and after.exists(entity):
            yield term if attribute.kind == "flag" and value else ("unchanged", term)


def _nearby(before: Situation, after: State, subjects: dict[str, Id]) -> Iterator[Relation]:
    reach = after.by_role(before.actor, "reach") + after.by_role(before.actor, "radius")
    for variable, entity in subjects.items():
        if entity != before.actor and gap_between(after, before.actor, entity) <= reach:
            yield ("near", before.signature.variable("actor"), variable)


def storable(value: Any) -> Value | None:
    if value is None or isinstance(value, str):
        return value
    return round(float(value), 6) if math.isfinite(value) else None
