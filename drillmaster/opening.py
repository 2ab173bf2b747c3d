"""Opens games, and the maps and curricula that are for them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.game import installed_game
from drillmaster.agent_bridge.launch import open_game
from drillmaster.agent_bridge.protocol import TIMEOUT
from drillmaster.curricula.curriculum import find_curriculum
from drillmaster.curricula.documents import Document
from drillmaster.curricula.maps import Map, game_of
from drillmaster.files import File, listed
from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import Command
from drillmaster.priors.rts.tactics import with_tactics


@dataclass(frozen=True)
class Agent:
    """How to get at a game."""

    game: str
    connect: str | None = None
    timeout: float = TIMEOUT

    @classmethod
    def of(
        cls, document: Document, connect: str | None = None, timeout: float = TIMEOUT
    ) -> "Agent":
        name = game_of(document)
        with document.blamed("game"):
            return cls(name if connect else installed_game(name), connect, timeout)

    @contextmanager
    def opened(self) -> Iterator[Client]:
        with open_game(self.game, self.connect, self.timeout) as client:
            client.schema = with_tactics(client.schema)
            yield client


def read_curriculum(name: File) -> Document:
    return Document.read(find_curriculum(Path(name)))


def read_maps(files: File | Iterable[File]) -> list[Document]:
    if documents := [Document.read(path) for path in listed(files)]:
        return documents
    raise InputError("give at least one map")


@contextmanager
def opened_maps(
    files: File | Iterable[File], goal: str | None, connect: str | None, timeout: float = TIMEOUT
) -> Iterator[tuple[Client, list[Map]]]:
    """The game, with every map checked before any is played."""
    documents = read_maps(files)
    with Agent.of(documents[0], connect, timeout).opened() as client:
        yield client, [Map.checked(document, client.schema, goal) for document in documents]


def read_command(found: Map, source: str) -> Command:
    try:
        return found.command(source)
    except InputError as fault:
        raise InputError(f"a command for {found.document.path}, {fault}") from None
