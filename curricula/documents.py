"""YAML files as plain data that remembers its lines, so that an error can name one."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from os import PathLike, fspath
from typing import Any

import yaml

from drillmaster.kb.errors import InputError, Place
from drillmaster.kb.syntax import MAX_FILE, number_or_name

MAX_VALUES = 200_000  # with aliases expanded
MAX_DEPTH = 20

# YAML 1.1's own guesses are not used: they read 010 as 8 and 1:30 as 90.
WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@dataclass(frozen=True)
class Document:
    """A file's data, or a part of it. Keys without a value are left out."""

    path: str  # as the user gave it
    data: Any
    lines: dict[Place, int]
    place: Place = ()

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
        except yaml.YAMLError:
            raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
        if root is None:
            raise InputError(
                f"{path}: the file is empty; start it with a line such as `game: skirmish`"
            )
        return cls(path, reader.value(root, ()), reader.lines)

    @classmethod
    def of(cls, name: str, data: Any) -> Document:
        """Data that comes from no file."""
        return cls(name, data, {(): 1})

    def part(self, data: Any, *place: str | int) -> Document:
        return Document(self.path, data, self.lines, self.place + place)

    def split(self, *keys: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """The values of these keys, in any letter case, and the rest."""
        if not isinstance(self.data, dict):
            raise InputError("expected lines of the form `key: value`")
        taken = {key.lower(): value for key, value in self.data.items() if key.lower() in keys}
        return taken, {key: value for key, value in self.data.items() if key.lower() not in keys}

    @contextmanager
    def blamed(self, *place: str | int) -> Iterator[None]:
        """Puts this file's name and line before the input errors raised inside."""
        try:
            yield
        except _PlacedError:
            raise
        except InputError as fault:
            full = _folded(self.place + place + fault.place)
            line = next(
                self.lines[full[:n]] for n in range(len(full), -1, -1) if full[:n] in self.lines
            )
            raise _PlacedError(f"{self.path}:{line}: {fault}") from None


class _PlacedError(InputError):
    """Names its file and line already."""


def _composed(raw: bytes) -> yaml.Node | None:
    """The depth is checked first, since libyaml's composer would overflow the stack."""
    depth = 0
    for event in yaml.parse(raw, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            mark: Any = event.start_mark
            raise yaml.MarkedYAMLError(problem="nested too deep", problem_mark=mark)
    root: yaml.Node | None = yaml.compose(raw, yaml.CBaseLoader)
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
        if isinstance(node, yaml.SequenceNode):
            return [self.value(item, (*place, at)) for at, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        word = node.value.strip()
        if word in ("", "~", "null"):
            return None
        return WORDS.get(word.lower(), number_or_name(word))

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        found: dict[str, Any] = {}
        inherited: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a key must be a single word")
            if key.value == "<<" and isinstance(value, yaml.MappingNode):
                inherited |= self.value(value, (*place, "<<"))
                continue
            if _folded((*place, key.value)) in self.lines:
                raise self._error(key, f"{key.value!r} is given twice; keep one")
            self.lines[_folded((*place, key.value))] = key.start_mark.line + 1
            found[key.value] = self.value(value, (*place, key.value))
        return {key: value for key, value in (inherited | found).items() if value is not None}

    def _error(self, node: yaml.Node, problem: str) -> InputError:
        return _PlacedError(f"{self.path}:{node.start_mark.line + 1}: {problem}")


def _folded(place: Place) -> Place:
    return tuple(part.lower() if isinstance(part, str) else part for part in place)
