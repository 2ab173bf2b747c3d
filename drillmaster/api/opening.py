"""Opens games, and the maps and curricula that are for them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from os import fspath
from pathlib import Path

from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.game import installed_game
from drillmaster.agent_bridge.launch import Connection, open_agent, open_game, open_simulation
from drillmaster.agent_bridge.protocol import TIMEOUT
from drillmaster.curricula.curriculum import find_curriculum
from drillmaster.curricula.documents import Document
from drillmaster.curricula.maps import Map, ProblemFile, game_of
from drillmaster.files.paths import Data, File, is_pddl, is_same, listed
from drillmaster.kb.errors import GameError, InputError, prefixed
from drillmaster.kb.relations import Command
from drillmaster.priors.genres import without_priors
from drillmaster.priors.rts.names import clashes
from drillmaster.priors.rts.tactics import with_tactics

SUFFIXES = (".yaml", ".yml", ".pddl")


@dataclass(frozen=True)
class Agent:
    """How to get at a game."""

    game: str | None  # None where the maps do not name it
    connect: Connection | None = None
    timeout: float = TIMEOUT
    simulate: str | None = None  # the PDDL domain that is the game
    priors: bool = True

    @classmethod
    def of(
        cls,
        document: Document,
        connect: Connection | None = None,
        timeout: float = TIMEOUT,
        simulate: File | None = None,
    ) -> "Agent":
        if simulate is not None:
            return cls.simulating(simulate, connect, timeout)
        if isinstance(document, ProblemFile):
            if not connect:
                raise InputError(f"{document.path} is PDDL; give its domain with --simulate")
            return cls(None, connect, timeout)
        name = game_of(document)
        with document.blamed("game"):
            return cls(name if connect else installed_game(name), connect, timeout)

    @classmethod
    def simulating(cls, domain: File, connect: Connection | None, timeout: float) -> "Agent":
        if connect:
            raise InputError("--simulate starts an agent of its own; drop it, or the other agent")
        return cls(None, None, timeout, fspath(domain))

    @contextmanager
    def opened(self) -> Iterator[Client]:
        with self.connection() as client:
            schema = with_tactics(client.schema)  # a knowledge base has one schema, either way
            client.schema = schema if self.priors else without_priors(schema)
            yield client

    @contextmanager
    def connection(self) -> Iterator[Client]:
        """With the schema just as the agent declares it."""
        with self._started() as client:
            for clash in clashes(client.schema):
                raise GameError(f"in the schema of {client.schema.game}, {clash}")
            yield client

    def _started(self) -> AbstractContextManager[Client]:
        if self.simulate is not None:
            return open_simulation(self.simulate, self.timeout)
        if self.game is None:
            return open_agent(self.connect or "", self.timeout)
        return open_game(self.game, self.connect, self.timeout)


def read_curriculum(name: Data) -> Document:
    if isinstance(name, Mapping):
        return Document.given("the curriculum", name)
    return Document.read(find_curriculum(Path(name)))


def read_map(file: Data, number: int = 1) -> Document:
    """A scenario, or a PDDL problem. A Python value is known by its `name`, or else its number."""
    if isinstance(file, Mapping):
        return Document.given(str(file.get("name") or f"map {number}"), file)
    return ProblemFile.of(fspath(file), {}) if is_pddl(file) else Document.read(file)


def read_maps(files: Data | Iterable[Data], first: int = 1) -> list[Document]:
    if documents := [read_map(each, number) for number, each in enumerate(listed(files), first)]:
        return documents
    raise InputError("give at least one map")


def read_folder(folder: File, domain: File | None = None) -> list[Document]:
    """The maps in a folder, by name. Curricula and the PDDL `domain` may lie among them."""
    if not Path(folder).is_dir():
        return read_maps(folder)
    paths = [path for path in sorted(Path(folder).glob("[!.]*")) if path.suffix.lower() in SUFFIXES]
    documents = [read_map(path) for path in paths if not (domain and is_same(path, Path(domain)))]
    if maps := [document for document in documents if not _is_curriculum(document)]:
        return maps
    raise InputError(f"{folder} holds no maps; put files there that end in {', '.join(SUFFIXES)}")


def _is_curriculum(document: Document) -> bool:
    with document.blamed():
        return bool(document.split("stages")[0])


@contextmanager
def opened_maps(
    files: Data | Iterable[Data],
    goal: str | None,
    connect: Connection | None,
    timeout: float = TIMEOUT,
    simulate: File | None = None,
    priors: bool = True,
) -> Iterator[tuple[Client, list[Map]]]:
    """The game, with every map checked before any is played."""
    documents = read_maps(files)
    agent = replace(Agent.of(documents[0], connect, timeout, simulate), priors=priors)
    with agent.opened() as client:
        yield client, [Map.checked(document, client.schema, goal) for document in documents]


def read_command(found: Map, source: str) -> Command:
    with prefixed(f"a command for {found.document.path}, "):
        return found.command(source)
