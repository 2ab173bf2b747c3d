"""Starts a game in a process of its own and stops it afterwards, or joins one that is running."""

import json
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.game import Game, entry_point, installed_game
from drillmaster.agent_bridge.protocol import TIMEOUT
from drillmaster.kb.errors import GameError, InputError

# HOST:PORT, an installed game's name or `module:Class`; or a game, or its class, in this process.
Connection = str | Game | type[Game]

START_SECONDS = 300  # a first start may compile or fetch an engine


@contextmanager
def open_game(
    name: str, connect: Connection | None = None, timeout: float = TIMEOUT
) -> Iterator[Client]:
    """`name` comes from a file, so it can only name an installed game. `connect` comes from the user."""
    with open_agent(connect or installed_game(name), timeout) as client:
        if client.schema.game.lower() != name.lower():
            raise InputError(
                f"the agent at {connect} plays {client.schema.game}, not {name}; "
                "connect to another, or correct the file's `game`"
            )
        yield client


@contextmanager
def open_agent(where: Connection, timeout: float = TIMEOUT) -> Iterator[Client]:
    with serve(where) as address:
        name = f"the game {where}" if isinstance(where, str) else "the game"
        with closing(Client(address, timeout, "" if where == address else name)) as client:
            yield client


@contextmanager
def serve(game: Connection) -> Iterator[str]:
    """Keeps a game running, and gives its address for `connect`.

    An installed game's name, or `module:Class`, starts a process. A `Game` or its class runs in a thread.
    """
    if not isinstance(game, str):
        yield from _thread(game)
    elif game.rpartition(":")[2].isdecimal():
        yield game
    else:
        # Looking an entry point up is slow, and this process has mostly done so already.
        source = ("own", game) if ":" in game else ("installed", entry_point(game))
        with _process(game, *source) as address:
            yield address


def _thread(game: Game | type[Game]) -> Iterator[str]:
    from drillmaster.agent_bridge.server import Server

    if not issubclass(game if isinstance(game, type) else type(game), Game):
        raise InputError(f"{game!r} is no Game; give a subclass of it, or an object of one")
    with Server(game if isinstance(game, type) else lambda: game) as server:
        server.closes_games = isinstance(game, type)  # an object stays its owner's
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield server.address
        finally:
            server.shutdown()


@contextmanager
def open_simulation(domain: str, timeout: float = TIMEOUT) -> Iterator[Client]:
    """A new process that plays a PDDL domain. The path goes to it as an argument."""
    with (
        _process("the simulator", "domain", domain) as address,
        open_agent(address, timeout) as client,
    ):
        yield client


@contextmanager
def _process(name: str, kind: str, source: str) -> Iterator[str]:
    # -P keeps the user's folder off the import path.
    call = [sys.executable, "-P", "-m", "drillmaster.agent_bridge", kind, source]
    pipe = subprocess.PIPE
    # A new session, or on Windows a new group, keeps Ctrl-C for us alone.
    group = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
    with subprocess.Popen(
        call, stdin=pipe, stdout=pipe, start_new_session=True, creationflags=group
    ) as child:
        watchdog = threading.Timer(START_SECONDS, child.kill)
        watchdog.start()
        try:
            line = child.stdout.readline() if child.stdout else b""
            watchdog.cancel()
            status, _, quoted = line.decode(errors="replace").strip().partition(" ")
            detail = json.loads(quoted or '""')
            if status == "refused":
                raise InputError(detail)
            if status != "listening":
                raise GameError(f"{name} did not start: {detail or 'its process was stopped'}")
            yield detail
        finally:
            watchdog.cancel()
            with suppress(subprocess.TimeoutExpired):
                child.communicate(timeout=2)  # closes its input, which tells it to go
            child.kill()
