"""Drillmaster's own trace format: JSON Lines, a header and then one trace a line."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

import msgspec

from drillmaster.kb.errors import InputError
from drillmaster.kb.language import Reader
from drillmaster.kb.relations import text
from drillmaster.kb.schema import Schema
from drillmaster.kb.soundness import schema_problems, value_problems
from drillmaster.kb.state import Trace

T = TypeVar("T")

VERSION = 1
MAX_LINE = 64 * 2**20

_HEADER = re.compile(r'"drillmaster"\s*:')


class Header(msgspec.Struct):
    drillmaster: int
    schema: Schema


def trace_lines(schema: Schema, traces: Iterable[Trace]) -> str:
    return msgspec.json.Encoder().encode_lines([Header(VERSION, schema), *traces]).decode()


def read_schema(path: Path) -> Schema:
    for place, line in _lines(path):
        header = _decoded(line, Header, place)
        if header.drillmaster != VERSION:
            raise InputError(
                f"{place}: trace format {header.drillmaster} is newer; upgrade Drillmaster"
            )
        for problem in schema_problems(header.schema):
            raise InputError(f"{place}: {problem}")
        return header.schema
    raise InputError(f"{path}: the file is empty; start it with a header line")


def read_traces(path: Path, schema: Schema) -> Iterator[tuple[str, Trace]]:
    """Each trace, with its file and line."""
    for place, line in _lines(path):
        if _HEADER.search(line):  # files may be joined, headers and all
            if _decoded(line, Header, place).schema != schema:
                raise InputError(
                    f"{place}: this header differs from the first; split the file here"
                )
            continue
        trace = _decoded(line, Trace, place)
        try:
            ids = {entity.get("id", ""): None for entity in trace.entities}
            trace.command = Reader(schema, ids).command(text(tuple(trace.command)))  # type: ignore[arg-type]
        except InputError as fault:
            raise InputError(f"{place}: in the command, {fault}") from None
        pairs = [pair for entity in trace.entities for pair in entity.items()]
        for problem in value_problems(schema, pairs + [change[2:] for change in trace.changes]):
            raise InputError(f"{place}: {problem}")
        yield place, trace


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, raw in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            if len(raw) == MAX_LINE:
                raise InputError(
                    f"{path}:{number}: longer than {MAX_LINE >> 20} MB; record shorter traces"
                )
            line = raw.removeprefix("\ufeff").strip()
            if line and not line.startswith(("#", "//")):
                yield f"{path}:{number}", line


def _decoded(line: str, kind: type[T], place: str) -> T:
    try:
        return msgspec.json.decode(line, type=kind, strict=False)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as fault:
        raise InputError(
            f"{place}: not a {kind.__name__.lower()} ({fault}); mend or remove the line"
        ) from None
