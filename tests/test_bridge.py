"""The protocol's two ends, each facing a partner that misbehaves."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import pytest
from conftest import cli, serving, unit

import drillmaster
from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.games.skirmish.game import Skirmish
from drillmaster.curricula.curriculum import SHIPPED
from drillmaster.kb.errors import GameError, InputError
from drillmaster.kb.scenario import Scenario

TRIAL = SHIPPED / "thesis" / "trial-1.yaml"


def talk(address, *lines):
    host, port = address.split(":")
    with socket.create_connection((host, int(port)), 5) as link:
        link.sendall(b"".join(line + b"\n" for line in lines))
        link.shutdown(socket.SHUT_WR)
        return [json.loads(line) for line in link.makefile()]


def test_a_whole_conversation_in_plain_json(address):
    scenario = {"size": [100, 100], "units": [unit(1, "Marine", "self", 10, 10)]}
    requests = [
        {"op": "hello", "version": 1},
        {"op": "run", "frames": 1},
        {"op": "load", "scenario": scenario},
        {"op": "order", "commands": [["move", 1, 18, 10]]},
        {"op": "run", "frames": 100},
        {"op": "query", "entity": 1, "attribute": "x"},
    ]
    replies = talk(address, *(json.dumps(request).encode() for request in requests))
    assert [r["op"] for r in replies] == ["welcome", "error", "view", "ordered", "frames", "answer"]
    assert (replies[4]["frame"], replies[4]["ended"], replies[5]["value"]) == (2, [1], 18)
    assert [c for c in replies[4]["changes"] if c[2] == "x"] == [[1, 1, "x", 14], [2, 1, "x", 18]]


@pytest.mark.parametrize("line", [b"POST / HTTP/1.1", b'{"op":"hello","version":99}', b"\xff\x00"])
def test_the_server_drops_a_stranger_and_lives_on(address, line, client):
    assert [reply["op"] for reply in talk(address, line)] == ["error"]
    with pytest.raises(InputError):
        client.observe()


def test_a_long_run_comes_in_chunks_that_add_up(client):
    units = [unit(n, "Marine", "self", 10, 25 * n) for n in range(1, 20)]
    client.load(Scenario((20_000, 512), units=units))
    client.order([("move", n, 19_000, 25 * n) for n in range(1, 20)])
    run = client.run(4000)
    assert [c[3] for c in run.changes if c[1:3] == (7, "x")] == list(range(14, 16_011, 4))


@pytest.mark.parametrize(
    "reply", [b"", b"garbage\n", b'{"op":"ordered"}\n', b'{"op":', b"x" * 2**25], ids=len
)
def test_an_agent_that_breaks_the_protocol_is_a_game_error(reply):
    def answer(listener):
        with closing(listener.accept()[0]) as link, suppress(OSError):
            link.recv(100)
            link.sendall(reply)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, args=(listener,)).start()
        with pytest.raises(GameError):
            Client(f"127.0.0.1:{listener.getsockname()[1]}")


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize(
    "fault", [lambda: time.sleep(5), sys.exit, lambda: 1 / 0], ids=["hangs", "dies", "bug"]
)
def test_an_agent_that_fails_midway_leaves_the_finished_executions(fault, tmp_path):
    class Failing(Skirmish):
        orders = 0

        def order(self, command):
            self.orders += 1
            return fault() if self.orders == 6 else super().order(command)

    with serving(Failing) as address:
        done = cli(
            "learn", "thesis", "--kb", tmp_path / "a.kb", "--connect", address, "--timeout", 2
        )
    assert (done.returncode, done.stdout) == (3, "")
    knowledge = drillmaster.load(tmp_path / "a.kb")
    assert sum(knowledge.executions.values()) == 5
    assert knowledge.events


def test_agent_serve_and_connect():
    call = [sys.executable, "-m", "drillmaster", "agent", "serve", "skirmish"]
    with subprocess.Popen(call, stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline().split()[-1]
        done = cli("do", TRIAL, "--command", "(move 1 700 256)", "--connect", address)
        server.terminate()
    assert address.startswith("127.0.0.1:")
    assert done.returncode == 0
    assert cli("do", TRIAL, "--command", "(move 1 700 256)", "--connect", address).returncode == 3


def running(pid):
    status = Path(f"/proc/{pid}/status")
    return status.exists() and "zombie" not in status.read_text()


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_game_outlives_the_command(stop, tmp_path):
    script = (
        "import signal; signal.signal(2, signal.default_int_handler); import drillmaster.__main__"
    )
    call = [sys.executable, "-c", script, "learn", "combat", "--kb", tmp_path / "a.kb"]
    with subprocess.Popen(call, stderr=subprocess.PIPE, text=True) as learner:
        while not (tmp_path / "a.kb").exists():
            assert learner.poll() is None
            time.sleep(0.05)
        time.sleep(0.5)
        stats = Path("/proc").glob("[0-9]*/status")
        [game] = [
            p.parent.name
            for p in stats
            if p.exists() and f"PPid:\t{learner.pid}\n" in p.read_text()
        ]
        learner.send_signal(stop)
        assert "Traceback" not in learner.stderr.read()
    deadline = time.monotonic() + 20
    while running(game) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not running(game)
    assert drillmaster.load(tmp_path / "a.kb").schema.game == "skirmish"
