"""Lays a long relation out over several lines, as Lisp is."""

from collections.abc import Iterable

from drillmaster.kb.relations import Expr, text

WIDTH = 81  # what the headings of `show` leave of 100 columns
# The operands that stay beside a word, since the rest is their body.
HEADERS = {
    "exists": 1,
    "forall": 1,
    "total": 1,
    "minimum": 1,
    "maximum": 1,
    "when": 1,
    "reachable": 3,
}
HEADERS |= {"=": 1, "assign": 1, "increase": 1, "decrease": 1}


def laid_out(expr: Expr, width: int = WIDTH) -> list[str]:
    if len(text(expr)) <= width or not isinstance(expr, tuple) or len(expr) < 2:
        return [text(expr)]
    head, *operands = expr
    opening = f"({text(head)} "
    if head == "probabilistic":
        pairs = zip(operands[::2], operands[1::2], strict=False)
        body = [line for chance, effect in pairs for line in _pair(chance, effect, width - 2)]
        lines = [opening.rstrip(), *_after("  ", body)]
    elif kept := HEADERS.get(head):
        first = " ".join(map(text, operands[:kept]))
        header = [first] if kept > 1 else laid_out(operands[0], width - len(opening))
        lines = [*_after(opening, header), *_after("  ", _column(operands[kept:], width - 2))]
    else:
        lines = _after(opening, _column(operands, width - len(opening)))
    return [*lines[:-1], f"{lines[-1]})"]


def packed(exprs: Iterable[Expr], width: int = WIDTH) -> list[str]:
    """As many on a line as fit."""
    lines: list[str] = []
    is_open = False
    for block in (laid_out(expr, width) for expr in exprs):
        if is_open and len(block) == 1 and len(lines[-1]) + len(block[0]) < width:
            lines[-1] += f" {block[0]}"
        else:
            lines += block
        is_open = len(block) == 1
    return lines


def _pair(chance: Expr, effect: Expr, width: int) -> list[str]:
    if isinstance(chance, tuple):
        return _column([chance, effect], width)
    return _after(f"{text(chance)} ", laid_out(effect, width - len(text(chance)) - 1))


def _column(exprs: Iterable[Expr], width: int) -> list[str]:
    return [line for expr in exprs for line in laid_out(expr, width)]


def _after(prefix: str, lines: list[str]) -> list[str]:
    return [f"{' ' * len(prefix) if at else prefix}{line}" for at, line in enumerate(lines)]


def aligned(rows: list[list[str]]) -> list[str]:
    """A table, with its first column flush left and the others flush right."""
    first, *widths = (max(4, *map(len, column)) for column in zip(*rows, strict=True))
    return [" ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]
