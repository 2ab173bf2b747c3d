"""Reads a trajectory of states and actions, in the forms of AMLGym, sam_learning, FAMA and OffLAM.

    (:trajectory (:state (clear a)) (:action (pick a)) (:state (holding a)))
    ((:init (= (x a) 1)) (operator: (step a)) (:transition_status (failure)) (:state (= (x a) 1)))
    (trajectory (:objects a - block) (:init (clear a)) (:action (pick a)) (:state (holding a)))
    (observation (:state (not (holding a))) (:action (pick a)) (:state (holding a)))

Only the items that differ from the state before are parsed, and each of them once. A long file is
handed on in pieces.
"""

import math
import re
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path

from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.pddl.sections import Sections, items, unclosed
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Facts, Recording
from drillmaster.kb.terms import ANY

STEPS_A_PIECE = 20_000
CHANGES_A_PIECE = 500_000
MAX_REMEMBERED = 200_000  # parsed items

_ATOM = r" ?([^ ()]+)((?: [a-z][-\w]*)*) ?"
_PLAIN = re.compile(_ATOM, re.ASCII)
_NESTED = re.compile(rf" ?(not|=) ?\({_ATOM}\)([^()]*)", re.ASCII)
_SUCCEEDED = {"success": True, "successful": True, "failure": False, "failed": False}

Step = tuple[str, ...]
Fact = tuple[str, float]


def read_trajectory(path: Path, schema: Schema) -> Iterator[Recording]:
    sections = Sections(path)
    try:
        yield from _Reader(sections, schema).recordings()
    except InputError as fault:
        raise InputError(f"{path}:{sections.line}: {fault}") from None


class _Reader:
    def __init__(self, sections: Sections, schema: Schema) -> None:
        self.sections, self.schema = sections, schema
        self._predicates = {p.name: (len(p.parameters), p.numeric) for p in schema.predicates}
        self._fact: Callable[[str], Fact] = lru_cache(MAX_REMEMBERED)(self._parsed_fact)
        self._step: Callable[[str], Step] = lru_cache(MAX_REMEMBERED)(self._parsed_step)
        self._numbers: dict[str, str] = {}  # the fluent of each "= (f a"
        self._objects: dict[str, str] = {}
        self._items: dict[str, Fact] = {}  # of the latest state
        self._listed: set[str] = set()  # their keys, as a set is quicker to compare
        self._known: Facts = {}  # what they say together
        self._negations = False

    def recordings(self) -> Iterator[Recording]:
        piece, size = None, 0
        for step, succeeded, state in self._transitions():
            changes = self._changes(state)
            if piece and step:
                if not succeeded:
                    piece.failed.append(len(piece.steps))
                piece.steps.append((step, changes))
                size += len(changes)
                if len(piece.steps) < STEPS_A_PIECE and size < CHANGES_A_PIECE:
                    continue
            if piece and piece.steps:
                piece.partial = self._partial or self._has_negation
                yield piece
            piece, size = Recording(dict(self._known), objects=self._objects), 0
        if piece:
            piece.partial = self._partial
            yield piece

    @property
    def _partial(self) -> bool:
        return self._negations or self.sections.form == "observation"

    @cached_property
    def _has_negation(self) -> bool:
        """Takes a pass of its own over the file, which one of a single piece is spared."""
        return self.sections.has_negation()

    def _transitions(self) -> Iterator[tuple[Step, bool, list[str]]]:
        """Each state's items, with the step that led there and whether that succeeded.

        An observation leaves out states and actions of which nothing was seen.
        """
        step: Step = ()
        started, succeeded = False, True
        for keyword, text in self.sections:
            gaps = self.sections.form == "observation"
            if keyword in ("state", "init") and (step or not started or gaps):
                yield step, succeeded, items(keyword, text)
                step, started, succeeded = (), True, True
            elif keyword in ("action", "actions") and ((started and not step) or gaps):
                if step or not started:
                    yield step, succeeded, []
                step, started, succeeded = self._step(text), True, True
            elif keyword == "transition_status" and step:
                succeeded = _SUCCEEDED[pick(text.strip("() \t\n"), _SUCCEEDED, "status")]
            elif keyword == "objects" and not started:
                self._objects |= _objects(text, self.schema)
            else:
                known = ("state", "init", "action", "actions", "transition_status", "objects")
                pick(f":{keyword}", (f":{each}" for each in known), "section")
                raise InputError("expected states and actions in turn, starting with a state")
        if not started or (step and self.sections.form != "observation"):
            raise InputError("the file ends before a state; it may be cut short")
        if step:
            yield step, succeeded, []

    def _changes(self, state: list[str]) -> Facts:
        known, said, before = self._known, self._items, self._listed
        self._listed = set(state)
        before ^= self._listed
        ended: Facts = {}
        changes: Facts = {}
        begun = []
        for item in sorted(before):
            if item in said:
                fact, value = said.pop(item)
                ended[fact], changes[fact] = value, None
                known.pop(fact, None)
            else:
                begun.append(item)
        for item in begun:
            fact, value = said[item] = self._read(item)
            if known.setdefault(fact, value) != value:
                raise InputError(f"this state gives ({fact}) two values; remove one")
            if ended.get(fact) == value:  # it is only spelled in another way
                changes.pop(fact, None)
            else:
                changes[fact] = value
        return changes

    def _read(self, item: str) -> Fact:
        """A number takes ever new values, so only the text before them is remembered."""
        head, _, value = item.rpartition(")")
        if (fluent := self._numbers.get(head)) and "(" not in value:
            return fluent, _number(value)
        return self._fact(item)

    def _parsed_fact(self, item: str) -> Fact:
        if plain := _PLAIN.fullmatch(item):
            (name, arguments), wrapper, rest = plain.groups(), "", ""
        elif nested := _NESTED.fullmatch(item):
            wrapper, name, arguments, rest = nested.groups()
        else:
            raise _malformed("state", item)
        shape = self._predicates.get(name)
        arity, numeric = shape or self._predicates[pick(name, self._predicates, "predicate")]
        if arguments.count(" ") != arity or numeric != (wrapper == "="):
            what = "a number of" if numeric else "a fact about"
            raise InputError(
                f"({item[:80]}) does not fit the domain: {name} is {what} {arity} name(s)"
            )
        if wrapper == "not":
            if rest.strip():
                raise unclosed("state")
            self._negations = True
        if numeric:
            self._numbers[item.rpartition(")")[0]] = name + arguments
        return name + arguments, _number(rest) if numeric else 0 if wrapper else 1

    def _parsed_step(self, text: str) -> Step:
        """Empty if an observation does not say which it was."""
        listed = items("action", text)
        if len(listed) > 1:  # a joint action, in which the other agents may wait
            listed = [item for item in listed if item.strip() != "nop"]
        if not listed and self.sections.form == "observation":
            return ()
        if len(listed) != 1:
            raise InputError("expected one action, as in (:action (pick a))")
        if not (found := _PLAIN.fullmatch(listed[0])):
            raise _malformed("action", listed[0])
        name, arguments = pick(found[1], self.schema.command, "action"), found[2].split()
        if len(arguments) != (arity := len(self.schema.command[name].parameters)):
            raise InputError(
                f"({listed[0][:80]}) does not fit the domain, where it takes {arity} name(s)"
            )
        return (name, *arguments)


def _malformed(keyword: str, item: str) -> InputError:
    if item.count("(") != item.count(")") or item.find(")") < item.find("("):
        return unclosed(keyword)
    return InputError(
        f"cannot read ({item[:80]}); write it as (on a b), with names that start with a letter"
    )


def _objects(text: str, schema: Schema) -> dict[str, str]:
    objects: dict[str, str] = {}
    names: list[str] = []
    words = iter(text.split())
    for word in words:
        if word.startswith("-"):
            kind = pick(word[1:] or next(words, ""), [*schema.type_values, ANY], "type")
            objects, names = objects | dict.fromkeys(names, kind), []
        elif _PLAIN.fullmatch(f"object {word}"):
            names.append(word)
        else:
            raise InputError(f"{word[:40]!r} is not a name; write (:objects a b - block)")
    return objects | dict.fromkeys(names, ANY)


def _number(word: str) -> float:
    try:
        value = float(word)
    except ValueError:
        value = math.nan
    if not abs(value) < 1e15:
        raise InputError(f"{word.strip()[:40]!r} is not a number; write it as 3 or 2.5")
    return value
