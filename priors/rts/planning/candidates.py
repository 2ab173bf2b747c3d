"""Finds commands by effect, and binds their parameters."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from drillmaster.kb.events import Event, Knowledge
from drillmaster.kb.relations import (
    COMPARISONS,
    Bindings,
    Command,
    Id,
    Relation,
    is_negation,
    is_variable,
    subject,
    substitute,
    unify,
)
from drillmaster.kb.schema import Parameter
from drillmaster.kb.state import State
from drillmaster.priors.rts.battlefield import gap_between, life_of
from drillmaster.priors.rts.drafts import Candidate
from drillmaster.priors.rts.fights.model import FightModel
from drillmaster.priors.rts.names import AIM
from drillmaster.priors.rts.planning.places import is_taken, nearest_place, on_place_of
from drillmaster.priors.rts.situation import Situation

FEW_ACTORS, NEAREST = 4, 2


def candidates(
    relation: Relation,
    others: tuple[Relation, ...],
    state: State,
    knowledge: Knowledge,
    actors: list[Id] | None = None,
) -> list[Candidate]:
    """The commands that may bring a relation nearer, bound to serve `others` too where they can."""
    found: dict[Command, Candidate] = {}
    actors = actors or _likeliest_actors(subject(relation)[1:], state)
    for event in knowledge.events:
        for effect in event.effects if event.success else ():
            bindings = unify(subject(effect), subject(relation), {})
            if bindings is not None and _serves(substitute(effect, bindings), relation, state):
                for command in _commands(event, bindings, (relation, *others), state, actors):
                    found.setdefault(command, Candidate(command, event, effect))
    return list(found.values())


def by_promise(
    found: list[Candidate], purpose: Relation, state: State, model: FightModel
) -> list[list[Candidate]]:
    """For a crowded map, those of a few actors: the nearest, then the quickest at a kill for their life."""
    groups: dict[Id, list[Candidate]] = {}
    for candidate in found:
        groups.setdefault(state.schema.actor(candidate.command), []).append(candidate)
    aim = subject(purpose)[1]
    actors = sorted(groups, key=lambda actor: gap_between(state, actor, aim))
    if len(actors) > FEW_ACTORS and state.position(aim):

        def weakness(actor: Id) -> float:
            ours, theirs = state.get(actor, "type"), state.get(aim, "type")
            power = model.rate(ours, theirs) * life_of(state, actor)
            return (model.rate(theirs, ours) + 1e-6) / (power + 1e-9)

        actors[NEAREST:] = sorted(actors[NEAREST:], key=weakness)[: FEW_ACTORS - NEAREST]
    return [groups[actor] for actor in actors]


def _serves(effect: Relation, relation: Relation, state: State) -> bool:
    if effect[0] == "yields":
        return False  # the scheduler's business
    if effect[0] == "=":
        return is_variable(effect[2]) or _allows(relation, effect[2], state)
    if effect[0] not in ("increase", "decrease"):
        return is_negation(effect) == is_negation(relation)
    now = Situation(state)
    if relation[0] not in COMPARISONS:
        return is_negation(relation)
    value, wanted = now.value(relation[1]), now.value(relation[2])
    if value is None or wanted is None:
        return False
    rises = relation[0] in (">", ">=") or (relation[0] == "=" and value < wanted)
    return bool(rises == (effect[0] == "increase"))


def _allows(relation: Relation, value: Any, state: State) -> bool:
    """Whether the relation would hold if its subject had this value."""
    if relation[0] == "not":
        return not _allows(relation[1], value, state)
    if relation[0] == "in":
        return value in relation[2]
    return bool(Situation(state).value((relation[0], value, relation[2])))


def _commands(
    event: Event,
    bindings: Bindings,
    relations: tuple[Relation, ...],
    state: State,
    actors: list[Id],
) -> Iterator[Command]:
    signature = state.schema.command[event.command]
    bound = dict(bindings)
    bound |= event.arguments
    if AIM in bound:
        if not state.exists(bound[AIM]) or not (point := state.position(bound[AIM])):
            return
        bound |= dict(zip(map(str, map(signature.variable, "xy")), point, strict=True))
    entities = [p for p in signature.parameters if p.kind in ("actor", "entity")]
    for choice in product(*(_entities(p, bound, state, actors) for p in entities)):
        full = bound | {p.variable: entity for p, entity in zip(entities, choice, strict=True)}
        for effect in event.effects:
            if effect[0] == "=" and is_variable(effect[2]) and effect[2] not in full:
                full[effect[2]] = _value(effect, full, relations, state)
        full |= _freer_point(event, full, relations, state)
        arguments = [full.get(parameter.variable) for parameter in signature.parameters]
        if None not in arguments and len(set(choice)) == len(choice):
            yield (event.command, *arguments)


def _freer_point(
    event: Event, bound: Bindings, relations: tuple[Relation, ...], state: State
) -> Bindings:
    """Another point for a walk, if something stands at its own and the relations leave a choice."""
    signature = state.schema.command[event.command]
    actor, x, y = (signature.variable(kind) or "" for kind in ("actor", "x", "y"))
    point: Any = bound.get(x), bound.get(y)
    if AIM in bound or signature.variable("type") or None in point or actor not in bound:
        return {}
    wishes = on_place_of(bound[actor], relations, state)
    is_pinned = {wish[1][0] for wish in wishes if wish[0] == "="} >= {*state.schema.position}
    if is_pinned or not is_taken(point, bound[actor], state):
        return {}
    return dict(zip((x, y), nearest_place(bound[actor], wishes, state) or (), strict=False))


def _likeliest_actors(concerned: tuple[Any, ...], state: State) -> list[Id]:
    """Our units; on a crowded map, the nearest two of each type to what the relation concerns."""
    ours = state.ready(state.schema.player)
    if len(ours) <= FEW_ACTORS or not state.position(concerned[0]):
        return ours
    by_type: dict[str, list[Id]] = {}
    for unit in sorted(ours, key=lambda unit: gap_between(state, unit, concerned[0])):
        by_type.setdefault(state.get(unit, "type"), []).append(unit)
    return [unit for units in by_type.values() for unit in units[:2]]


def _entities(parameter: Parameter, bound: Bindings, state: State, actors: list[Id]) -> list[Any]:
    if parameter.variable not in bound:
        return actors if parameter.kind == "actor" else state.living()
    entity, player = bound[parameter.variable], state.schema.player
    ours = state.by_role(entity, "owner", player) == player and state.by_role(entity, "ready", True)
    return [entity] if state.exists(entity) and (ours or parameter.kind != "actor") else []


def _value(effect: Relation, bound: Bindings, relations: tuple[Relation, ...], state: State) -> Any:
    """The value for an effect's parameter: the nearest to today's that all the relations allow."""
    name, variable = effect[1]
    term = (name, bound.get(variable, variable))
    now = Situation(state)
    about = [relation for relation in relations if subject(relation) == term]
    named = [now.value((r[1] if r[0] == "not" else r)[2]) for r in about]
    values = [v for value in named for v in (value if isinstance(value, tuple) else [value])]
    if state.schema.attribute[name].kind == "number":
        limit = dict(zip(state.schema.position, state.size, strict=False)).get(name)
        values = [round(v) + nudge for v in values if v is not None for nudge in (0, 1, -1)]
        values = [v for v in values if limit is None or 0 <= v <= limit]
        values.sort(key=lambda value: abs(value - now.value(term)))
    options = [now.value(term), *values]
    return next((v for v in options if all(_allows(r, v, state) for r in about)), None)
