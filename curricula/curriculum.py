"""Curriculum files: stages in order, each a map with what to try on it."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from drillmaster.curricula.documents import Document
from drillmaster.curricula.maps import Map
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.relations import Command
from drillmaster.kb.scenario import keyed, listed, single, truth, whole
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import State
from drillmaster.planner.explore import aimed

SHIPPED = Path(__file__).parent / "shipped"
STARTERS = Path(__file__).parent / "starters"
MAX_EXPERIMENTS = 100_000


@dataclass(frozen=True)
class Stage:
    name: str
    map: Map
    commands: tuple[str | Command, ...] = ()  # names to aim at the goal, or whole commands
    attempts: int = 1
    experiments: int = 0  # the most to spend on each command
    types: dict[str, list[str]] | None = None  # by owner, what experiments may put on the map
    frames: int | None = None  # after which an order that has not ended is cut short
    test: bool = False  # solve the map by planning, rather than try each command

    def orders(self, start: State) -> list[Command]:
        """Its commands, less those that cannot be aimed at its goal."""
        commands = (
            aimed(start.schema.command[c], start, self.map.needed_goal())
            if isinstance(c, str)
            else c
            for c in self.commands
        )
        return [command for command in commands if command]


def fingerprint(stages: list[Stage], *options: object) -> str:
    """Stands for the stages, wherever their files are, and the options."""
    facts = [(vars(stage) | {"map": (stage.map.scenario, stage.map.goal)}) for stage in stages]
    return digest_of([facts, options])


def digest_of(data: object) -> str:
    return hashlib.sha256(msgspec.json.encode(data)).hexdigest()[:32]


def find_curriculum(name: str | PathLike[str]) -> Path:
    """A curriculum file's path, or that of a shipped curriculum."""
    path = Path(name)
    if path.is_file() or path.suffix or len(path.parts) > 1:
        return path
    return (
        SHIPPED / f"{pick(name, sorted(p.stem for p in SHIPPED.glob('*.yaml')), 'curriculum')}.yaml"
    )


def read_stages(document: Document, schema: Schema) -> list[Stage]:
    with document.blamed():
        if document.split("units")[0]:
            raise InputError("this is a scenario; list it under `stages` in a curriculum file")
        fields = keyed(document.data, ("game", "name", "commands", "stages"))
        shared = {key: fields[key] for key in ("commands",) if key in fields}
        stages = listed(fields.get("stages") or None, "stages", ("stages",))
    return [
        _stage(document.part(data, "stages", at), at + 1, shared, schema)
        for at, data in enumerate(stages)
    ]


def _stage(document: Document, position: int, shared: dict[str, Any], schema: Schema) -> Stage:
    with document.blamed():
        keys = (
            "name",
            "scenario",
            "commands",
            "attempts",
            "experiments",
            "types",
            "frames",
            "test",
        )
        fields = shared | keyed(document.data, keys)
        found = Map.checked(_scenario(document, fields.get("scenario")), schema)
        commands = listed(
            fields.get("commands", [c.name for c in schema.commands if not c.tactic]),
            "commands",
            ("commands",),
        )
        stage = Stage(
            single(fields.get("name", f"Stage {position}"), "name", ("name",)),
            found,
            tuple(_command(document, found, word, at) for at, word in enumerate(commands)),
            whole(fields.get("attempts", 1), "attempts", ("attempts",), 1, 1000),
            whole(
                fields.get("experiments", 0), "experiments", ("experiments",), 0, MAX_EXPERIMENTS
            ),
            _types(fields["types"], schema) if "types" in fields else None,
            whole(fields.get("frames", schema.patience), "frames", ("frames",), 1),
            truth(fields.get("test", False), "test", ("test",)),
        )
    if stage.test or any(isinstance(command, str) for command in stage.commands):
        found.needed_goal()
    return stage


def _scenario(stage: Document, data: Any) -> Document:
    if isinstance(data, dict):
        return stage.part(data, "scenario")
    if not isinstance(data, str):
        raise InputError(
            "give the stage a `scenario`: a file's path, or the map itself", ("scenario",)
        )
    with stage.blamed("scenario"):
        return Document.read(Path(stage.path).parent / data.replace("\\", "/"))


def _command(stage: Document, found: Map, word: Any, at: int) -> str | Command:
    with stage.blamed("commands", at):
        if str(word).startswith("("):
            return found.command(word)
        return pick(word, found.reader.schema.command, "command")


def _types(data: Any, schema: Schema) -> dict[str, list[str]]:
    return {
        owner: [
            pick(kind, schema.type_values, "unit type", ("types", owner, at))
            for at, kind in enumerate(listed(kinds, "types", ("types", owner)))
        ]
        for owner, kinds in keyed(data, schema.owners, ("types",)).items()
    }
