"""The conformance check on good games and broken ones."""

import json
import random
import shutil
import socket
import threading
import time
from contextlib import closing, suppress

import msgspec
import pytest
from conftest import serving
from manual import ROOT
from toys import Boxes

import drillmaster
from drillmaster import Attribute, Figure, GameError, InputError
from drillmaster.agent_bridge import protocol
from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.games.skirmish.game import Skirmish


@pytest.mark.parametrize(
    "name", ["planner", "kb", "platform", "time", "tty", "lark", "networkx", "tqdm.rules"]
)
def test_a_module_in_the_current_folder_comes_first(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copy(ROOT / "examples/locksmith.py", "beside.py")
    path = tmp_path / f"{name.replace('.', '/')}.py"
    if "." in name:  # a package that imports itself, with an installed namesake
        path.parent.mkdir()
        path.with_name("__init__.py").write_text("from beside import Locksmith")
        path.write_text("from tqdm import Locksmith as Game")
    else:
        path.write_text("from beside import Locksmith as Game")
    for other in ("random", "numpy", "psutil"):
        (tmp_path / f"{other}.py").write_text("raise SystemExit('not ours')")
    assert set(drillmaster.check_agent(f"{name}:Game").values()) == {None}


def test_a_file_cannot_name_code_to_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trap.py").write_text("open('sprung', 'w').close()")
    (tmp_path / "map.yaml").write_text("game: trap:Game")
    with pytest.raises(InputError, match="unknown game"):
        drillmaster.do("map.yaml", "(move 1 1 1)")
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("game", ["skirmish", "microrts"])
def test_the_shipped_games_conform(game):
    problems = drillmaster.check_agent(game)
    assert set(problems.values()) == {None}
    assert "snapshots" in problems


class Silent(Skirmish):
    def run(self, frames):
        chunk = super().run(frames)
        return msgspec.structs.replace(chunk, changes=[c for c in chunk.changes if c[2] != "y"])


class Capricious(Skirmish):
    def load(self, scenario, seed):
        scenario.units[0]["x"] += random.random() * 99
        super().load(scenario, seed)


class Shallow(Skirmish):
    def restore(self, snapshot):
        self.world = snapshot


class Runaway(Skirmish):
    def run(self, frames):
        return super().run(frames + 100)


@pytest.mark.parametrize(
    ("game", "check"),
    [
        (Silent, "changes"),
        (Capricious, "determinism"),
        (Shallow, "snapshots"),
        (Runaway, "orders that never end"),
    ],
)
def test_the_check_finds_each_kind_of_fault(game, check):
    with serving(game) as address:
        assert drillmaster.check_agent(address)[check]


@pytest.mark.parametrize(
    "change",
    [
        {"attributes": (Attribute("dial"), Attribute("dial"))},
        {"attributes": (Attribute("x", role="x"),)},
        {"figures": (Figure("loop", "(loop ?a ?b)"),)},
        {"figures": (Figure("odd", "(+ 1"),)},
    ],
)
def test_an_unsound_schema_is_refused_at_the_handshake(change):
    class Unsound(Boxes):
        schema = msgspec.structs.replace(Boxes.schema, **change)

    with serving(Unsound) as address, pytest.raises(GameError):
        Client(address)


def test_the_published_json_schema_is_the_codes():
    assert json.loads((ROOT / "docs/protocol.schema.json").read_text()) == json.loads(
        protocol.json_schema()
    )


@pytest.mark.parametrize(
    ("piece", "pause"), [(b"x" * 2**20, 0), (b" ", 0.05)], ids=["a 1 GB line", "a trickle"]
)
def test_an_endless_line_is_cut_off(piece, pause):
    sent = []

    def flood(listener):
        with closing(listener.accept()[0]) as link, suppress(OSError):
            for _ in range(1024):
                link.sendall(piece)
                sent.append(time.sleep(pause))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        agent = threading.Thread(target=flood, args=(listener,))
        agent.start()
        with pytest.raises(GameError):
            Client(f"127.0.0.1:{listener.getsockname()[1]}", timeout=1)
        agent.join()
    assert len(sent) < 100


def test_the_server_outlasts_a_flood_and_a_stalled_client(address):
    host, port = address.split(":")
    with (
        socket.create_connection((host, int(port))) as stalled,
        socket.create_connection((host, int(port))) as flood,
    ):
        stalled.sendall(b'{"op":')
        with pytest.raises(OSError):
            for _ in range(1024):
                flood.sendall(b"x" * 2**20)
        with closing(Client(address)) as client:
            assert client.schema.game == "skirmish"
