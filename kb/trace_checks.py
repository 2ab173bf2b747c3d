"""Whether a trace from a file can have happened in its game, with its names as the schema has them."""

from typing import Any

from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.facts import completed, fact_problems
from drillmaster.kb.relations import Command, Id, Value
from drillmaster.kb.scenario import given_twice, number, truth
from drillmaster.kb.schema import HEADINGS, TERRAIN, Parameter, Schema
from drillmaster.kb.state import Change, Entity, Fact, Trace
from drillmaster.kb.syntax import as_name
from drillmaster.kb.terms import ANY

MAX_NUMBER = 1e19  # above any whole number of 64 bits


class TraceChecker:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        aliases = {word: a.name for a in schema.attributes for word in a.aliases}
        self._names = aliases | {name: name for name in ("id", "type", *schema.attribute)}
        self._numbers = {a.name for a in schema.attributes if a.kind == "number"}
        self._predicates = {p.name: p.parameters for p in schema.predicates}

    def checked(self, trace: Trace) -> Trace:
        if len(trace.size) not in (0, 2):
            raise InputError("give the size as [width, height], or [] in a game without positions")
        entities: dict[Any, Entity] = {}
        for entity in map(self._entity, trace.entities):
            if entities.setdefault(entity["id"], entity) is not entity:
                raise InputError(f"two entities have the id {entity['id']!r}; give each its own")
        trace.entities = list(entities.values())
        trace.command = self._command(trace.command, entities)
        trace.changes = list(map(self._change, trace.changes))
        _check_frames(trace)
        self._check_newcomers(trace.changes, entities)
        trace.facts = self._facts(trace.facts, entities)
        newcomers: dict[Id, Entity] = {key: {} for _, key, _, _ in trace.changes}
        trace.fact_changes = self._facts(trace.fact_changes, entities | newcomers)
        return trace

    def _entity(self, data: Entity) -> Entity:
        entity: Entity = {}
        named = [(self._name(key), value) for key, value in data.items()]
        if (key := dict(named).get("id")) is None:
            raise InputError('an entity has no id; add one, as in {"id":1,...}')
        key = self._id(key)
        for name, value in named:
            if name in entity:
                raise given_twice(name)
            entity[name] = self._value(key, name, value)
        if "type" not in entity and key != self.schema.player:
            raise InputError(f"the entity {key!r} has no type; give it one of the header's")
        return entity

    def _command(self, command: Command, entities: dict[Id, Entity]) -> Command:
        name = pick(command[0] if command else "", self.schema.command, "command")
        parameters = self.schema.command[name].parameters
        if len(command) != 1 + len(parameters):
            shape = ", ".join([repr(name), *(parameter.name.upper() for parameter in parameters)])
            raise InputError(f"the command has {len(command) - 1} operand(s); write [{shape}]")
        pairs = zip(parameters, command[1:], strict=True)
        return (name, *(self._argument("the command", *pair, entities) for pair in pairs))

    def _facts(self, facts: list[Fact], entities: dict[Id, Entity]) -> list[Fact]:
        facts = [self._fact(fact, entities) for fact in facts]
        for problem in fact_problems(self.schema, facts):
            raise InputError(problem)
        return completed(self.schema, facts)

    def _fact(self, fact: Fact, entities: dict[Id, Entity]) -> Fact:
        symbols = [*self._predicates, *([TERRAIN] if self.schema.terrain else [])]
        if not (fact and symbols):
            return fact  # for `fact_problems` to refuse
        name = pick(fact[0], symbols, "predicate")
        if name not in self._predicates:
            return (name, *fact[1:-1], pick(fact[-1], self.schema.terrain, "terrain"))
        pairs = zip(self._predicates[name], fact[1:], strict=False)
        arguments = [self._argument(f"the fact {name}", *pair, entities) for pair in pairs]
        return (name, *arguments, *fact[len(arguments) + 1 :])

    def _argument(
        self, whose: str, parameter: Parameter, value: Any, entities: dict[Id, Entity]
    ) -> Any:
        if parameter.kind == "choice":
            return pick(value, parameter.choices, parameter.name)
        if parameter.kind == "type":
            return pick(value, self.schema.type_values, "type")
        if parameter.kind not in ("actor", "entity"):
            return number(value, f"{whose}'s {parameter.name}", (), -MAX_NUMBER, MAX_NUMBER)
        if (key := self._id(value)) not in entities and key != self.schema.player:
            raise InputError(f"{whose} names {key!r}, which is no entity; add it to `entities`")
        return key

    def _change(self, change: Change) -> Change:
        frame, key, name, value = change
        key, name = self._id(key), self._name(name)
        value = self._value(key, name, value)
        if name == "id" and value != key:
            raise InputError(f"a change gives {key!r} another id; keep an entity's id")
        return frame, key, name, value

    def _check_newcomers(self, changes: list[Change], entities: dict[Id, Entity]) -> None:
        typed = {(frame, key) for frame, key, name, _ in changes if name == "type"}
        known = set(entities)
        for frame, key, _, _ in changes:
            if key not in known and (frame, key) not in typed:
                raise InputError(
                    f"the change at frame {frame} is to {key!r}, which is no entity; add it to "
                    "`entities` or, if it appears then, give it a `type` in that frame"
                )
            known.add(key)

    def _name(self, word: str) -> str:
        return self._names.get(word) or self._names[pick(word, self._names, "attribute")]

    def _id(self, value: Any) -> Id:
        """Many writers quote numbers, so "1" is 1."""
        if isinstance(value, float) and value.is_integer():
            return int(value)
        if isinstance(value, str):
            if value.lower() == self.schema.player.lower():
                return self.schema.player
            return whole if isinstance(whole := as_name(value), int) else value
        if type(value) is not int:
            raise InputError(f"{value!r:.40} is no id; use a whole number or a word")
        return value

    def _value(self, key: Id, name: str, value: Value) -> Any:
        schema = self.schema
        if name in self._numbers:
            return number(value, name, (), -MAX_NUMBER, MAX_NUMBER)
        if name == "type":
            is_untyped = key == schema.player or value == ANY  # as PDDL's objects may be
            return value if is_untyped else pick(value, schema.type_values, "type")
        if name == "id" or schema.attribute[name].kind == "entity":
            return self._id(value)
        if schema.attribute[name].kind == "flag":
            return int(truth(value, name, ()))
        if name == schema.role.get("facing"):
            return pick(value, HEADINGS, name)
        return pick(value, schema.owners, "owner") if name == schema.role.get("owner") else value


def _check_frames(trace: Trace) -> None:
    """Also works out the trace's length, if it gives none."""
    last = trace.frame
    for frame, *_ in trace.changes:
        if frame < last:
            raise InputError(
                f"a change at frame {frame} comes after frame {last}; list the changes in order, "
                "on the same clock as `frame`"
            )
        last = frame
    if min(trace.frames, trace.ended or 0) < 0:
        raise InputError("`frames` or `ended` is negative; count them from `frame`")
    needed = max(last - trace.frame, trace.ended or 0)
    trace.frames = trace.frames or needed
    if trace.frames < needed:
        raise InputError(
            f"`frames` is {trace.frames}, but the changes or `ended` take {needed}; "
            "count `frames` and `ended` from `frame`"
        )
