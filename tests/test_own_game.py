"""The conformance check on good games and broken ones."""

import json
import random
import shutil
import socket
import threading
import time
from contextlib import closing, suppress

import msgspec
import numpy
import pytest
from conftest import serving
from manual import ROOT
from toys import Boxes

import drillmaster
from drillmaster import Attribute, Figure, GameError, InputError
from drillmaster.agent_bridge import protocol
from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.dialects import standardised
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


class Unending(Boxes):
    schema = msgspec.structs.replace(Boxes.schema, example={"units": [{"id": 1, "type": "box"}]})

    def run(self, frames):
        return msgspec.structs.replace(super().run(frames), ended=[])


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
        (Unending, "orders that never end"),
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


class Pantry(drillmaster.TurnGame):
    """Written as a newcomer would: with truth values, None, numpy and entities that are deleted."""

    schema = drillmaster.Schema(
        game="pantry",
        types=(drillmaster.EntityType("jar", {"glass": True}),),
        attributes=(
            *(Attribute(name, "flag") for name in ("open", "glass")),
            Attribute("there", "flag", role="existence"),
            Attribute("holding", "entity"),
            Attribute("eaten", role="stock"),
        ),
        commands=(
            drillmaster.Signature("take", (drillmaster.Parameter("jar", "entity"),)),
            drillmaster.Signature("eat"),
        ),
        example={"units": [{"id": "jam", "type": "jar"}, {"id": "honey", "type": "jar"}]},
    )

    def start(self, scenario, seed):
        self.jars = {unit["id"]: unit | {"open": False} for unit in scenario.units}
        self.me = {"id": "self", "holding": None, "eaten": numpy.int64(0)}

    @property
    def entities(self):
        return [self.me, *self.jars.values()]

    def step(self, command):
        if command[0] == "take" and command[1] in self.jars:
            self.me["holding"], self.jars[command[1]]["open"] = command[1], True
        elif command[0] == "eat" and self.jars.pop(self.me["holding"], None):
            self.me |= {"holding": None, "eaten": self.me["eaten"] + 1}


PANTRY = {"game": "pantry", **Pantry.schema.example}


def test_a_game_of_turns_may_use_pythons_own_values():
    assert set(drillmaster.check_agent(Pantry).values()) == {None}
    [outcome] = drillmaster.do(PANTRY, ["(take jam)", "(eat)"], connect=Pantry)
    assert outcome.after["jam"] == {"id": "jam", "type": "jar", "open": 1, "there": 0}
    assert outcome.after["self"] == {"id": "self", "holding": "nothing", "eaten": 1}


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda self, _: self.jars["salt"], r"test_own_game.py:\d+: KeyError"),
        (lambda self, _: self.me.update(holding=["jam"]), "holding was sent as"),
        (lambda self, _: self.me.update(eaten=None), "eaten was sent as null"),
        (lambda self, _: self.me.update(holding=self), "Faulty cannot be sent"),
    ],
)
def test_a_games_fault_is_named(step, message):
    with pytest.raises(GameError, match=message):
        drillmaster.do(PANTRY, "(eat)", connect=type("Faulty", (Pantry,), {"step": step}))


def test_other_languages_spellings_of_a_reply():
    reply = {"op": "frames", "frame": 2.0, "changes": None, "ended": {}, "facts": [["on", False]]}
    assert msgspec.convert(standardised(reply, {}), protocol.Reply) == protocol.Frames(
        2, facts=[("on", 0)]
    )


def test_a_command_without_parameters_is_still_written_with_them():
    assert msgspec.to_builtins(Pantry.schema.command["eat"]) == {"name": "eat", "parameters": ()}
