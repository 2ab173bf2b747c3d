"""Curriculum files: stages in order, each a map with what to try on it."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import msgspec

from drillmaster.curricula.documents import Document
from drillmaster.curricula.maps import Map
from drillmaster.curricula.sequences import read_sequence
from drillmaster.curricula.stage import Stage as Stage
from drillmaster.curricula.variation import Variation
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.relations import Command
from drillmaster.kb.scenario import MAX_NUMBER, keyed, listed, single, truth, whole
from drillmaster.kb.schema import Schema

SHIPPED = Path(__file__).parent / "shipped"
STARTERS = Path(__file__).parent / "starters"
MAX_ATTEMPTS, MAX_EXPERIMENTS = 1000, 100_000
KEYS = (
    *("name", "scenario", "commands", "attempts", "experiments", "types", "frames", "test"),
    *("setup", "demonstration", "explore", "vary"),
)


def fingerprint(stages: list[Stage], *options: object) -> str:
    """Stands for the stages, wherever their files are, and the options."""
    facts = [
        {key: value for key, value in vars(stage).items() if key in KEYS}
        | {
            "map": (stage.map.scenario, stage.map.goal),
            "vary": stage.vary and repr(stage.vary.fields),
        }
        for stage in stages
    ]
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
        own = keyed(document.data, KEYS)
        fields = ({"commands": []} if {"demonstration", "explore"} & {*own} else shared) | own
        scenario = fields.get("scenario", {} if "vary" in own else None)
        found = Map.checked(_scenario(document, scenario), schema)
        # A command that follows others may name an entity that they have made.
        later = replace(found, reader=replace(found.reader, units=None))
        setup, demonstration = (
            read_sequence(document.part(fields.get(key), key), later)
            for key in ("setup", "demonstration")
        )
        commands = listed(
            fields.get("commands", [c.name for c in schema.usual_commands]),
            "commands",
            ("commands",),
        )

        def count(key: str, default: int, low: int, high: int = MAX_NUMBER) -> int:
            return whole(fields.get(key, default), key, (key,), low, high)

        stage = Stage(
            name=single(fields.get("name", f"Stage {position}"), "name", ("name",)),
            map=found,
            commands=tuple(
                _command(document, later if setup else found, *pair) for pair in enumerate(commands)
            ),
            attempts=count("attempts", 1, 1, MAX_ATTEMPTS),
            experiments=count("experiments", 0, 0, MAX_EXPERIMENTS),
            types=_types(fields["types"], schema) if "types" in fields else None,
            frames=count("frames", schema.patience, 1),
            test=truth(fields.get("test", False), "test", ("test",)),
            setup=setup,
            demonstration=demonstration,
            lists_commands="commands" in own,
            document=document,
            explore=count("explore", 0, 0, MAX_EXPERIMENTS),
            vary=Variation.checked(document.part(own["vary"], "vary"), found)
            if "vary" in own
            else None,
        )
        _check(stage, schema)
    return stage


def _check(stage: Stage, schema: Schema) -> None:
    if stage.test:
        stage.map.needed_goal()
    for key in ("demonstration", "explore") if stage.test else ():
        if getattr(stage, key):
            raise InputError("a test is solved by planning; remove one of the two", (key,))
    for name, *_ in stage.setup:
        if schema.command[name].tactic:
            raise InputError(f"{name} is a tactic; set up with the game's own commands", ("setup",))


def _scenario(stage: Document, data: Any) -> Document:
    if isinstance(data, dict):
        return stage.part(data, "scenario")
    if not isinstance(data, str):
        raise InputError(
            "give the stage a `scenario`: a file's path, or the map itself", ("scenario",)
        )
    with stage.blamed("scenario"):
        return Document.read(Path(stage.path).parent / data.replace("\\", "/"))


def _command(stage: Document, found: Map, at: int, word: Any) -> str | Command:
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
