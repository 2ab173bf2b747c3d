"""Text to s-expressions whose parts remember their place, so that errors can point at it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import Expr, Value

MAX_FILE = 1_000_000
MAX_LENGTH = 200_000
MAX_DEPTH = 50

GRAMMAR = r"""
start: group
group: OPEN (group | ATOM)* CLOSE
OPEN: "("
CLOSE: ")"
ATOM: /[^\s();"\ufeff]+/
%ignore /[\s\ufeff]+/
%ignore /;[^\n]*/
"""
_STRING_OR_CHARACTER = re.compile(r'["“”]([^"“”\n]*)["“”]|[^\n]')
_NUMBER = re.compile(r"[-+]?(\d{1,15}(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?", re.ASCII)


@dataclass(frozen=True)
class Node:
    """An atom, or a group of nodes in parentheses."""

    source: str
    offset: int
    atom: Value | None = None
    parts: tuple[Node, ...] = ()

    def error(self, problem: object) -> InputError:
        return _error(self.source, self.offset, str(problem))

    def expression(self) -> Expr:
        return tuple(part.expression() for part in self.parts) if self.atom is None else self.atom


def read_text(path: Path) -> str:
    """A small file. Bytes that are not UTF-8 are harmless in a comment, and show up anywhere else."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            source = file.read(MAX_FILE + 1)
    except OSError as fault:
        raise InputError(f"{path}: {fault.strerror}; check the path") from None
    if len(source) > MAX_FILE:
        raise InputError(f"{path}: larger than {MAX_FILE:,} bytes; split or shorten it")
    return source


def parse(source: str) -> Node:
    if len(source) > MAX_LENGTH:
        raise InputError(f"the expression is longer than {MAX_LENGTH:,} characters; shorten it")
    try:
        tree = _parser().parse(_without_java_quotes(source))
    except UnexpectedToken as fault:
        if fault.token.type == "$END":
            missing = "')'" if "(" in source else "an expression such as (alive 1)"
            problem = f"expected {missing}, found the end"
            raise _error(source, len(source.rstrip()), problem) from None
        offset = fault.token.start_pos or 0
        wanted = (
            "the end; join several relations with (and ...)" if "(" in source[:offset] else "'('"
        )
        raise _error(source, offset, f"found {str(fault.token)!r}, expected {wanted}") from None
    except UnexpectedCharacters as fault:
        raise _error(source, fault.pos_in_stream or 0, "remove this quotation mark") from None
    return _node(source, tree.children[0], 1)


@cache
def formula(source: str) -> Expr:
    return parse(source).expression()


def number_or_name(word: str) -> Value:
    if not _NUMBER.fullmatch(word):
        return word
    number = float(word)
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, parser="lalr", lexer="basic")


def _without_java_quotes(source: str) -> str:
    """The thesis prints goals as Java strings joined by +. Blanks the glue, keeping columns."""
    if not source.lstrip().startswith(('"', "“")):
        return source
    return _STRING_OR_CHARACTER.sub(lambda m: " " if m[1] is None else f" {m[1]} ", source)


def _node(source: str, tree: Tree[Token] | Token, depth: int) -> Node:
    if isinstance(tree, Token):
        return Node(source, tree.start_pos or 0, number_or_name(str(tree)))
    opening, *inside, _ = tree.children
    offset = _node(source, opening, depth).offset
    if depth > MAX_DEPTH:
        raise _error(source, offset, f"nested more than {MAX_DEPTH} deep; flatten it")
    return Node(source, offset, None, tuple(_node(source, part, depth + 1) for part in inside))


def _error(source: str, offset: int, problem: str) -> InputError:
    before = source[:offset].split("\n")
    column = len(before[-1])
    line = source.split("\n")[len(before) - 1].rstrip().replace("\t", " ")
    left = max(0, column - 70)
    where = f"line {len(before)}, " if "\n" in source.strip() else ""
    excerpt = f"\n  {line[left : column + 30]}\n  {' ' * (column - left)}^"
    return InputError(f"{where}column {column + 1}: {problem}{excerpt}")
