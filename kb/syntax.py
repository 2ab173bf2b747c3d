"""Text to s-expressions whose parts remember their place, so that errors can point at it.

PDDL files run to megabytes, so `parse` is one pass of a regular expression. Goals and commands,
which people type, go through the grammar in grammar.py.
"""

from __future__ import annotations

import re
from functools import cache
from pathlib import Path

from msgspec import Struct

from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import Expr, Value

MAX_FILE = 64_000_000
MAX_DEPTH = 50

_TOKEN = re.compile(r"[()]|[^\s();\ufeff]+|;[^\n]*")
_NUMBER = re.compile(r"[-+]?(\d{1,15}(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)


class Node(Struct, frozen=True, gc=False):
    """An atom, or a group of nodes in parentheses."""

    source: str
    offset: int
    atom: Value | None = None
    parts: tuple[Node, ...] = ()

    def error(self, problem: object) -> InputError:
        return error_at(self.source, self.offset, str(problem))

    def word(self) -> str:
        """An atom as it was written."""
        token = _TOKEN.match(self.source, self.offset)
        return token[0] if token else ""

    def expression(self) -> Expr:
        return tuple(part.expression() for part in self.parts) if self.atom is None else self.atom


def read_text(path: Path, limit: int = MAX_FILE) -> str:
    """Bytes that are not UTF-8 are harmless in a comment, and show up anywhere else."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            source = file.read(limit + 1)
    except OSError as fault:
        raise InputError(f"{path}: {fault.strerror}; check the path") from None
    if len(source) > limit:
        raise InputError(f"{path}: larger than {limit:,} bytes; split or shorten it")
    return source


def parse(source: str) -> Node:
    """The one group that the text holds."""
    atoms: dict[str, Value] = {}
    parts: list[Node] = []
    unclosed: list[tuple[int, list[Node]]] = []  # each group's offset, and the parts before it
    for token in _TOKEN.finditer(source):
        word = token[0]
        if word[0] == ";":
            continue
        if not unclosed and (parts or word != "("):
            wanted = "the end; check the parentheses before it" if parts else "'('"
            raise error_at(source, token.start(), f"found {word[:40]!r}, expected {wanted}")
        if word == "(":
            if len(unclosed) == MAX_DEPTH:
                raise too_deep(source, token.start())
            unclosed.append((token.start(), parts))
            parts = []
        elif word == ")":
            offset, outer = unclosed.pop()
            outer.append(Node(source, offset, None, tuple(parts)))
            parts = outer
        else:
            if word not in atoms:
                atoms[word] = number_or_name(word)
            parts.append(Node(source, token.start(), atoms[word]))
    if unclosed:
        raise error_at(source, unclosed[-1][0], "this '(' is never closed; add a ')'")
    if not parts:
        raise error_at(source, 0, "expected '(', found the end")
    return parts[0]


@cache
def formula(source: str) -> Expr:
    return parse(source).expression()


def number_or_name(word: str) -> Value:
    if not _NUMBER.fullmatch(word):
        return str(word)
    number = float(word)
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def as_name(word: str) -> Value:
    """The word itself, or the number that prints as it: 7, but "007" and "1.10"."""
    value = number_or_name(word)
    return value if str(value) == word else str(word)


def too_deep(source: str, offset: int) -> InputError:
    return error_at(source, offset, f"nested more than {MAX_DEPTH} deep; flatten it")


def error_at(source: str, offset: int, problem: str) -> InputError:
    column = offset - source.rfind("\n", 0, offset) - 1
    shown = min(column, 70)
    line = source[offset - shown : offset + 30].partition("\n")[0].rstrip()
    line = "".join(character if character.isprintable() else " " for character in line)
    number = source.count("\n", 0, offset) + 1
    where = f"line {number}, " if "\n" in source.strip() else ""
    return InputError(f"{where}column {column + 1}: {problem}\n  {line}\n  {' ' * shown}^")
