"""The process that hosts a game for `launch`: prints its address, and lives while stdin is open.

The pipe closes however the parent ends, even by SIGKILL, so no game is left behind.
"""

import os
import signal
import sys
import threading

from drillmaster.agent_bridge.game import game_class
from drillmaster.agent_bridge.server import Server
from drillmaster.kb.errors import InputError


def _exit_with_parent(servers: list[Server]) -> None:
    os.read(sys.stdin.fileno(), 1)
    for server in servers:
        server.server_close()
    if hasattr(os, "killpg") and os.getpgid(0) == os.getpid():
        os.killpg(0, signal.SIGKILL)  # with whatever the game has started
    os._exit(0)


if __name__ == "__main__":
    servers: list[Server] = []
    threading.Thread(target=_exit_with_parent, args=(servers,), daemon=True).start()
    parent = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    silence = os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, sys.stdout.fileno())
    try:
        servers.append(server := Server(game_class(sys.argv[1])))
    except Exception as fault:
        print(
            "refused" if isinstance(fault, InputError) else "failed",
            " ".join(str(fault).split()),
            file=parent,
            flush=True,
        )
        os._exit(1)
    os.dup2(silence, sys.stderr.fileno())  # until now it was open for a download's progress
    print("listening", server.address, file=parent, flush=True)
    server.serve_forever()
