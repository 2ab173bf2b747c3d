"""The grammar of goals and commands, as people type them or paste them from the thesis."""

import re

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from drillmaster.kb.errors import InputError
from drillmaster.kb.syntax import MAX_DEPTH, Node, error_at, number_or_name, too_deep

MAX_LENGTH = 200_000

GRAMMAR = r"""
start: group
group: OPEN (group | ATOM)* CLOSE
OPEN: "("
CLOSE: ")"
ATOM: /[^\s();"\ufeff]+/
%ignore /[\s\ufeff]+/
%ignore /;[^\n]*/
"""
_PARSER = Lark(GRAMMAR, parser="lalr", lexer="basic")
_STRING_OR_CHARACTER = re.compile(r'["“”]([^"“”\n]*)["“”]|[^\n]')


def parse_relation(source: str) -> Node:
    if len(source) > MAX_LENGTH:
        raise InputError(f"the expression is longer than {MAX_LENGTH:,} characters; shorten it")
    try:
        tree = _PARSER.parse(_without_java_quotes(source))
    except UnexpectedToken as fault:
        if fault.token.type == "$END":
            missing = "')'" if "(" in source else "an expression such as (alive 1)"
            problem = f"expected {missing}, found the end"
            raise error_at(source, len(source.rstrip()), problem) from None
        offset = fault.token.start_pos or 0
        wanted = (
            "the end; join several relations with (and ...)" if "(" in source[:offset] else "'('"
        )
        raise error_at(source, offset, f"found {str(fault.token)!r}, expected {wanted}") from None
    except UnexpectedCharacters as fault:
        raise error_at(source, fault.pos_in_stream or 0, "remove this quotation mark") from None
    return _node(source, tree.children[0], 1)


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
        raise too_deep(source, offset)
    return Node(source, offset, None, tuple(_node(source, part, depth + 1) for part in inside))
