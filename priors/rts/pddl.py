"""An RTS game's events as a PDDL domain, a map as a problem, and a plan for it as commands.

Each success event is an action, named for its command and, where that has several, for its type or
number. Units are objects u1, u2 and so on. One that makes a unit takes the next unused object,
which is the id that the shipped games give it when commands run one at a time.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.events import Event, Knowledge, Precondition
from drillmaster.kb.pddl.domain import Action, Domain, problem_text
from drillmaster.kb.pddl.names import KEYWORDS, Names, identifier
from drillmaster.kb.relations import (
    COMPARISONS,
    Command,
    Expr,
    Id,
    Relation,
    is_variable,
    subject,
    text,
)
from drillmaster.kb.state import ANY_TYPE, State
from drillmaster.priors.rts import orders_only
from drillmaster.priors.rts.vocabulary import is_making

ENTITY = "entity"
UNIT = re.compile(r"u?(-?\d{1,18})", re.IGNORECASE)
NEW = "? new"  # the unit that an action makes; no parameter of a game is spelled so
SPARE_UNITS = 24  # that a plan may make, beyond those that its goal counts


class Unsayable(Exception):
    pass


@dataclass
class Translation:
    knowledge: Knowledge

    def __post_init__(self) -> None:
        self.schema, orders = self.knowledge.schema, orders_only(self.knowledge)
        self.domain = Domain(identifier(self.schema.game), [(ENTITY, "object")])
        self.events: dict[str, Event] = {}
        self._meanings: dict[str, Any] = {}  # of each predicate and function
        self._names = Names([*KEYWORDS, ENTITY, "unused", "next", "?new", "?after"])
        actions = {  # named first, so that no predicate takes a command's name
            command: [(self._name(name, command, n), e) for n, name, e in _named(command, events)]
            for command, events in orders.by_command.items()
        }
        for command, events in orders.by_command.items():
            for name, event in actions[command]:
                self._add(name, event)
            for event in (e for e in events if e.prevents):
                needs = " ".join(map(str, event.preconditions))
                self.domain.omissions.append(
                    f"{command} fails with probability {event.probability} when {needs}"
                )
        if primitives := [n for n in self.knowledge.executions if n not in orders.executions]:
            self.domain.omissions.append(f"the primitive commands: {', '.join(primitives)}")
        self.domain.omissions.append("probabilities and durations")

    def problem(self, state: State, goal: Relation) -> str:
        objects = self._objects(state)
        try:
            wanted = self._relation(goal, declare=False)
        except Unsayable as fault:
            raise InputError(
                f"the domain cannot say {text(fault.args[0])}; give another --goal"
            ) from None
        units = {entity: objects[entity] for entity in state.living()}
        last = max((entity for entity in state.entities if isinstance(entity, int)), default=0)
        room = SPARE_UNITS + sum(_counts(goal)) if "next" in self.domain.predicates else 0
        spare = [self._object(last + n) for n in range(1, room + 1)]
        facts = [fact for name in self._meanings for fact in self._facts(name, state, units)]
        facts += [("unused", name) for name in spare[:1]] + [
            ("next", *pair) for pair in pairwise(spare)
        ]
        declared = [(name, ENTITY) for name in (*units.values(), *spare)]
        return problem_text(self.domain.name, declared, facts, [wanted])

    def commands(self, words: list[str], state: State) -> list[Command]:
        """A point, which PDDL does not carry, is where our first unit stands."""
        name = pick(words[0], self.events, "action")
        event, action = self.events[name], next(a for a in self.domain.actions if a.name == name)
        if len(words) - 1 > len(action.parameters):
            raise InputError(f"{name} has too many arguments; give one step a line")
        known = {word: entity for entity, word in self._objects(state).items()}
        objects = (
            int(unit[1]) if (unit := UNIT.fullmatch(w)) else known[pick(w, known, "object")]
            for w in words[1:]
        )
        values = event.arguments
        home = next(filter(None, map(state.position, state.ready(self.schema.player))), ())
        point = dict(zip("xy", home, strict=False))
        arguments = [
            next(objects, None)
            if p.kind in ("actor", "entity")
            else values.get(p.variable, point.get(p.kind))
            for p in self.schema.command[event.command].parameters
        ]
        if None in arguments:
            raise InputError(f"{words[0]} lacks an argument; copy the planner's line whole")
        return [(event.command, *arguments)]

    def _name(self, name: str, *thing: object) -> str:
        """Not one that a numbered unit could have."""
        name = identifier(name).replace("?", "x")
        return self._names.of(f"{name}_" if UNIT.fullmatch(name) else name, thing)

    def _argument(self, word: Any) -> str:
        if is_variable(word):
            return "?new" if word == NEW else self._names.of(word)
        return self._object(word)

    def _object(self, entity: Id) -> str:
        return f"u{entity}" if isinstance(entity, int) else self._name(entity, ENTITY, entity)

    def _objects(self, state: State) -> dict[Id, str]:
        """Always in one order, so that a plan is read with the names that its problem had."""
        return {entity: self._object(entity) for entity in state.entities}

    def _add(self, name: str, event: Event) -> None:
        signature, role = self.schema.command[event.command], self.schema.role
        variables = [p.variable for p in signature.parameters if p.kind in ("actor", "entity")]
        try:
            effects = [self._effect(effect, variables) for effect in event.effects]
        except Unsayable as fault:
            self.domain.omissions.append(
                f"{name}, whose effect {text(fault.args[0])} needs a value as a parameter"
            )
            return
        needs: list[Relation] = [
            self._relation((role["existence"], v)) for v in variables if "existence" in role
        ]
        if (actor := signature.variable("actor")) and "owner" in role:
            needs.append(self._relation(("=", (role["owner"], actor), self.schema.player)))
        for victim in (
            v for v in variables if ("not", (role.get("existence"), v)) in event.effects
        ):
            owners = self.schema.rivals if "owner" in role else ()
            needs += [self._relation(("=", (role["owner"], victim), owner)) for owner in owners[:1]]
        needs += [need for p in event.preconditions for need in self._need(name, p)]
        self.domain.omissions += [
            f"{name} also has {text(effect)}" for effect in event.side_effects
        ]
        action = Action(name, [(self._argument(v), ENTITY) for v in variables], needs, effects)
        for effect in filter(is_making, event.effects):
            self._make(action, *effect[1][1:])
        self.domain.actions.append(action)
        self.events[name] = event

    def _need(self, action: str, precondition: Precondition) -> Iterator[Relation]:
        try:
            yield from (
                []
                if is_variable(precondition.quantity)
                else [self._relation(precondition.relation)]
            )
        except Unsayable:
            self.domain.omissions.append(f"{action} also needs {precondition}")

    def _make(self, action: Action, kind: str, owner: str) -> None:
        self.domain.predicates |= {
            "unused": [("?u", ENTITY)],
            "next": [("?u", ENTITY), ("?v", ENTITY)],
        }
        action.parameters += [("?new", ENTITY), ("?after", ENTITY)]
        action.preconditions += [("unused", "?new"), ("next", "?new", "?after")]
        action.effects += [("not", ("unused", "?new")), ("unused", "?after")]
        for name, value in self.schema.fresh(NEW, kind, owner).items():
            if name == "type" or name == self.schema.role.get("owner"):
                action.effects.append(self._relation(("=", (name, NEW), value)))
            elif name == self.schema.role.get("existence"):
                action.effects.append(self._relation((name, NEW)))

    def _effect(self, effect: Relation, variables: list[str]) -> Relation:
        loose = [w for w in (*subject(effect), effect[-1]) if is_variable(w) and w not in variables]
        if loose or (effect[0] == "=" and not isinstance(effect[2], int | float)):
            raise Unsayable(effect)
        ways = {"=": "assign", "yields": "increase", "increase": "increase", "decrease": "decrease"}
        return (
            (ways[effect[0]], self._term(effect[1]), self._term(effect[2]))
            if effect[0] in ways
            else self._relation(effect)
        )

    def _relation(self, relation: Relation, declare: bool = True) -> Relation:
        head = relation[0]
        if head in ("and", "or", "not"):
            return (head, *(self._relation(part, declare) for part in relation[1:]))
        if head == "in":
            return (
                "or",
                *(self._relation(("=", relation[1], value), declare) for value in relation[2]),
            )
        if head == "=" and isinstance(relation[2], str):
            name = self._name(f"{relation[1][0]}-{relation[2]}", "=", relation[1][0], relation[2])
            return self._declared(self.domain.predicates, name, relation[1], declare, relation[2])
        if head in COMPARISONS:
            return (head, *(self._term(side, declare) for side in relation[1:]))
        name = self._name(head, "flag", head)
        return self._declared(self.domain.predicates, name, relation, declare, True)

    def _term(self, term: Expr, declare: bool = True) -> Expr:
        if isinstance(term, str):
            raise Unsayable(term)
        if not isinstance(term, tuple):
            return term
        parts = term if term[0] == "count" else term[:1]
        name = self._name("-".join(parts), "number", *parts)
        return self._declared(self.domain.functions, name, term, declare, None)

    def _declared(
        self, table: dict[str, Any], name: str, term: Relation, declare: bool, value: Any
    ) -> Relation:
        sayable = term[0] in ("count", "type") or (
            term[0] in self.schema.attribute and len(term) == 2
        )
        if (
            not sayable
            or (term[0] == "count" and term[1] == ANY_TYPE)
            or not (declare or name in table)
        ):
            raise Unsayable(term)
        whole = term[0] == "count" or term[1] == self.schema.player
        table.setdefault(name, [] if whole else [("?u", ENTITY)])
        self._meanings.setdefault(name, (term, whole, value))
        return (name,) if whole else (name, self._argument(term[1]))

    def _facts(self, name: str, state: State, units: dict[Id, str]) -> Iterator[Relation]:
        term, whole, wanted = self._meanings[name]
        if term[0] == "count":
            yield ("=", (name,), len(state.ready(term[2], term[1])))
            return
        for entity, fact in (
            [(term[1], (name,))] if whole else [(e, (name, u)) for e, u in units.items()]
        ):
            value = state.get(entity, term[0])
            if wanted is None:
                yield ("=", fact, 0 if isinstance(value, str) else value or 0)
            elif value == wanted:
                yield fact


def _named(command: str, events: list[Event]) -> Iterator[tuple[int, str, Event]]:
    events = [event for event in events if event.success]
    for number, event in enumerate(events, 1):
        kinds = list(event.arguments.values())
        alike = sum(
            event.preconditions[: len(kinds)] == other.preconditions[: len(kinds)]
            for other in events
        )
        yield number, "-".join([command, *kinds, *[str(number)] * (alike > 1)]), event


def _counts(goal: Relation) -> Iterator[int]:
    if goal[0] in ("and", "or", "not"):
        yield from (number for part in goal[1:] for number in _counts(part))
    elif subject(goal)[0] == "count" and isinstance(goal[2], int):
        yield min(goal[2], 1000)
