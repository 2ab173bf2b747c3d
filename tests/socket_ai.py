"""Plays the engine's own SocketAI against WorkerRush: python socket_ai.py PORT LANGUAGE FOG."""

import sys

from jpype import JClass

from drillmaster.agent_bridge.games.microrts.install import started_engine

if __name__ == "__main__":
    port, language, fog = map(int, sys.argv[1:])
    path = started_engine() / "maps/8x8/FourBasesWorkers8x8.xml"
    table = JClass("rts.units.UnitTypeTable")(2)
    game = JClass("rts.GameState")(JClass("rts.PhysicalGameState").load(str(path), table), table)
    ours = JClass("ai.socket.SocketAI")(100, -1, "127.0.0.1", port, language, table)
    bots = [JClass("ai.abstraction.WorkerRush")(table), ours]
    ours.preGameAnalysis(game, 2000)
    while not game.gameover() and game.getTime() < 3000:
        views = [
            JClass("rts.PartiallyObservableGameState")(game, n) if fog else game for n in (0, 1)
        ]
        for actions in [bot.getAction(n, views[n]) for n, bot in enumerate(bots)]:
            game.issueSafe(actions)
        game.cycle()
    ours.gameOver(game.winner())
    print(game.winner())
