"""Scenario files: a map for a game, with a goal."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path

from drillmaster.agent_bridge.client import Client
from drillmaster.curricula.documents import Document
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.language import Reader
from drillmaster.kb.relations import Command, Relation, text
from drillmaster.kb.scenario import Scenario, checked_scenario
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import State
from drillmaster.kb.syntax import read_text


@dataclass(frozen=True)
class Map:
    document: Document
    scenario: Scenario
    reader: Reader
    name: str
    goal: Relation | None = None

    @classmethod
    def checked(cls, document: Document, schema: Schema, goal: str | None = None) -> Map:
        """The document's map. `goal` replaces the document's own."""
        with document.blamed():
            own, rest = document.split("game", "name", "goal")
            for key in rest:
                keys = (
                    "game",
                    "name",
                    "size",
                    "fog",
                    "resources",
                    "units",
                    "goal",
                    *schema.settings,
                )
                pick(key, keys, "key", (key,))
            if str(own.get("game", schema.game)).lower() != schema.game.lower():
                raise InputError(
                    f"this map is not for {schema.game}; run one game at a time", ("game",)
                )
            scenario = checked_scenario(rest, schema)
            for key in (key for key in schema.files if key in scenario.settings):
                scenario.settings[key] = _file_text(document, key, str(scenario.settings[key]))
        reader = Reader(schema, scenario.types() or None, scenario.size)
        found = cls(document, scenario, reader, str(own.get("name", Path(document.path).name)))
        if goal is not None:
            try:
                return replace(found, goal=reader.goal(goal))
            except InputError as fault:
                raise InputError(f"the goal given for {document.path}, {fault}") from None
        if "goal" not in own:
            return found
        with document.blamed("goal"):
            try:
                return replace(found, goal=reader.goal(str(own["goal"])))
            except InputError as fault:
                raise InputError(f"in the goal, {fault}") from None

    def command(self, source: str) -> Command:
        """Reads a command for this map."""
        command, schema = self.reader.command(source), self.reader.schema
        owners = {
            unit["id"]: unit.get(schema.role.get("owner", "")) for unit in self.scenario.units
        }
        actor = schema.actor(command)
        if owners.get(actor) not in (None, schema.player):
            raise InputError(
                f"unit {actor} is not yours; command one whose owner is {schema.player}"
            )
        return command

    def needed_goal(self) -> Relation:
        with self.document.blamed():
            if self.goal is None:
                raise InputError("the map has no goal; add a line such as `goal: (not (alive 2))`")
        return self.goal

    def load(self, client: Client, seed: int) -> State:
        with self.document.blamed():
            state = client.load(self.scenario, seed)
            if self.goal and not (self.scenario.units or state.fog):  # its units are known only now
                types = {entity: state.get(entity, "type") for entity in state.living()}
                with self.document.blamed("goal"):
                    Reader(state.schema, types).goal(text(self.goal))
        return state


def _file_text(document: Document, key: str, name: str) -> str:
    """The text of the file that a setting names or, if there is none, the name for the game."""
    paths = (Path(document.path).parent / name, Path(name))
    path = next((path for path in paths if os.path.isfile(path)), None)
    with document.blamed(key):
        return read_text(path) if path else name


def game_of(document: Document) -> str:
    with document.blamed():
        own, _ = document.split("game")
        if "game" not in own:
            raise InputError("the file names no game; add a line such as `game: skirmish`")
    return str(own["game"])
