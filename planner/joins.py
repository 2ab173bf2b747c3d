"""Finds the arguments with which an operator may apply, as more and more facts become reachable.

Each condition is a table of the values that it allows, and only joins with a new row are made.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter
from typing import TypeAlias

from drillmaster.planner.universe import TooLarge

Row: TypeAlias = tuple[int, ...]

MAX_ROWS = 3_000_000


class Table:
    def __init__(self, columns: Iterable[str], rows: Iterable[Row] = ()) -> None:
        self.columns = tuple(columns)
        self.rows: list[Row] = list(rows)
        self.joined = 0  # the rows before this one have been
        self._indexes: dict[tuple[int, ...], tuple[dict[Row, list[Row]], int]] = {}

    def index(self, positions: tuple[int, ...]) -> dict[Row, list[Row]]:
        """By the values in these columns, those in the others."""
        index, done = self._indexes.get(positions) or (defaultdict(list), 0)
        key = picker(positions)
        rest = picker([at for at in range(len(self.columns)) if at not in positions])
        for row in self.rows[done:]:
            index[key(row)].append(rest(row))
        self._indexes[positions] = index, len(self.rows)
        return index


def picker(positions: Sequence[int]) -> Callable[[Row], Row]:
    if len(positions) > 1:
        return itemgetter(*positions)
    return itemgetter(slice(positions[0], positions[0] + 1) if positions else slice(0))


def new_rows(tables: list[Table], columns: Sequence[str]) -> list[Row]:
    """The rows of the join that the last call did not give. Some may come twice."""
    if not all(table.rows for table in tables):
        return []
    fresh = [table for table in tables if table.joined < len(table.rows)]
    if not any(table.joined for table in tables):
        fresh = [min(tables, key=lambda table: len(table.rows))]
    found: list[Row] = []
    for first in fresh:
        found += _join(first, [table for table in tables if table is not first], columns)
    for table in tables:
        table.joined = len(table.rows)
    return found


def _join(first: Table, others: list[Table], wanted: Sequence[str]) -> Iterable[Row]:
    columns, rows = list(first.columns), first.rows[first.joined :]

    def shared(table: Table) -> tuple[int, ...]:
        return tuple(at for at, column in enumerate(table.columns) if column in columns)

    def growth(table: Table) -> float:
        return len(table.rows) / len(table.index(shared(table)))

    while others and rows:
        table = min(others, key=growth)
        others.remove(table)
        if len(rows) * growth(table) > MAX_ROWS:
            raise TooLarge
        index = table.index(shared(table))
        key = picker([columns.index(table.columns[at]) for at in shared(table)])
        rows = [row + rest for row in rows for rest in index.get(key(row), ())]
        columns += [column for column in table.columns if column not in columns]
    return map(picker([columns.index(column) for column in wanted]), rows) if rows else ()
