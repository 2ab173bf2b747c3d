"""Matches in the real microRTS, played in the model that is made from the events."""

import shutil
import socket
import subprocess
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from conftest import cli, microrts_stages
from msgspec.structs import replace

import drillmaster
from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.games.microrts.install import engine_folder
from drillmaster.curricula.match import Match
from drillmaster.kb.scenario import Scenario
from drillmaster.priors.rts.matches import model, records
from drillmaster.priors.rts.matches.belief import Belief
from drillmaster.priors.rts.matches.compiling import rules_of

OPEN = "12x12/basesWorkers12x12A.xml"
CHANGES = (
    "Ranged.attackRange=5 Ranged.hp=4 Ranged.produceTime=40 Heavy.cost=9, worker.harvestAmount = 2"
)
WALLED_IN = """
    ............#.....
    ..................
    ............#.....
    ............#.....
"""
FAULTY = """
public class %s extends ai.PassiveAI {
    public %s(rts.units.UnitTypeTable table) {}
    public rts.PlayerAction getAction(int player, rts.GameState game) {
        while (game.getTime() > 5) %s;
        return super.getAction(player, game);
    }
}"""
FAULTS = {
    "Sleeper": "java.util.concurrent.locks.LockSupport.park()",
    "Thrower": "throw new IllegalStateException()",
}


def learned(engine, **settings):
    """From the stages of the primitive commands alone."""
    return microrts_stages(engine, "One ", **settings)


@pytest.fixture(scope="module")
def engine():
    with drillmaster.serve("microrts") as address:
        yield address


@pytest.fixture(scope="module")
def knowledge(engine):
    return learned(engine, table=2)


def played(knowledge, engine, **keys):
    match = {"game": "microrts", "goal": "(won)", "table": 2, **keys}
    return drillmaster.play(match, knowledge, connect=engine)[0]


def army(outcome):
    made = (command.split()[2] for command in outcome.commands if command.startswith("(produce"))
    return Counter(kind for kind in made if kind in ("Light", "Heavy", "Ranged"))


def test_the_rules_are_the_engines(knowledge):
    rules = rules_of(knowledge)
    kinds = dict(zip(rules.numbers, rules.kinds, strict=True))
    assert {name: (k.price, k.life, k.walk, k.strike, k.reach) for name, k in kinds.items()} == {
        "Resource": (0, 1, 0, 0, 0),
        "Base": (10, 10, 0, 0, 0),
        "Barracks": (5, 4, 0, 0, 0),
        "Worker": (1, 1, 10, 5, 1),
        "Light": (2, 4, 8, 5, 1),
        "Heavy": (3, 8, 10, 5, 1),
        "Ranged": (2, 1, 10, 5, 9),
    }
    assert rules.floors == {"floor"}
    assert knowledge.predicted == knowledge.executions


def test_random_damage_is_learned_as_draws(engine):
    rules = rules_of(learned(engine, table=3))
    light, worker = (rules.kinds[rules.numbers[name]] for name in ("Light", "Worker"))
    assert set(light.damage[rules.numbers["Base"]]) == {1, 2, 3}
    assert set(worker.damage[rules.numbers["Base"]]) == {0, 1, 2}


@records.entry
def follow(world, board, seen):
    """Starts the actions that the engine has just begun, and plays one frame."""
    for side in range(2):
        for n in model.numbers(seen, side):
            unit = seen.units[n]
            if unit.verb > records.WAIT and unit.begun == board.frame:
                price = world.kinds[unit.product].price * (unit.verb == records.MAKE)
                model.intend(
                    board, board.occupant[unit.cell], unit.verb, unit.aim, unit.product, price
                )
    if board.frame < 0:
        model.copy_board(world, seen, board)
        model.lay_out(world, board)
    else:
        model.begin(world, board)
        model.advance(world, board, board.frame + 1)


def contents(board):
    units = (
        board["units"][n * records.MAX_UNITS :][:count] for n, count in enumerate(board["count"])
    )
    return [sorted(each[["cell", "kind", "life", "load"]].tolist()) for each in units], [
        *board["stock"]
    ]


@pytest.mark.parametrize("seed", [1, 2])
def test_the_model_keeps_step_with_the_engine(seed, knowledge, engine):
    """Ours give random commands. The model is never corrected."""
    rules, dice, done = rules_of(knowledge), Random(seed), Counter()
    settings = {"map": "8x8/basesWorkersBarracks8x8.xml", "opponent": "RandomBiasedAI", "table": 2}
    with closing(Client(engine)) as client:
        game = Match(client, client.load(Scenario(settings=settings), seed))
        state, board = game.state, records.blank(records.BOARD)
        belief, board["frame"] = Belief(rules, world := rules.world(state), state), -1
        while state.frame < 1200 and not (game.over or state.get("self", "unopposed")):
            belief.update(state)
            follow(world, board, belief.board)
            assert contents(board) == contents(belief.board), state.frame
            done.update(state.get(unit, "action") for unit in state.living())
            idle = (u for u in state.living("self") if state.get(u, "action") == "none")
            game.order([any_command(state, unit, dice) for unit in idle])
            game.advance(1)
    assert done.keys() >= {"step", "strike", "mine", "deliver", "produce"}


def any_command(state, unit, dice):
    (x, y), (dx, dy) = state.position(unit), dice.choice([(0, 1), (1, 0), (0, -1), (-1, 0)])
    near = min(
        state.living(),
        key=lambda e: abs(state.get(e, "x") - x - dx) + abs(state.get(e, "y") - y - dy),
    )
    name = dice.choice(["step", "produce", *["strike", "mine", "deliver"] * 3])
    kind = dice.choice(["Worker", "Light", "Heavy", "Ranged"])
    return state.schema.order(name, unit, near, (abs(x + dx), abs(y + dy)), kind)


def test_it_wins_and_loses_with_corrupted_events(knowledge, engine):
    match = {"map": OPEN, "opponent": "lightrush", "side": 1}
    assert played(knowledge, engine, **match).result == "won"
    swap = {"strike": "deliver", "deliver": "strike"}
    swapped = tuple(replace(e, command=swap.get(e.command, e.command)) for e in knowledge.events)
    assert played(replace(knowledge, events=swapped), engine, **match).result == "lost"


def test_another_table_gives_another_army(knowledge, engine):
    match = {"map": "16x16/TwoBasesBarracks16x16.xml", "opponent": "LightRush"}
    usual = played(knowledge, engine, **match)
    changed = played(learned(engine, table=2, changes=CHANGES), engine, changes=CHANGES, **match)
    assert (usual.result, changed.result) == ("won", "won")
    assert army(usual).most_common(1)[0][0] != army(changed).most_common(1)[0][0] == "Ranged"
    with pytest.raises(drillmaster.InputError, match="changes"):
        played(knowledge, engine, changes=CHANGES, **match)


def test_it_mines_its_way_to_a_rival(knowledge, engine):
    units = [("Worker", "self", 1, 0), ("Base", "self", 2, 1), ("Base", "enemy", 17, 1)]
    units += [("Resource", "neutral", x, y) for x, y in ((0, 0), (0, 3), (12, 1))]
    keys = [
        dict(zip(("type", "owner", "x", "y"), unit, strict=True), id=n)
        for n, unit in enumerate(units)
    ]
    keys[-1]["resources"] = 1
    ground = {"terrain": WALLED_IN, "legend": {".": "floor", "#": "wall"}}
    assert played(knowledge, engine, units=keys, max_frames=4000, **ground).achieved


def test_it_wins_under_fog_and_a_bot_that_throws_loses(knowledge, engine):
    won = played(knowledge, engine, map=OPEN, opponent="POLightRush", fog=True)
    assert (won.result, won.cause) == ("won", "")
    assert "threw" in played(knowledge, engine, map=OPEN, opponent="CoacAI", fog=True).cause


def test_an_order_does_not_find_what_fog_hides(engine):
    units = [("Light", "self", 1), ("Worker", "enemy", 3), ("Base", "self", 0)]
    keys = [
        {"id": n, "type": kind, "owner": owner, "x": x, "y": 0}
        for n, (kind, owner, x) in enumerate(units)
    ]
    with closing(Client(engine)) as client:
        game = Match(client, client.load(Scenario((30, 1), units=keys[:2], fog=True)))
        game.perform(("move", 0, 0, 0))
        assert not game.state.get(1, "visible")
        game.state = client.edit(drillmaster.Edit(place=[keys[1] | {"x": 25}]))
        game.perform(("attack", 0, 1))
        assert game.state.get(0, "x") < 5


def test_a_seed_fixes_the_game_and_a_draw_is_no_win(knowledge, engine):
    match = {"game": "microrts", "goal": "(won)", "table": 2, "opponent": "RandomBiasedAI"}
    match |= {"map": "4x4/base4x4.xml", "max_frames": 30}
    a, b, c = drillmaster.play(match, knowledge, seeds=[1, 1, 2], connect=engine)
    assert a.after == b.after != c.after
    assert (a.achieved, a.result) == (False, "drawn")


def test_a_plan_gives_the_opening_and_the_strategy(knowledge, engine):
    match = {"game": "microrts", "goal": "(won)", "table": 2, "map": OPEN}
    plan = drillmaster.plan(match, knowledge, connect=engine)
    assert plan.steps[0].reason.startswith("self-play chose")
    assert {step.command[0] for step in plan.steps} <= {"step", "mine", "produce"}
    first = drillmaster.plan(match, knowledge, max_commands=1, connect=engine)
    assert first.steps == plan.steps[:1] != plan.steps


@pytest.mark.parametrize(("language", "fog"), [(1, 0), (2, 1)], ids=["xml", "json under fog"])
def test_it_plays_for_the_engines_socket_ai(language, fog, knowledge):
    said = []
    with drillmaster.tournament(knowledge, port=0, tell=said.append) as address:
        port = address.rpartition(":")[2]
        with socket.create_connection(("127.0.0.1", port)) as stranger:
            stranger.sendall(b"getAction 0\n<oops\n")
            assert stranger.makefile().read() == "Drillmaster\n"
        call = [
            sys.executable,
            Path(__file__).with_name("socket_ai.py"),
            port,
            str(language),
            str(fog),
        ]
        done = subprocess.run(call, capture_output=True, text=True, timeout=120, check=True)
    assert (done.stdout.split()[-1], done.stderr) == ("1", "")
    assert said[1:] == ["a game was won"]


@pytest.mark.skipif(not shutil.which("javac"), reason="compiles a bot")
def test_a_users_bots_lose_if_they_hang_or_throw(tmp_path):
    for name, fault in FAULTS.items():
        (tmp_path / f"{name}.java").write_text(FAULTY % (name, name, fault))
    for call in (
        ["javac", "-cp", engine_folder() / "microrts.jar", *(f"{name}.java" for name in FAULTS)],
        ["jar", "cf", "mine.jar", *(f"{name}.class" for name in FAULTS)],
    ):
        subprocess.run(call, cwd=tmp_path, check=True)
    serve = [sys.executable, "-m", "drillmaster", "agent", "serve", "microrts", "--jar", "mine.jar"]
    maps = [{"game": "microrts", "map": OPEN, "opponent": n, "goal": "(won)"} for n in FAULTS]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as server:
        try:
            outcomes = drillmaster.do(
                maps, "(move 22 5 5)", connect=server.stdout.readline().split()[-1]
            )
        finally:
            server.kill()
    assert [(o.frames, o.cause) for o in outcomes] == [(7, "its program threw or hung")] * 2
    assert cli("play", "match.yaml", "--kb", "a.kb", "--jar", tmp_path / "none.jar").returncode == 2
