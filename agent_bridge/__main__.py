"""The process that hosts a game for `launch`: prints its address, and lives while stdin is open.

The pipe closes however the parent ends, even by SIGKILL, so no game is left behind.
"""

import os
import sys
import threading

from agent_bridge.game import game_class
from agent_bridge.server import Server


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    server = Server(game_class(sys.argv[1]))
    print(server.address, flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads the pipe from here on
    server.serve_forever()
