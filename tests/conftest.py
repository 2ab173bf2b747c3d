import os
import shutil
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import pytest
import yaml
from hypothesis import settings

import drillmaster
from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.games.skirmish.game import Skirmish
from drillmaster.agent_bridge.server import Server
from drillmaster.curricula.curriculum import find_curriculum

# For the many short processes, each of which would otherwise compile the whole source anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
settings.register_profile("quick", max_examples=60, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    folder = tmp_path / "cache"
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: folder)
    return folder


@contextmanager
def serving(make_game):
    """The address of a server for the game, on a real socket in this process."""
    with Server(make_game) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server.address
        server.shutdown()


@pytest.fixture(scope="session")
def address():
    with serving(Skirmish) as address:
        yield address


@pytest.fixture
def client(address):
    with closing(Client(address)) as client:
        yield client


@pytest.fixture(scope="session")
def thesis_kb(tmp_path_factory, address):
    path = tmp_path_factory.mktemp("kb") / "thesis.kb"
    drillmaster.learn("thesis", path, connect=address)
    return path


@pytest.fixture(scope="session")
def combat_lesson(tmp_path_factory, address):
    path = tmp_path_factory.mktemp("kb") / "combat.kb"
    return path, drillmaster.learn("combat", path, connect=address)


@pytest.fixture(scope="session")
def combat_kb(combat_lesson):
    return combat_lesson[0]


@pytest.fixture(scope="session")
def full_kb(combat_kb, address):
    path = shutil.copy(combat_kb, combat_kb.with_name("full.kb"))
    drillmaster.learn("economy", path, connect=address)
    return path


@pytest.fixture(scope="session")
def tactics_kb(full_kb, address):
    path = shutil.copy(full_kb, full_kb.with_name("tactics.kb"))
    drillmaster.learn("tactics", path, connect=address)
    return path


def microrts_stages(engine, names, **settings):
    """What is learned from the shipped stages whose names start so."""
    course = yaml.safe_load(find_curriculum("microrts").read_text())
    course["stages"] = [stage for stage in course["stages"] if stage["name"].startswith(names)]
    return drillmaster.learn(course, settings=settings, connect=engine).knowledge


def unit(id, type, owner, x, y, **more):
    prefixes = {"Zealot": "Protoss", "Dragoon": "Protoss", "Photon_Cannon": "Protoss"}
    prefixes |= {"Zergling": "Zerg", "Hydralisk": "Zerg", "Sunken_Colony": "Zerg"}
    prefixes |= {"Mineral_Field": "Resource", "Vespene_Geyser": "Resource"}
    name = f"{prefixes.get(type, 'Terran')}_{type}"
    return {"id": id, "type": name, "owner": owner, "x": x, "y": y, **more}


@pytest.fixture
def write_map(tmp_path):
    def write(units, goal=None, name="map.yaml", **more):
        data = {"game": "skirmish", "size": [1024, 512], "units": units, "goal": goal, **more}
        (tmp_path / name).write_text(yaml.safe_dump(data, sort_keys=False))
        return tmp_path / name

    return write


def cli(*words, **options):
    call = [sys.executable, "-m", "drillmaster", *map(str, words)]
    done = subprocess.run(call, capture_output=True, text=True, timeout=300, **options)
    assert "Traceback" not in done.stderr, done.stderr
    return done
