import os
import pickle
import shutil
import sqlite3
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


def pytest_configure(config):
    # xdist would leave the files of few tests to the end, and those are the slowest.
    config.option.loadscopereorder = False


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
def learn_once(tmp_path_factory, address):
    """Learns a curriculum, into a copy of `start`, in whichever of the run's processes asks first."""
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if "PYTEST_XDIST_WORKER" in os.environ else own

    def learn(curriculum, name, start=None):
        kb, told = shared / f"{name}.kb", shared / f"{name}.lesson"
        with closing(sqlite3.connect(shared / f"{name}.lock", timeout=900)) as lock:
            lock.execute("BEGIN EXCLUSIVE")
            if not told.exists():
                if start:
                    shutil.copy(start, kb)
                told.write_bytes(pickle.dumps(drillmaster.learn(curriculum, kb, connect=address)))
        return kb, pickle.loads(told.read_bytes())

    return learn


@pytest.fixture(scope="session")
def thesis_kb(learn_once):
    return learn_once("thesis", "thesis")[0]


@pytest.fixture(scope="session")
def combat_lesson(learn_once):
    return learn_once("combat", "combat")


@pytest.fixture(scope="session")
def combat_kb(combat_lesson):
    return combat_lesson[0]


@pytest.fixture(scope="session")
def full_kb(learn_once, combat_kb):
    return learn_once("economy", "full", combat_kb)[0]


@pytest.fixture(scope="session")
def tactics_kb(learn_once, full_kb):
    return learn_once("tactics", "tactics", full_kb)[0]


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
