"""Commands for a game's agent."""

from typing import Annotated

from typer import Argument, Option

from drillmaster.cli.common import agent


@agent.command()
def serve(
    game: Annotated[str, Argument(help="An installed game, such as skirmish.")],
    host: Annotated[str, Option(help="Anyone who can reach it can drive the game.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 0,
) -> None:
    """Serve a game until Ctrl-C, for use with --connect."""
    from agent_bridge.game import game_class
    from agent_bridge.server import Server

    with Server(game_class(game), host, port) as server:
        print(f"{game} is listening on {server.address}", flush=True)
        server.serve_forever()
