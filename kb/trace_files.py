"""Drillmaster's own trace format: JSON Lines, a header and then one trace a line."""

import json
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from drillmaster.kb.errors import InputError, pick, prefixed
from drillmaster.kb.scenario import given_twice, keyed
from drillmaster.kb.schema import Schema
from drillmaster.kb.soundness import schema_problems
from drillmaster.kb.state import Trace
from drillmaster.kb.trace_checks import TraceChecker

T = TypeVar("T")

VERSION = 1
MAX_LINE = 64 * 2**20


class Header(msgspec.Struct):
    drillmaster: int
    schema: Schema


def trace_lines(schema: Schema, traces: Iterable[Trace]) -> str:
    return msgspec.json.Encoder().encode_lines([Header(VERSION, schema), *traces]).decode()


def read_schema(path: Path, problems: Callable[[Schema], Iterable[str]]) -> Schema:
    """`problems` is the caller's own check of it."""
    for place, line in _lines(path):
        with prefixed(f"{place}: "):
            for problem in problems(schema := _schema(_decoded(line))):
                raise InputError(problem)
            return schema
    raise InputError(f"{path}: the file is empty; start it with a header line")


def read_traces(path: Path, schema: Schema) -> Iterator[tuple[str, Trace]]:
    """Each trace, with its file and line."""
    checker = TraceChecker(schema)
    for place, line in _lines(path):
        with prefixed(f"{place}: "):
            data = _decoded(line)
            if _version(data) is not None:  # files may be joined, headers and all
                if _schema(data) != schema:
                    raise InputError("this header differs from the first; split the file here")
                continue
            trace = checker.checked(_converted(data, Trace))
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


def _decoded(line: str) -> dict[str, Any]:
    """msgspec refuses NaN and broken text, and only `json` shows a repeated key."""
    try:
        msgspec.json.decode(line, type=dict)
        data: dict[str, Any] = json.loads(line, object_pairs_hook=_unrepeated)
    except UnicodeError:
        raise InputError("not UTF-8 text; save the file as UTF-8") from None
    except (msgspec.DecodeError, RecursionError) as fault:
        raise InputError(
            f"not one whole JSON object on a line ({fault}); mend or remove the line"
        ) from None
    return data


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key in data:
            raise given_twice(key)
        data[key] = value
    return data


def _version(data: dict[str, Any]) -> Any:
    return next((value for key, value in data.items() if key.lower() == "drillmaster"), None)


def _schema(data: dict[str, Any]) -> Schema:
    if (version := _version(data)) is None:
        raise InputError('no header; start the file with {"drillmaster":1,"schema":{...}}')
    if version not in (VERSION, str(VERSION)):
        raise InputError(
            f"trace format {version!r:.20} is not {VERSION}; if it is newer, upgrade Drillmaster"
        )
    schema = _converted(data, Header).schema
    for problem in schema_problems(schema):
        raise InputError(problem)
    return schema


def _converted(data: Any, kind: type[T]) -> T:
    try:
        return msgspec.convert(_respelt(data, _shape(kind)), kind, strict=False)
    except msgspec.ValidationError as fault:
        raise InputError(
            f"not a {kind.__name__.lower()} ({fault}); mend or remove the line"
        ) from None


_shape: Callable[[Any], inspect.Type] = cache(inspect.type_info)


def _respelt(data: Any, shape: inspect.Type) -> Any:
    """The data with the keys and fixed words that its type declares. Other keys are refused."""
    match shape, data:
        case inspect.StructType(fields=fields), dict():
            shapes = {field.name: field.type for field in fields}
            return {key: _respelt(value, shapes[key]) for key, value in keyed(data, shapes).items()}
        case inspect.VarTupleType(item_type=item), list():
            return [_respelt(each, item) for each in data]
        case inspect.LiteralType(values=words), str():
            return pick(data, map(str, words), "kind or role")
        case inspect.UnionType(types=(first, inspect.NoneType())), _:
            return _respelt(data, first)
    return data
