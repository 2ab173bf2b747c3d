"""Reads a trajectory of states and actions, as AMLGym and numeric-sam write them.

    (:trajectory (:state (clear a)) (:action (pick a)) (:state (holding a)))
    ((:init (= (x a) 1)) (operator: (step a)) (:state (= (x a) 2)))

Files run to hundreds of megabytes, so they are scanned with regular expressions, not parsed to a
tree, and handed on in pieces.
"""

import math
import mmap
import re
from collections.abc import Iterator
from pathlib import Path

from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Facts, Recording

STEPS_A_PIECE = 20_000
MAX_SECTION = 16 * 2**20

_SECTION = re.compile(rb";[^\n]*|\(\s*(:init|:state|:action|operator:)(?=[\s()])", re.I)
_COMMENT = re.compile(r";[^\n]*")
_FACT = re.compile(r"\(\s*=\s*\([^()]*\)[^()]*\)|\([^()]*\)")
_OPENING = re.compile(r"\s*\(\s*(:trajectory)?\s*")
_NAME = re.compile(r"[a-z][-\w]*", re.ASCII)


def read_trajectory(path: Path, schema: Schema) -> Iterator[Recording]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        reader = _Reader(data, schema)
        try:
            yield from reader.recordings()
        except InputError as fault:
            line = 1 + sum(
                data[at : min(at + 2**24, reader.offset)].count(b"\n")
                for at in range(0, reader.offset, 2**24)
            )
            raise InputError(f"{path}:{line}: {fault}") from None


class _Reader:
    def __init__(self, data: mmap.mmap, schema: Schema) -> None:
        self.data, self.schema, self.offset = data, schema, 0
        self._facts: dict[str, tuple[str, float]] = {}
        self._commands: dict[str, tuple[str, ...]] = {}
        self._predicates = {p.name: p for p in schema.predicates}

    def recordings(self) -> Iterator[Recording]:
        recording, command, before = None, None, set[str]()
        for is_state, items in self._sections():
            if is_state == (recording is not None and command is None):
                raise InputError("expected states and actions in turn, starting with a state")
            if not is_state:
                command = self._command(items)
                continue
            now = set(items)
            gone = {self._fact(item)[0]: None for item in sorted(before - now)}
            changes: Facts = gone | dict(map(self._fact, sorted(now - before)))
            if recording is None:
                recording = Recording(changes)
            elif command:
                recording.steps.append((command, changes))
            if len(recording.steps) == STEPS_A_PIECE:
                yield recording
                recording = Recording(dict(map(self._fact, items)))
            before, command = now, None
        if recording is None or command:
            raise InputError("the file ends before a state; it may be cut short")
        yield recording

    def _sections(self) -> Iterator[tuple[bool, list[str]]]:
        """Whether each section is a state, and its items in parentheses."""
        previous: tuple[bytes, int, int] | None = None
        position = 0
        while found := _SECTION.search(self.data, position):
            start, position, keyword = found.start(), found.end(), found[1]
            del found  # a match would keep the file from being closed
            if not keyword:
                continue
            if previous:
                yield self._section(*previous, start, last=False)
            elif not _OPENING.fullmatch(self._text(0, start).lstrip("\ufeff")):
                break
            previous = keyword.lower(), start, position
        if previous is None:
            raise InputError(
                "expected a trajectory, as in (:trajectory (:state ...) (:action ...) ...)"
            )
        yield self._section(*previous, len(self.data), last=True)

    def _section(
        self, keyword: bytes, start: int, body: int, end: int, last: bool
    ) -> tuple[bool, list[str]]:
        self.offset = start
        source = self._text(body, end)
        if "".join(_FACT.sub("", source).split()) != ("))" if last else ")"):
            cause = "the file may be cut short" if last else "check what follows its keyword"
            raise InputError(
                f"this {keyword.decode()} is not a list of (...) that is closed; {cause}"
            )
        return keyword in (b":init", b":state"), _FACT.findall(source)

    def _text(self, start: int, end: int) -> str:
        if end - start > MAX_SECTION:
            raise InputError(f"a state is larger than {MAX_SECTION >> 20} MB")
        source = self.data[start:end].decode(errors="replace").lower()
        return _COMMENT.sub("", source) if ";" in source else source

    def _fact(self, item: str) -> tuple[str, float]:
        if item not in self._facts:
            if len(self._facts) > 500_000:
                self._facts.clear()
            numeric = item.count("(") == 2
            term, _, rest = item.rpartition("(")[2].partition(")")
            name, *arguments = term.split() or [""]
            predicate = self._predicates[pick(name, self._predicates, "predicate")]
            _check(item, arguments, len(predicate.parameters), numeric == predicate.numeric)
            self._facts[item] = " ".join([name, *arguments]), _number(rest[:-1]) if numeric else 1
        return self._facts[item]

    def _command(self, items: list[str]) -> tuple[str, ...]:
        if len(items) != 1:
            raise InputError("expected one action, as in (:action (pick a))")
        if (item := items[0]) not in self._commands:
            name, *arguments = item.strip("()").split() or [""]
            name = pick(name, self.schema.command, "action")
            _check(item, arguments, len(self.schema.command[name].parameters), True)
            self._commands[item] = (name, *arguments)
        return self._commands[item]


def _check(item: str, arguments: list[str], arity: int, fits: bool) -> None:
    if len(arguments) != arity or not fits or not all(map(_NAME.fullmatch, arguments)):
        raise InputError(f"{item[:80]} does not fit the domain, where it takes {arity} name(s)")


def _number(word: str) -> float:
    try:
        value = float(word)
    except ValueError:
        value = math.nan
    if not abs(value) < 1e15:
        raise InputError(f"{word.strip()[:40]!r} is not a number; write it as 3 or 2.5")
    return value
