"""YAML files as plain data that remembers its lines, so that an error can name one.

Values stay text, since only the reader of a key knows whether `no` or `1.10` is a name.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import yaml

from drillmaster.kb.errors import InputError, Place
from drillmaster.kb.scenario import Quoted, Written, given_twice

MAX_FILE = 1_000_000
MAX_VALUES = 200_000  # with aliases expanded
MAX_DEPTH = 20

_YAML = "tag:yaml.org,2002:"
_NULL, _MERGE, _TEXT, _PLAIN = (_YAML + name for name in ("null", "merge", "str", "plain"))
_TAGS = {_NULL, _MERGE, _TEXT, _PLAIN} | {
    _YAML + name for name in ("bool", "int", "float", "map", "seq", "python/tuple")
}


class _Loader(yaml.CBaseLoader):
    """Tells plain values from quoted ones, and guesses no types."""


for _tag, _form in ((_NULL, r"(|~|null)\Z"), (_MERGE, r"<<\Z"), (_PLAIN, "")):
    _Loader.add_implicit_resolver(_tag, re.compile(_form), None)


@dataclass(frozen=True)
class Document:
    """A file's data, or a part of it. A key without a value holds None."""

    path: str  # as the user gave it
    data: Any
    lines: dict[Place, int]
    place: Place = ()
    folder: Path | None = None  # of the file, if it came from one

    @classmethod
    def read(cls, file_name: str | PathLike[str]) -> Document:
        path = fspath(file_name)
        reader = _Reader(path)
        try:
            with open(path, "rb") as file:
                raw = file.read(MAX_FILE + 1)
            if len(raw) > MAX_FILE:
                raise InputError(f"{path}: larger than {MAX_FILE:,} bytes; split or shorten it")
            root = _composed(raw)
        except OSError as fault:
            raise InputError(f"{path}: {fault.strerror}; check the path") from None
        except yaml.MarkedYAMLError as fault:
            line = fault.problem_mark.line + 1 if fault.problem_mark else 1
            remedy = "check the brackets and colons here and just above, and remove any tab, no-break space or ```"
            raise InputError(f"{path}:{line}: not valid YAML ({fault.problem}); {remedy}") from None
        except yaml.reader.ReaderError as fault:
            line = raw.count(b"\n", 0, fault.position) + 1
            raise InputError(
                f"{path}:{line}: not UTF-8 text ({fault.reason}); save it as plain UTF-8"
            ) from None
        if root is None:
            raise InputError(
                f"{path}: the file is empty; start it with a line such as `game: skirmish`"
            )
        return cls(path, reader.value(root, ()), reader.lines, folder=Path(path).parent)

    @classmethod
    def of(cls, name: str, data: Any) -> Document:
        """Data that comes from no file."""
        return cls(name, data, {})

    @classmethod
    def given(cls, name: str, data: Mapping[str, Any]) -> Document:
        """A user's Python value. It is copied, with lists for its tuples and arrays."""
        try:
            plain = json.loads(json.dumps(dict(data), default=_plain))
        except (TypeError, ValueError, RecursionError) as fault:
            raise InputError(f"{name}: {fault}; give only text, numbers, lists and dicts") from None
        return cls(name, plain, {}, folder=Path.cwd())

    def given_too(self, values: Mapping[str, Any]) -> Document:
        """With these keys in place of its own."""
        if not values:
            return self
        with self.blamed():
            return replace(self, data=self.split(*map(str.lower, values))[1] | dict(values))

    def part(self, data: Any, *place: str | int) -> Document:
        return replace(self, data=data, place=self.place + place)

    def split(self, *keys: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """The values of these keys, in any letter case, and the rest."""
        if not isinstance(self.data, dict):
            raise InputError("expected lines of the form `key: value`")
        taken = {k.lower(): v for k, v in self.data.items() if k.lower() in keys and v is not None}
        return taken, {key: value for key, value in self.data.items() if key.lower() not in keys}

    @contextmanager
    def blamed(self, *place: str | int) -> Iterator[None]:
        """Puts this file's name and line before the input errors raised inside."""
        try:
            yield
        except _PlacedError:
            raise
        except InputError as fault:
            raise _PlacedError(f"{self.path}{self._where(*place, *fault.place)}: {fault}") from None

    def _where(self, *place: str | int) -> str:
        """Its line; in a Python value, its keys."""
        full = _folded(self.place + place)
        lines = (self.lines[full[:n]] for n in range(len(full), -1, -1) if full[:n] in self.lines)
        return f":{next(lines)}" if self.lines else "".join(f"[{key!r}]" for key in full)


class _PlacedError(InputError):
    """Names its file and line already."""


def _plain(value: Any) -> Any:
    if isinstance(value, PathLike):
        return fspath(value)
    if hasattr(value, "tolist"):  # numpy's numbers and arrays
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")


def _composed(raw: bytes) -> yaml.Node | None:
    """The depth is checked first, since libyaml's composer would overflow the stack."""
    depth = 0
    for event in yaml.parse(raw, _Loader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            mark: Any = event.start_mark
            raise yaml.MarkedYAMLError(problem="nested too deep", problem_mark=mark)
    root: yaml.Node | None = yaml.compose(raw, _Loader)
    return root


class _Reader:
    def __init__(self, path: str) -> None:
        self.path = path
        self.lines: dict[Place, int] = {}
        self._values = count()

    def value(self, node: yaml.Node, place: Place) -> Any:
        self.lines.setdefault(_folded(place), node.start_mark.line + 1)
        if next(self._values) > MAX_VALUES or len(place) > MAX_DEPTH:
            raise self._error(node, "too many or too deep values; use fewer aliases")
        if node.tag not in _TAGS:
            raise self._error(node, f"unknown tag {node.tag[:40]!r}; remove it, or quote the value")
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*place, at)) for at, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        if node.tag == _NULL:
            return None
        return Quoted(node.value) if node.tag == _TEXT else Written(node.value)

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        own: dict[str, tuple[str, Any]] = {}  # by the key in lower case
        inherited: dict[str, tuple[str, Any]] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be a single word")
            if key.tag == _MERGE:
                inherited |= self._merged(value, (*place, "<<"))
                continue
            if node.flow_style and value.tag == _NULL and not value.value:
                raise self._error(
                    key,
                    f"{key.value[:60]!r} has no value; write `key: value` with a space after the "
                    "colon, numbers without commas, and quotes around text that has one",
                )
            if key.value.lower() in own:
                raise self._error(key, str(given_twice(key.value)))
            self.lines[_folded((*place, key.value))] = key.start_mark.line + 1
            own[key.value.lower()] = key.value, self.value(value, (*place, key.value))
        return dict((inherited | own).values())

    def _merged(self, node: yaml.Node, place: Place) -> dict[str, tuple[str, Any]]:
        """PyYAML's own merge knows no letter case and no limit. The first of a list wins."""
        data = self.value(node, place)
        sources = data[::-1] if isinstance(data, list) else [data]
        if not all(isinstance(source, dict) for source in sources):
            raise self._error(node, "`<<` merges mappings; write `<<: *a` or `<<: [*a, *b]`")
        return {key.lower(): (key, value) for source in sources for key, value in source.items()}

    def _error(self, node: yaml.Node, problem: str) -> InputError:
        return _PlacedError(f"{self.path}:{node.start_mark.line + 1}: {problem}")


def _folded(place: Place) -> Place:
    return tuple(part.lower() if isinstance(part, str) else part for part in place)
