"""Scenario files: a map for a game, with a goal."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

from drillmaster.agent_bridge.client import Client
from drillmaster.curricula.attachments import attached
from drillmaster.curricula.documents import Document
from drillmaster.kb.errors import InputError, pick, prefixed
from drillmaster.kb.language import Reader
from drillmaster.kb.pddl.reading import read_problem
from drillmaster.kb.relations import Command, Relation, text
from drillmaster.kb.scenario import Scenario, checked_scenario, scenario_keys, single
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import State
from drillmaster.priors.genres import is_rts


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
        if isinstance(document, ProblemFile):
            return ProblemMap.read(document, schema, goal)
        with document.blamed():
            own, rest = document.split("game", "name", "goal")
            for key in rest:
                pick(key, ("game", "name", *scenario_keys(schema), "goal"), "key", (key,))
            if str(own.get("game", schema.game)).lower() != schema.game.lower():
                raise InputError(
                    f"this map is for {own['game']!r:.60}, not {schema.game}; run one game at a time",
                    ("game",),
                )
            scenario = checked_scenario(rest, schema)
            for key in (key for key in schema.files if key in scenario.settings):
                with document.blamed(key):
                    name = str(scenario.settings[key])
                    scenario.settings[key] = attached(name, document.folder, schema.game)
        # The RTS prior's planner needs the entities of a goal by id.
        reader = Reader(schema, scenario.types() or None, scenario.size, not is_rts(schema))
        found = cls(document, scenario, reader, _text(document, "name", Path(document.path).name))
        if goal is not None:
            return found.with_goal(goal)
        if "goal" not in own:
            return found
        with document.blamed("goal"):
            source = _text(document, "goal").strip()
            with prefixed("in the goal, "):
                return replace(found, goal=reader.goal(source))

    def with_goal(self, source: str) -> Map:
        with prefixed(f"the goal given for {self.document.path}, "):
            return replace(self, goal=self.reader.goal(source))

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


class ProblemFile(Document):
    """A PDDL problem, which can be read only once its game's schema is known."""


class ProblemMap(Map):
    """PDDL ignores letter case, and its names are kept in lower case."""

    @classmethod
    def read(cls, document: Document, schema: Schema, goal: str | None) -> Map:
        if not schema.predicates:
            raise InputError(
                f"{document.path}: {schema.game} has no predicates; give a scenario file"
            )
        if document.data:
            raise InputError(f"{document.path}: a PDDL problem takes no settings; drop them")
        problem = read_problem(Path(document.path), schema)
        if schema.player in problem.state.entities:
            raise InputError(
                f"{document.path}: {schema.player} stands for the player; rename that object"
            )
        facts = problem.state.listed_facts()
        scenario = Scenario(units=list(problem.state.entities.values()), facts=facts)
        reader = Reader(schema, scenario.types())
        found = cls(document, scenario, reader, Path(document.path).name, problem.goal)
        return found if goal is None else found.with_goal(goal.lower())

    def command(self, source: str) -> Command:
        return super().command(source.lower())

    def load(self, client: Client, seed: int) -> State:
        with self.document.blamed():
            return client.load(self.scenario, seed)


def game_of(document: Document) -> str:
    with document.blamed():
        own, _ = document.split("game")
        if "game" not in own:
            raise InputError("the file names no game; add a line such as `game: skirmish`")
    return _text(document, "game")


def _text(document: Document, key: str, default: str = "") -> str:
    with document.blamed(key):
        return single(document.split(key)[0].get(key, default), key, ())
