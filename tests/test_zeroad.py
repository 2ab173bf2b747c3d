"""The 0 A.D. adapter, on recorded replies everywhere and on the real game where it is installed.

To record the replies anew, run this file as a script.
"""

import json
import os
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from conftest import cli, serving
from manual import follow

import drillmaster
from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.games.zeroad import engine
from drillmaster.agent_bridge.games.zeroad.game import ZeroAD
from drillmaster.curricula.match import Match
from drillmaster.kb.scenario import Scenario

REPLIES = Path(__file__).parent / "data" / "zeroad-replies.jsonl"
CHAMPION, WOMAN = "units/athen/champion_infantry", "units/athen/support_female_citizen"
UNITS = [
    {"id": 7, "type": CHAMPION, "owner": "self", "x": 10, "y": 20},
    {"id": "prey", "type": WOMAN, "owner": "enemy", "x": 26, "y": 24, "hp": 1},
    {"id": 9, "type": WOMAN, "owner": "enemy", "x": 120, "y": 120},
]
PLAYER = ("resourceCounts", "popLimit", "popCount", "trainingBlocked")
real = pytest.mark.skipif(not engine.executable(), reason="0 A.D. is not installed")


class Replayed:
    """Gives the recorded replies, if it gets the recorded orders."""

    def __init__(self):
        self.replies = map(json.loads, REPLIES.read_text().splitlines())

    def post(self, path, body):
        recorded_path, orders, reply = next(self.replies)
        assert (path, body if path == "/step" else "") == (recorded_path, orders)
        return reply

    def close(self):
        pass


class Recorded(engine.Engine):
    """Keeps only the fields that the adapter reads."""

    lines = ()

    def post(self, path, body):
        reply = kept = super().post(path, body)
        if path == "/step":
            fields = (
                "id",
                "template",
                "position",
                "owner",
                "hitpoints",
                "idle",
                "unitAIState",
                "unitAIOrderData",
            )
            entities = {
                k: {f: e[f] for f in fields if f in e} for k, e in reply["entities"].items()
            }
            kept = {
                "entities": entities,
                "players": [{}, {key: reply["players"][1][key] for key in PLAYER}],
            }
        elif isinstance(reply, dict):
            kept = {name: reply[name] for name in (CHAMPION, WOMAN) if name in reply}
        self.lines += (json.dumps([path, body if path == "/step" else "", kept]),)
        return reply


def raid(source):
    with serving(lambda: ZeroAD(source)) as address, closing(Client(address)) as client:
        match = Match(client, client.load(Scenario((128, 128), fog=True, units=UNITS)))
        walk = match.perform(("move", 7, 15, 20))
        if match.state.exists("prey"):
            match.perform(("attack", 7, "prey"))
    return walk, match.state


@pytest.mark.parametrize("source", [Replayed, pytest.param(engine.Engine, marks=real)])
def test_ids_positions_order_ends_deaths_and_fog(source):
    walk, state = raid(source())
    assert [walk.ended >= frame for frame, *change in walk.changes if change == [7, "x", 15]][
        :1
    ] == [True]
    assert (state.get("prey", "alive"), state.get(7, "hp")) == (0, 200)
    assert 9 not in state.entities
    assert state.get("self", "unopposed") == 0


def test_without_the_game_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(engine, "executable", lambda: None)
    with serving(ZeroAD) as address, pytest.raises(drillmaster.GameError, match="apt install 0ad"):
        Client(address)


@pytest.mark.parametrize(
    ("said", "refusal"),
    [
        ("Pyrogenesis 0.27.1", "is 0.27.1; install"),
        ("Pyrogenesis 0.0.25", "is 0.0.25; install"),
        ("", "is unknown; install"),
        ("Pyrogenesis 0.0.26", "did not open its interface"),
    ],
)
def test_only_the_known_version_is_started(monkeypatch, said, refusal):
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "pyrogenesis")
        program.write_text(f"#!/bin/sh\necho {said}\n")
        for path in (folder, program):
            os.chmod(path, 0o755)  # the game may run as another user
        monkeypatch.setenv("PATH", folder)
        with pytest.raises(drillmaster.GameError, match=refusal):
            engine.Engine()


@real
def test_the_real_game_conforms_and_leaves_nothing_behind():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)  # the game may run as another user
        assert cli("agent", "check", "zeroad", env=os.environ | {"TMPDIR": folder}).returncode == 0
        assert os.listdir(folder) == []


@real
def test_the_real_game_is_learned_and_played(tmp_path):
    follow("docs/zeroad.md", tmp_path, stages=("Trial 4",))


if __name__ == "__main__":
    raid(recorder := Recorded())
    REPLIES.write_text("\n".join(recorder.lines) + "\n")
