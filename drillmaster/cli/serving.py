"""Commands for a game's agent."""

from contextlib import redirect_stderr
from pathlib import Path
from threading import Event
from typing import Annotated

from typer import Argument, Option

from drillmaster import api
from drillmaster.agent_bridge.protocol import TIMEOUT
from drillmaster.cli.common import (
    GAME_FAILED,
    Jars,
    Json,
    Kb,
    Simulate,
    Timeout,
    agent,
    app,
    name_jars,
)
from drillmaster.cli.terminal import emit, unescaped_stderr
from drillmaster.kb.errors import InputError

GAMES = "An installed game, such as skirmish, or module:Class."


@agent.command()
def serve(
    game: Annotated[str | None, Argument(help=GAMES)] = None,
    simulate: Simulate = None,
    host: Annotated[str, Option(help="Anyone who can reach it can drive the game.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 0,
    jars: Jars = None,
) -> None:
    """Serve a game until Ctrl-C, for use with --connect."""
    from drillmaster.agent_bridge.game import game_class
    from drillmaster.agent_bridge.games.pddl.game import simulator
    from drillmaster.agent_bridge.server import Server

    name_jars(jars)
    if bool(game) == bool(simulate):
        raise InputError("either name a game or module:Class, or give --simulate")
    # A game may draw a progress bar as it fetches its engine.
    with (
        redirect_stderr(unescaped_stderr()),
        Server(simulator(simulate) if simulate else game_class(game or ""), host, port) as server,
    ):
        emit(False, None, [f"{game or simulate} is listening on {server.address}"])
        server.serve_forever()


@app.command()
def tournament(
    kb: Kb,
    host: Annotated[str, Option(help="Anyone who can reach it can start games.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 9898,
) -> None:
    """Play for microRTS's ai.socket.SocketAI, until Ctrl-C."""

    def tell(line: str) -> None:
        emit(False, None, [line])

    with api.tournament(kb, host=host, port=port, tell=tell) as address:
        tell(f"Drillmaster is listening on {address}")
        Event().wait()


@agent.command()
def check(
    game: Annotated[str | None, Argument(help=GAMES)] = None,
    connect: Annotated[
        str | None, Option(metavar="HOST:PORT", help="Check a running agent.")
    ] = None,
    map: Annotated[Path | None, Option(help="A scenario; by default the schema's example.")] = None,
    simulate: Simulate = None,
    json: Json = False,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Check that an agent keeps to the protocol."""
    problems = api.check_agent(connect or game or "", map, simulate=simulate, timeout=timeout)
    emit(json, problems, [f"{name}: {problem or 'ok'}" for name, problem in problems.items()])
    raise SystemExit(GAME_FAILED if any(problems.values()) else 0)


@agent.command()
def schema() -> None:
    """Print the protocol's JSON Schema."""
    from drillmaster.agent_bridge.protocol import json_schema

    print(json_schema())
