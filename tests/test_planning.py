"""Plans against a likely fail event, and their repair."""

import pytest
from conftest import unit
from msgspec.structs import replace
from test_economy import BASE

import drillmaster
from drillmaster.agent_bridge.protocol import Edit
from drillmaster.curricula.documents import Document
from drillmaster.curricula.executor import Executor
from drillmaster.curricula.experience import Experience
from drillmaster.curricula.maps import Map
from drillmaster.curricula.match import Match
from drillmaster.curricula.rts_player import RtsPlayer
from drillmaster.kb.events import Precondition
from drillmaster.priors.rts.planning import context, planner, space

REACH = "(and (= (x 1) 950) (= (y 1) 200))"
RUNNER = unit(1, "Marine", "self", 50, 200, hp=10)
TOWER = unit(9, "Photon_Cannon", "enemy", 500, 200)


@pytest.fixture
def play(full_kb, write_map, address):
    def play(units, goal, **more):
        return drillmaster.play(write_map(units, goal, **more), full_kb, connect=address)[0]

    return play


def test_it_goes_around_where_there_is_room(play):
    outcome = play([RUNNER, TOWER], REACH, size=[1024, 800])
    assert outcome.achieved
    assert outcome.after[9] == outcome.before[9]


def test_it_has_the_guard_killed_first_where_there_is_none(play):
    tanks = [unit(2 + n, "Siege_Tank_Tank_Mode", "self", 120, 100 + 200 * n) for n in range(2)]
    outcome = play([RUNNER, *tanks, TOWER], REACH, size=[1024, 400])
    plan = outcome.revisions[0].plan
    assert outcome.achieved
    assert any(
        k.relation == ("not", ("alive", 9)) and k.target == len(plan.steps) for k in plan.links
    )


def test_it_sends_several_where_one_would_die(play):
    marines = [unit(1 + n, "Marine", "self", 30 + 30 * n, 50 + 50 * n) for n in range(7)]
    outcome = play([*marines, unit(9, "Sunken_Colony", "enemy", 900, 250)], "(not (alive 9))")
    assert outcome.achieved
    assert outcome.revisions[0].plan.steps[-1].helpers


def test_it_takes_back_the_best_first_step_for_the_sake_of_a_later_one(play, monkeypatch):
    """The nearer Firebat would fall with its target, and has yet to arrive."""
    units = [
        unit(1, "Firebat", "self", 194, 60),
        unit(2, "Firebat", "self", 97, 170),
        unit(8, "Firebat", "enemy", 650, 245),
        unit(9, "Dragoon", "enemy", 1250, 200),
    ]
    goal = "(and (not (alive 8)) (= (x 1) 1550) (= (y 1) 200))"
    outcome = play(units, goal, size=[1600, 400])
    assert (outcome.achieved, outcome.commands) == (True, ("(attack 2 8)", "(move 1 1550 200)"))
    monkeypatch.setattr(space, "BACKTRACKING", -1)
    assert not play(units, goal, size=[1600, 400]).achieved


def test_a_precondition_that_does_not_hold_is_made_true_first(full_kb, write_map, address):
    known, toll = drillmaster.load(full_kb), Precondition(("minerals", "self"), ">=", 16)
    events = [
        replace(e, preconditions=(*e.preconditions, toll)) if "move" in e.command else e
        for e in known.events
    ]
    path = write_map([*BASE, unit(20, "Marine", "self", 600, 50)], "(= (x 20) 900)")
    plan = drillmaster.plan(path, replace(known, events=tuple(events)), connect=address)
    assert (plan.status, plan.steps[0].command[0]) == ("planned", "gather")
    assert plan.steps[-1].command == ("move", 20, 900, 50)


def test_it_trains_an_army_first(play):
    outcome = play([*BASE, unit(9, "Sunken_Colony", "enemy", 1400, 250)], "(won)", size=[1500, 600])
    assert outcome.achieved


def test_under_fog_it_searches_and_does_not_win_by_seeing_nobody(play):
    outcome = play(
        [unit(1, "Goliath", "self", 50, 50), unit(9, "Medic", "enemy", 950, 450)], "(won)", fog=True
    )
    assert outcome.achieved
    assert outcome.after[9]["alive"] == 0


def test_a_hopeless_goal_is_told_apart_and_play_ends(play):
    outcome = play([RUNNER, TOWER], "(not (alive 9))")
    assert (outcome.achieved, outcome.revisions[0].plan.status) == (False, "unlikely")


def test_a_step_that_failed_is_not_repeated(play):
    outcome = play([RUNNER, unit(2, "Barracks", "self", 950, 200)], REACH)
    assert not outcome.achieved
    assert len(outcome.commands) == len(set(outcome.commands))


def test_a_search_that_runs_too_long_says_so(play, monkeypatch):
    monkeypatch.setattr(context, "MAX_EFFORT", 1)
    assert "time" in play([RUNNER], REACH).verdict


class Edited(Match):
    """The map is edited behind the executor's back, 40 frames in."""

    edit = None

    def advance(self, frames=None):
        run = super().advance(10)
        if self.edit and self.state.frame >= 40:
            for gone in self.edit.remove:
                self.state.set(gone, "alive", 0)
            self.state.entities |= self.client.edit(self.edit).entities
            self.edit = None
        return run


@pytest.fixture
def disturbed(client, full_kb, write_map):
    def disturbed(units, goal, edit, **more):
        found = Map.checked(Document.read(write_map(units, goal, **more)), client.schema)
        match = Edited(client, found.load(client, 0), found.goal)
        match.edit = edit
        executor = Executor(RtsPlayer(match, Experience(drillmaster.load(full_kb))))
        assert executor.run() == "achieved"
        return executor

    return disturbed


def test_a_repair_goes_around_a_new_enemy_and_keeps_the_other_units_step(disturbed):
    units = [RUNNER, unit(2, "Marine", "self", 50, 950)]
    executor = disturbed(
        units, f"(and {REACH} (= (x 2) 900))", Edit(place=[TOWER | {"x": 600}]), size=[1024, 1024]
    )
    assert executor.revisions[1].plan.steps[0].under_way
    assert sum(command[1] == 2 for command in executor.match.commands) == 1


def test_a_repair_replaces_a_lost_builder(disturbed):
    goal, rich = "(>= (count Terran_Marine self) 2)", {"minerals": 150}
    executor = disturbed(BASE, goal, Edit(remove=[3, 4, 5]), resources=rich)
    assert sum("Terran_Barracks" in command for command in executor.match.commands) >= 2


def test_it_does_not_fight_its_way_past_a_unit_that_must_live(play):
    outcome = play(
        [unit(1, "Goliath", "self", 50, 200), unit(2, "Marine", "enemy", 500, 260)],
        f"(and (alive 2) {REACH})",
    )
    assert (outcome.achieved, outcome.commands) == (True, ("(move 1 950 200)",))


@pytest.mark.parametrize(
    "goal", ["(< (distance 1 2) 40)", "(>= (distance 1 2) 600)", "(> (x 1) 500)"]
)
def test_goals_that_no_effect_names_outright(play, goal):
    assert play([RUNNER, unit(2, "Marine", "self", 50, 400)], goal).achieved


def test_a_unit_that_is_hemmed_in_is_passed_over(combat_kb, write_map, address):
    ring = [(dx, dy) for dx in (-25, 0, 25) for dy in (-27, 0, 27) if dx or dy]
    units = [
        unit(1, "Vulture", "self", 200, 250),
        *(unit(2 + n, "Marine", "self", 200 + dx, 250 + dy) for n, (dx, dy) in enumerate(ring)),
        unit(20, "Zergling", "enemy", 900, 60, hp=5),
        unit(21, "Zergling", "enemy", 900, 460, hp=5),
    ]
    [outcome] = drillmaster.play(write_map(units, "(won)"), combat_kb, connect=address)
    assert outcome.achieved
    assert outcome.commands[-1].split()[1] != "1"


def test_no_command_is_given_once_a_link_that_it_needs_is_undone(disturbed):
    """The second target is taken away while the first is being fought."""
    targets = [unit(8, "Medic", "enemy", 400, 100), unit(9, "Medic", "enemy", 900, 450)]
    executor = disturbed(
        [unit(1, "Goliath", "self", 50, 100), *targets],
        "(and (not (alive 8)) (not (alive 9)))",
        Edit(remove=[9]),
    )
    first, repair = executor.revisions
    assert [step.purpose[1][1] for step in first.plan.steps] == [8, 9]
    assert (repair.frame, repair.cause) == (40, "(alive 9) no longer holds")
    assert executor.match.commands == [first.plan.steps[0].command]


def test_a_step_that_has_become_deadly_is_not_given(disturbed):
    """No link breaks: a tower that stood aside is moved onto the second leg."""
    units = [RUNNER, unit(8, "Medic", "enemy", 200, 200, hp=20), TOWER | {"x": 600, "y": 950}]
    goal = f"(and (not (alive 8)) {REACH})"
    executor = disturbed(units, goal, Edit(place=[TOWER | {"x": 650}]), size=[1024, 1024])
    assert "had become unlikely" in executor.revisions[1].cause
    assert executor.match.state.get(1, "hp") == RUNNER["hp"]


def test_a_hold_is_watched_while_its_command_runs(disturbed):
    fields = [
        unit(8, "Mineral_Field", "neutral", 100, 300),
        unit(9, "Mineral_Field", "neutral", 600, 300),
    ]
    units = [unit(1, "Command_Center", "self", 300, 300), unit(2, "SCV", "self", 200, 260), *fields]
    executor = disturbed(units, "(>= (minerals self) 24)", Edit(remove=[8]))
    assert executor.revisions[1].frame == 40
    assert executor.match.commands == [("gather", 2, 8), ("gather", 2, 9)]


def test_among_many_enemies_the_plan_is_an_opening_and_play_goes_on_from_it(play, monkeypatch):
    monkeypatch.setattr(planner, "HORIZON", 10)
    medics = [unit(10 + n, "Medic", "enemy", 300 + 70 * n, 50 + 40 * n, hp=5) for n in range(10)]
    outcome = play([unit(1, "Goliath", "self", 50, 200), *medics], "(won)")
    assert outcome.achieved
    assert "only the opening" in outcome.revisions[0].plan.steps[-1].reason


def test_a_long_timetable_is_planned_and_one_past_the_limit_refused(full_kb, write_map, address):
    def plan(marines):
        path = write_map(BASE, f"(>= (count Terran_Marine self) {marines})")
        return drillmaster.plan(path, full_kb, connect=address)

    assert sum("Terran_Marine" in step.command for step in plan(150).steps) == 150
    assert plan(2001).status == "out_of_time"
