"""The process that hosts a game for `launch`: prints its address, and lives while stdin is open.

The pipe closes however the parent ends, even by SIGKILL, so no game is left behind.
"""

import gc
import json
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from drillmaster.agent_bridge.game import Game, game_class, installed_class
from drillmaster.agent_bridge.server import Server
from drillmaster.kb.errors import InputError
from drillmaster.kb.garbage import uncollected

STDIN, STDOUT, STDERR = range(3)


def _taken(stream: int) -> int:
    """A private copy of a standard stream, which itself then leads nowhere."""
    copy, nowhere = os.dup(stream), os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, stream)
    os.close(nowhere)
    return copy


def _exit_with_parent(lifeline: int, servers: list[Server]) -> None:
    try:
        os.read(lifeline, 1)
        for server in servers:
            server.server_close()
    finally:
        _kill_children()
        os._exit(0)


def _kill_children() -> None:
    if hasattr(os, "killpg") and os.getpgid(0) == os.getpid():
        os.killpg(0, signal.SIGKILL)  # which takes this process too
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()


def _maker(kind: str, source: str) -> Callable[[], Game]:
    if kind != "domain":
        return (installed_class if kind == "installed" else game_class)(source)
    from drillmaster.agent_bridge.games.pddl.game import simulator

    return simulator(Path(source))


if __name__ == "__main__":
    servers: list[Server] = []
    # On Windows, loading numpy hangs while a thread waits on the standard input itself.
    lifeline = _taken(STDIN)
    parent = os.fdopen(_taken(STDOUT), "w", encoding="utf-8", errors="replace")
    sys.stdout = os.fdopen(STDOUT, "w", encoding="utf-8", errors="replace", closefd=False)
    threading.Thread(target=_exit_with_parent, args=(lifeline, servers), daemon=True).start()
    try:
        with uncollected():  # what a game imports stays, so no collection need look at it
            servers.append(server := Server(_maker(*sys.argv[1:])))
            gc.freeze()
    except Exception as fault:
        status = "refused" if isinstance(fault, InputError) else "failed"
        print(status, json.dumps(str(fault)), file=parent, flush=True)
        os._exit(1)
    os.close(_taken(STDERR))  # until now it was open for a download's progress
    print("listening", json.dumps(server.address), file=parent, flush=True)
    server.serve_forever()
