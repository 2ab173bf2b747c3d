"""The objects and facts of a problem, indexed so that a quantifier need not try every object."""

from collections import defaultdict
from collections.abc import Iterable

from drillmaster.kb.schema import Schema
from drillmaster.kb.terms import ANY

Atom = tuple[str, ...]  # a predicate or a function, then its arguments
Key = str | tuple[str, int, str]  # a predicate; or one with an object at a place


class World:
    """A false fact, like a number without a value, is absent. All is kept in order of arrival."""

    def __init__(
        self, schema: Schema, objects: dict[str, str], facts: Iterable[tuple[Atom, float]]
    ) -> None:
        self.objects, self._kinds = objects, schema.kinds
        self.members: dict[str, dict[str, None]] = {}
        for kind in (ANY, *schema.type_values):
            below = {own for own in set(objects.values()) if schema.is_a(own, kind)}
            self.members[kind] = {name: None for name, own in objects.items() if own in below}
        self.facts: dict[Atom, float] = {}
        self.index: dict[Key, dict[Atom, None]] = defaultdict(dict)
        for atom, value in facts:
            self.set(atom, value)

    def set(self, atom: Atom, value: float) -> bool:
        """Returns whether that is a change."""
        if self._kinds[atom[0]] == "number":
            old, self.facts[atom] = self.facts.get(atom), value
            return old != value
        if bool(value) == (atom in self.facts):
            return False
        keys: list[Key] = [(atom[0], at, atom[at]) for at in range(1, len(atom))]
        if value:
            self.facts[atom] = 1
            for key in (atom[0], *keys):
                self.index[key][atom] = None
        else:
            del self.facts[atom]
            for key in (atom[0], *keys):
                del self.index[key][atom]
        return True
