"""Asks of the sampled states whether some literals can be true together."""

from collections import defaultdict
from collections.abc import Iterator

from drillmaster.kb.relations import Relation, is_variable
from drillmaster.kb.state import Facts
from drillmaster.learner.relational.experience import key

MAX_MATCHES = 200  # looked at in one state

Names = dict[str, str]


class Witnesses:
    def __init__(self, states: list[Facts]) -> None:
        self._states = states
        self._tables: dict[int, dict[tuple[str, int, str], list[list[str]]]] = {}

    def find(self, known: list[Relation], literal: Relation, truth: bool) -> bool:
        """Whether in some state the known literals hold while this one has that truth."""
        variables = set(filter(is_variable, literal))
        ordered = _connected(known, variables)
        if not variables <= {word for each in ordered for word in each}:
            return True
        for at, state in enumerate(self._states):
            for _, names in zip(range(MAX_MATCHES), self._matches(at, ordered, {}), strict=False):
                if (key(literal, names) in state) == truth:
                    return True
        return False

    def _matches(self, at: int, literals: list[Relation], names: Names) -> Iterator[Names]:
        if not literals:
            yield names
            return
        (name, *words), *rest = literals
        fixed = [
            (n, names.get(w, w)) for n, w in enumerate(words) if w in names or not is_variable(w)
        ]
        for row in self._table(at).get((name, *(fixed[0] if fixed else (-1, ""))), ()):
            more = dict(names)
            if all(
                more.setdefault(w, v) == v if is_variable(w) else w == v
                for w, v in zip(words, row, strict=True)
            ):
                yield from self._matches(at, rest, more)

    def _table(self, at: int) -> dict[tuple[str, int, str], list[list[str]]]:
        if at not in self._tables:
            table = self._tables[at] = defaultdict(list)
            for fact in self._states[at]:
                name, *row = fact.split()
                for place in ((-1, ""), *enumerate(row)):
                    table[name, *place].append(row)
        return self._tables[at]


def _connected(literals: list[Relation], variables: set[str]) -> list[Relation]:
    """Those that bear on the variables, each sharing as many as it can with those before it."""
    ordered = [literal for literal in literals if not any(map(is_variable, literal))]
    left, bound = [literal for literal in literals if literal not in ordered], set[str]()
    while linked := [literal for literal in left if (variables | bound) & set(literal)]:
        best = min(linked, key=lambda each: (not bound & set(each), len(set(each[1:]) - bound)))
        ordered.append(best)
        left.remove(best)
        bound |= set(filter(is_variable, best))
    return ordered
