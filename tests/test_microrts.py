"""The real engine, in a JVM."""

import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from conftest import cli
from conftest import microrts_stages as learned
from manual import follow

import drillmaster
from drillmaster import InputError
from drillmaster.agent_bridge.client import Client
from drillmaster.curricula.curriculum import find_curriculum
from drillmaster.curricula.match import Match
from drillmaster.kb.scenario import Scenario
from drillmaster.priors.rts.matches.compiling import rules_of
from drillmaster.priors.rts.recipes import Recipes

SERVE = [sys.executable, "-m", "drillmaster", "agent", "serve", "microrts"]
TABLE = {
    "Base": (10, "Worker", 250),
    "Barracks": (5, "Worker", 200),
    "Worker": (1, "Base", 50),
    "Light": (2, "Barracks", 80),
    "Heavy": (2, "Barracks", 120),
    "Ranged": (2, "Barracks", 100),
}
REBALANCED = {
    "Base": (10, "Worker", 200),
    "Barracks": (5, "Worker", 100),
    "Heavy": (3, "Barracks", 120),
}
XML = """\ufeff<rts.PhysicalGameState width="3" height="3"><terrain>010010000</terrain>
<players><rts.Player ID="0" resources="0"/><rts.Player ID="1" resources="0"/></players>
<units>
<rts.units.Unit type="Light" ID="7" player="0" x="0" y="0" resources="0" hitpoints="4"/>
</units>
</rts.PhysicalGameState>"""


@pytest.fixture(scope="module")
def engine():
    with subprocess.Popen(SERVE, stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline().split()[-1]
        yield address
        server.kill()


@pytest.fixture(scope="module")
def knowledge(engine):
    return learned(engine, ("Walk", "Harvest", "Train", "Build"))


@pytest.fixture
def match(tmp_path):
    def match(goal="(won)", **keys):
        (tmp_path / "match.yaml").write_text(json.dumps({"game": "microrts", "goal": goal, **keys}))
        return tmp_path / "match.yaml"

    return match


def table_of(knowledge):
    recipes = Recipes(knowledge).by_product.items()
    return {kind: (r.costs["resources"], *r.actors, r.event.duration) for kind, r in recipes}


def test_every_cost_producer_and_time_is_learned(knowledge, engine, match):
    assert table_of(knowledge) == TABLE
    rebalanced = learned(engine, ("Train", "Build"), table=2)
    assert table_of(rebalanced) == TABLE | REBALANCED
    with pytest.raises(InputError, match="table 2"):
        drillmaster.plan(match(map="8x8/basesWorkers8x8.xml"), rebalanced, connect=engine)


@pytest.mark.parametrize(
    "name", ["16x16/basesWorkers16x16A", "12x12/basesWorkers12x12K"], ids=["open", "jammed"]
)
def test_a_production_goal(name, match, knowledge, engine):
    goal = "(and (>= (count Light self) 3) (>= (count Ranged self) 2))"
    assert drillmaster.play(match(goal, map=f"{name}.xml"), knowledge, connect=engine)[0].achieved


def test_a_match_without_the_primitives_says_what_to_learn(match, knowledge, engine):
    path = match(map="8x8/basesWorkers8x8.xml", opponent="WorkerRush")
    assert "primitive commands" in drillmaster.play(path, knowledge, connect=engine)[0].verdict


def test_a_replay_teaches_the_game_that_is_played():
    knowledge = drillmaster.watch(
        Path(__file__).parent / "data/replay.json", game="microrts"
    ).knowledge
    rules = rules_of(knowledge)
    worker = rules.kinds[rules.numbers["Worker"]]
    assert (worker.strike, worker.damage[rules.numbers["Base"]][0]) == (5, 1)


def test_a_users_map_travels_as_data_and_its_walls_count(match, tmp_path, engine):
    (tmp_path / "mine.xml").write_text(XML, encoding="utf-8")
    [outcome] = drillmaster.do(match("(= (x 7) 2)", map="mine.xml"), "(move 7 2 0)", connect=engine)
    assert (outcome.achieved, outcome.frames) == (True, 4 * 8)
    with closing(Client(engine)) as client, pytest.raises(InputError):
        client.load(Scenario(settings={"map": str(tmp_path / "mine.xml")}))


def test_a_snapshot_keeps_an_order_under_way(engine):
    with closing(Client(engine)) as client:
        game = Match(client, client.load(Scenario(settings={"map": "8x8/basesWorkers8x8.xml"})))
        game.order([("train", 6, "Worker"), ("harvest", 8, 4)])
        game.advance(20)
        saved, first = client.snapshot(), client.run(100)
        client.restore(saved)
        assert client.run(100) == first
        assert (first.frame, first.ended) == (50, [6])


@pytest.mark.parametrize(
    ("keys", "names"),
    [
        ({"map": "melee4x4Mixed2.xml"}, "does not load"),
        ({"map": "8x8/baseWorkers8x8.xml"}, "basesWorkers8x8"),
        ({"map": "8x8/basesWorkers8x8.xml", "opponent": "WorkerRsh"}, "WorkerRush"),
        ({"map": "8x8/basesWorkers8x8.xml", "goal": "(alive 99)"}, "unit 99"),
    ],
)
def test_bad_input(keys, names, match, knowledge, engine):
    with pytest.raises(InputError, match=f"(?s)match.yaml:1: .*{names}"):
        drillmaster.play(match(**keys), knowledge, connect=engine)


def test_a_jvm_that_dies_is_a_game_error():
    with subprocess.Popen(SERVE, stdout=subprocess.PIPE, text=True) as server:
        client = Client(server.stdout.readline().split()[-1])
        server.kill()
    with closing(client), pytest.raises(drillmaster.GameError):
        client.observe()


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by XDG_CACHE_HOME")
@pytest.mark.parametrize(
    ("variables", "names"),
    [
        ({"DRILLMASTER_MICRORTS_ARCHIVE": __file__}, "SHA-256"),
        ({"REQUESTS_CA_BUNDLE": "none"}, "_ARCHIVE"),
    ],
)
def test_a_wrong_archive_or_no_download_says_what_to_do(variables, names, tmp_path):
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), **variables}
    done = cli("learn", "microrts", "--kb", tmp_path / "a.kb", env=environment)
    assert done.returncode == 3
    assert names in done.stderr


def test_primitive_commands_are_inspected_as_any_others(engine, tmp_path):
    course = yaml.safe_load(find_curriculum("microrts").read_text())
    [stage] = [stage for stage in course["stages"] if stage["name"] == "One step"]
    course["stages"] = [course["stages"][0], stage | {"types": {"self": ["Worker"]}}]
    drillmaster.learn(course, kb := tmp_path / "a.kb", connect=engine)
    drillmaster.write_report(kb, page := tmp_path / "a.html")
    assert "the point is free" in page.read_text(encoding="utf-8")
    yard = {"game": "microrts", **stage["scenario"]}
    [step] = drillmaster.predict(yard, kb, "(step 1 2 1)", connect=engine)
    assert step.changes == {("x", 1): 2}
    assert drillmaster.explain(yard, kb, "(step 1 1 2)", connect=engine)[0].chance == 0
    assert "the primitive commands: step" in drillmaster.export(kb, tmp_path / "a.pddl")


def test_the_manuals_sessions(tmp_path):
    follow("docs/microrts.md", tmp_path, stages=("One ",))
