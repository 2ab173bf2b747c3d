"""The entities and values that a task starts from, with spare entities for those to be created."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import Id, Value
from drillmaster.kb.state import Ground, State
from drillmaster.kb.terms import ANY, TYPE

FRAME = "frame"
# No schema can have these symbols.
MADE = "made ()"  # of a spare: it has been created
SPENT = "spent ()"  # of a type: how many of its spares have been
REACHED = "reached ()"  # of the number of a part of a `most`: it has been true
SLACK = "slack ()"  # of a symbol and its arguments: how far the fluent may be from its estimate


class TooLarge(InputError):
    def __init__(self) -> None:
        super().__init__("the goal has too many cases on this map; use fewer variables, or types")


class Universe:
    def __init__(self, state: State, spares: Mapping[str, int] | None = None) -> None:
        self.schema = schema = state.schema
        self.facts: dict[Ground, Value] = {(FRAME,): state.frame} | state.fluents()
        self.entities: list[Id] = [e for e, own in state.entities.items() if TYPE in own]
        self.entities = [entity for entity in self.entities if entity != schema.player]
        self.spares = {kind: self._spares(kind, count) for kind, count in (spares or {}).items()}
        if existence := schema.role.get("existence"):
            self.facts = {(existence, entity): 1 for entity in self.entities} | self.facts
        # Their absence means false.
        self.closed = {p.name for p in schema.predicates if not p.numeric} | {REACHED, SLACK}
        self._fits: dict[tuple[Value, str], bool] = {}

    def initial(self, fluent: Ground) -> Value | None:
        return self.facts.get(fluent, 0 if fluent[0] in self.closed else None)

    def is_of_no_one(self, fluent: Ground) -> bool:
        """A reference may lead to no entity, and then has no attribute to read or set."""
        return fluent[0] in self.schema.attribute and fluent[1] not in self._subjects

    @cached_property
    def _subjects(self) -> set[Value]:
        having = (fluent[1] for fluent in self.facts if fluent[0] in self.schema.attribute)
        return {self.schema.player, *self.entities, *having}

    def is_spare(self, entity: Value) -> bool:
        return (MADE, entity) in self.facts

    def made_in(self, state: State) -> dict[Value, Value]:
        """For each spare that a later state has made, the game's name for it."""
        return {
            spare: entity
            for kind, spares in self.spares.items()
            for spare, entity in zip(spares, self.newcomers(state, kind), strict=False)
        }

    def newcomers(self, state: State, kind: str) -> list[Id]:
        fresh = (entity for entity in state.entities if (TYPE, entity) not in self.facts)
        return [entity for entity in fresh if state.get(entity, TYPE) == kind]

    def is_a(self, kind: Value, ancestor: str) -> bool:
        if (kind, ancestor) not in self._fits:
            self._fits[kind, ancestor] = ancestor == ANY or self.schema.is_a(str(kind), ancestor)
        return self._fits[kind, ancestor]

    @cached_property
    def tables(self) -> dict[Value, dict[Ground, Value]]:
        """By symbol, the value at each tuple of arguments."""
        found: dict[Value, dict[Ground, Value]] = defaultdict(dict)
        for fluent, value in self.facts.items():
            found[fluent[0]][fluent[1:]] = value
        return found

    def _spares(self, kind: str, count: int) -> list[Id]:
        shared = self.schema.type_values.get(kind, {})
        names: list[Id] = [f"new {kind} {number}" for number in range(count)]
        for name in names:
            own = {**shared, TYPE: kind, MADE: 0}
            self.facts |= {(symbol, name): value for symbol, value in own.items()}
        self.facts[SPENT, kind] = 0
        self.entities += names
        return names
