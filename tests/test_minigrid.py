"""MiniGrid: what its adapter shows, what its curriculum teaches, and that play comes from that."""

import gymnasium
import minigrid  # noqa: F401
import pytest
from manual import follow
from msgspec.structs import replace

import drillmaster
from drillmaster.agent_bridge.conformance import Checker
from drillmaster.agent_bridge.games.minigrid.game import COMMANDS, MiniGrid
from drillmaster.agent_bridge.launch import open_game
from drillmaster.kb.errors import InputError
from drillmaster.kb.scenario import checked_scenario

SHORT = """\
game: minigrid
stages:
  - {scenario: {level: MiniGrid-Empty-Random-5x5-v0}, explore: 60}
  - {scenario: {level: MiniGrid-DoorKey-5x5-v0}, explore: 200}
"""


@pytest.fixture(scope="module")
def client():
    with open_game("minigrid") as opened:
        yield opened


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    drillmaster.learn("minigrid", path := tmp_path_factory.mktemp("kb") / "a.kb")
    return path


@pytest.fixture(scope="module")
def knowledge(kb):
    return drillmaster.load(kb)


def test_the_manuals_session(kb, tmp_path):
    follow("docs/grid.md", tmp_path, "MiniGrid", learned={"minigrid": kb})


def loaded(client, **keys):
    return client.load(checked_scenario(keys, client.schema), 0)


def level_file(folder, level, fog=False):
    path = folder / "level.yaml"
    path.write_text(
        f"game: minigrid\nlevel: MiniGrid-{level}\nlevel_seed: 7\nfog: {fog}\ngoal: (won)\n"
    )
    return path


def wins_in_the_plain_env(level, commands):
    env = gymnasium.make(f"MiniGrid-{level}")
    env.reset(seed=7)
    *earlier, last = (env.step(COMMANDS.index(command.strip("()"))) for command in commands)
    return last[1] > 0 and last[2] and not any(step[2] or step[3] for step in earlier)


def test_it_keeps_the_protocol(client):
    findings = Checker(client, checked_scenario(client.schema.example, client.schema)).findings()
    assert [finding for finding in findings if finding.problem] == []


def test_what_a_box_holds_is_hidden(client):
    state = loaded(client, level="MiniGrid-ObstructedMaze-1Dlhb-v0", level_seed=1)
    kinds = {entity.get("type") for entity in state.entities.values()}
    assert "box" in kinds
    assert "key" not in kinds


def test_fog_shows_at_most_seven_by_seven_cells(client):
    level = {"level": "MiniGrid-Empty-16x16-v0"}
    assert len(loaded(client, **level).facts) == 16 * 16
    assert 0 < len(loaded(client, **level, fog=True).facts) <= 7 * 7


@pytest.mark.parametrize("level", ["MiniGrid-DoorKey-7x7-v0", "CartPole-v1", "os:getcwd"])
def test_only_its_own_levels_are_made(client, level):
    with pytest.raises(InputError, match="level"):
        loaded(client, level=level)


def test_a_locked_door_is_learned_to_need_a_key_of_its_colour(knowledge):
    needs = " ".join(
        drillmaster.text(need)
        for event in knowledge.by_command["toggle"]
        for need in event.preconditions
        if event.success
    )
    assert "(= (colour (faced self)) (colour (carrying self)))" in needs
    assert "(= (type (carrying self)) key)" in needs
    assert knowledge.predicted == knowledge.executions


@pytest.mark.parametrize("fog", [False, True])
@pytest.mark.parametrize(
    "level",
    ["LavaCrossingS11N5-v0", "LockedRoom-v0", "BlockedUnlockPickup-v0", "ObstructedMaze-2Dlhb-v1"],
)
def test_a_level_that_is_no_stage_is_won(tmp_path, knowledge, level, fog):
    [outcome] = drillmaster.play(level_file(tmp_path, level, fog), knowledge)
    assert outcome.result == "won"
    assert wins_in_the_plain_env(level, outcome.commands)


def test_a_whole_plan_wins_without_a_repair(tmp_path, knowledge):
    plan = drillmaster.plan(level_file(tmp_path, "KeyCorridorS6R3-v0"), knowledge)
    commands = [drillmaster.text(step.command) for step in plan.steps]
    assert wins_in_the_plain_env("KeyCorridorS6R3-v0", commands)


def test_under_fog_a_plan_says_what_it_has_not_seen(tmp_path, knowledge):
    plan = drillmaster.plan(level_file(tmp_path, "MultiRoom-N6-v0", fog=True), knowledge)
    assert plan.status == "unseen"


def test_corrupted_events_lose(tmp_path, knowledge):
    other = {"pickup": "toggle", "toggle": "pickup"}
    events = tuple(replace(e, command=other.get(e.command, e.command)) for e in knowledge.events)
    level = level_file(tmp_path, "DoorKey-8x8-v0")
    [outcome] = drillmaster.play(level, replace(knowledge, events=events))
    assert not outcome.achieved


def test_play_follows_swapped_actions(tmp_path):
    class Swapped(MiniGrid):
        def action(self, command):
            other = {"forward": "drop", "drop": "forward"}
            return super().action((other.get(command[0], command[0]),))

    (curriculum := tmp_path / "short.yaml").write_text(SHORT)
    learned = drillmaster.learn(curriculum, connect=Swapped).knowledge
    [outcome] = drillmaster.play(level_file(tmp_path, "DoorKey-8x8-v0"), learned, connect=Swapped)
    assert outcome.achieved
    assert "(drop)" in outcome.commands


def test_a_played_plan_has_its_causal_links(knowledge, tmp_path):
    level = level_file(tmp_path, "KeyCorridorS4R3-v0")
    [outcome] = drillmaster.play(level, knowledge, report=tmp_path / "a.html")
    plan = outcome.revisions[0].plan
    names = {n: step.command[0] for n, step in enumerate(plan.steps, 1)}
    links = {(names[k.source], names.get(k.target, "goal")): k.relation for k in plan.links}
    assert links["drop", "pickup"] == ("=", ("carrying", "self"), "nothing")
    assert links.keys() >= {("pickup", "toggle"), ("toggle", "pickup"), ("pickup", "goal")}
    assert ("toggle", "drop") not in links and 'class="graph"' in (tmp_path / "a.html").read_text()
