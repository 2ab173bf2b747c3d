"""Generate for recordings: folds any number of steps into what each command was seen to do."""

from __future__ import annotations

from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product
from math import inf, nan

from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import Relation
from drillmaster.kb.schema import Schema, Signature
from drillmaster.kb.state import Facts, Recording

SAMPLE = 64  # between so many states and twice as many are kept, evenly spaced
MAX_TERMS = 20_000

# Which literals were true before and after, and which of them were the same fact.
Pattern = tuple[frozenset[int], frozenset[int], tuple[int, ...]]


@dataclass
class Uses:
    """`literals` and `fluents` are all the terms that the command's parameters can fill."""

    signature: Signature
    literals: list[Relation]
    fluents: list[Relation]
    count: int = 0
    recordings: dict[int, None] = field(default_factory=dict)
    patterns: dict[Pattern, None] = field(default_factory=dict)
    numbers: array[float] = field(default_factory=lambda: array("d"))  # rows: before, then after
    merged: array[float] = field(
        default_factory=lambda: array("d")
    )  # the same, where two fluents were one
    _grounded: dict[tuple[str, ...], tuple[list[str], list[str], tuple[int, ...], bool]] = field(
        default_factory=dict
    )

    def ground(
        self, command: tuple[str, ...]
    ) -> tuple[list[str], list[str], tuple[int, ...], bool]:
        if command not in self._grounded:
            if len(self._grounded) > 20_000:
                self._grounded.clear()
            names = dict(
                zip((p.variable for p in self.signature.parameters), command[1:], strict=True)
            )
            literals, fluents = (
                [key(term, names) for term in terms] for terms in (self.literals, self.fluents)
            )
            first = {fact: at for at, fact in reversed(list(enumerate(literals)))}
            same = tuple(map(first.__getitem__, literals)) if len(first) < len(literals) else ()
            self._grounded[command] = literals, fluents, same, len(set(fluents)) < len(fluents)
        return self._grounded[command]


def key(term: Relation, names: dict[str, str]) -> str:
    return " ".join([names.get(word) or word for word in term])


class Experience:
    def __init__(self, schema: Schema, recordings: Iterable[tuple[int, Recording]]) -> None:
        self.schema = schema
        self.uses = {
            c.name: Uses(c, _terms(schema, c, False), _terms(schema, c, True))
            for c in schema.commands
        }
        self.states: list[Facts] = []
        self.changing: set[str] = set()  # the predicates that some step changed
        self.seen: set[str] = set()  # and those that ever held
        self.peaks: dict[str, list[float]] = defaultdict(
            list
        )  # a fluent's highest rise in each recording
        self.negative: set[str] = set()  # the fluents that were ever below zero
        self.from_zero: set[str] = set()  # and those that some recording starts at zero
        self._numeric = {p.name for p in schema.predicates if p.numeric}
        self._every, self._steps = 1, 0
        for number, recording in recordings:
            self._watch(number, recording)

    def _watch(self, number: int, recording: Recording) -> None:
        state, peaks = dict(recording.start), dict[str, float]()
        self.negative |= {
            fact.partition(" ")[0] for fact, value in state.items() if value and value < 0
        }
        self.from_zero |= {fact.partition(" ")[0] for fact, value in state.items() if value == 0}
        changed: set[str] = set()
        for command, changes in recording.steps:
            uses = self.uses[command[0]]
            uses.count += 1
            if not changes:  # it may have been illegal, so it shows nothing
                continue
            self._sample(state)
            literals, fluents, same, merged = uses.ground(command)
            row = [state.get(fact, nan) for fact in fluents]
            before = frozenset([at for at, fact in enumerate(literals) if fact in state])
            for fact, value in changes.items():
                if value is None:
                    state.pop(fact, None)
                    continue
                if self._numeric and (name := fact.partition(" ")[0]) in self._numeric:
                    if value > (state.get(fact) or 0):
                        peaks[name] = max(float(value), peaks.get(name, -inf))
                    elif value < 0:
                        self.negative.add(name)
                state[fact] = value
            changed.update(changes)
            after = frozenset([at for at, fact in enumerate(literals) if fact in state])
            uses.patterns[before, after, same] = uses.recordings[number] = None
            row += [state.get(fact, nan) for fact in fluents]
            (uses.merged if merged else uses.numbers).extend(row)
        self.changing |= {fact.partition(" ")[0] for fact in changed}
        self.seen |= self.changing | {fact.partition(" ")[0] for fact in recording.start}
        for name, peak in peaks.items():
            self.peaks[name].append(peak)

    def _sample(self, state: Facts) -> None:
        if self._steps % self._every == 0:
            self.states.append(dict(state))
            if len(self.states) > 2 * SAMPLE:
                self.states, self._every = self.states[::2], 2 * self._every
        self._steps += 1


def _terms(schema: Schema, signature: Signature, numeric: bool) -> list[Relation]:
    typed = [(p.variable, p.type) for p in signature.parameters] + list(schema.constants.items())
    terms: list[Relation] = []
    for predicate in schema.predicates:
        slots = [
            [name for name, kind in typed if schema.is_a(kind, p.type)]
            for p in predicate.parameters
        ]
        for arguments in product(*slots) if predicate.numeric == numeric else ():
            terms.append((predicate.name, *arguments))
            if len(terms) > MAX_TERMS:
                raise InputError(
                    f"{signature.name} has over {MAX_TERMS:,} possible literals; add types"
                )
    return terms
