"""PDDL identifiers for names that may hold anything. PDDL ignores letter case."""

import re
from collections.abc import Hashable, Iterable
from itertools import chain, count

KEYWORDS = (
    *("and", "or", "not", "imply", "exists", "forall", "when", "either", "object", "number"),
    *("assign", "increase", "decrease", "scale-up", "scale-down", "define", "domain", "problem"),
    "over",  # of `over all`, which ENHSP takes for a keyword wherever it stands
)


def identifier(name: str) -> str:
    """The name, if it is legal. A variable stays one."""
    mark = "?" * name.startswith("?")
    word = re.sub(r"[^A-Za-z0-9_-]", "_", name.removeprefix(mark))
    return mark + (word if word[:1].isalpha() else f"x{word}")


class Names:
    """Gives each thing an identifier of its own."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)
        self._given: dict[Hashable, str] = {}

    def of(self, name: str, thing: Hashable = None) -> str:
        """`thing` tells apart two that have one name."""
        if (name, thing) not in self._given:
            base = identifier(name)
            choices = chain([base], (f"{base}_{n}" for n in count(2)))
            self._given[name, thing] = free = next(
                c for c in choices if c.lower() not in self._taken
            )
            self._taken.add(free.lower())
        return self._given[name, thing]

    def of_all(self, names: Iterable[str]) -> dict[str, str]:
        """Those that are legal have the first pick."""
        return {name: self.of(name) for name in sorted(names, key=lambda n: identifier(n) != n)}
