"""The general executor, in small games whose events are written by hand."""

import pytest
from msgspec.structs import replace
from own_games.fight import Fight
from own_games.turns import TurnBased
from random_games import RandomGame, connected, generate, task
from random_games.events import true_knowledge
from test_search import FIGHT, best
from written import knowledge

import drillmaster
from drillmaster import Attribute, EntityType, Parameter, Scenario, Schema, Signature, text
from drillmaster.curricula.executor import Executor
from drillmaster.curricula.experience import Experience
from drillmaster.curricula.match import Match
from drillmaster.curricula.player import Player
from drillmaster.kb.language import Reader
from drillmaster.planner.planner import Planner

THING = Parameter("thing", "entity")


class Cellar(TurnBased):
    """A chest gives its gold while it is open. `rub` makes a lamp, which `lift` opens too."""

    schema = Schema(
        "cellar",
        (EntityType("chest"), EntityType("lamp")),
        (Attribute("open", "flag", settable=True), Attribute("gold", role="stock")),
        tuple(Signature(name, (THING,)) for name in ("lift", "force", "loot", "rub")),
    )
    slams_at, is_rusty = 0, False

    def defaults(self, kind):
        return {"open": 0}

    def world(self):
        if self.frame == self.slams_at:
            self.things["chest"]["open"] = 0

    def do_lift(self, thing):
        thing["open"] = thing["open"] or int(not self.is_rusty)

    def do_force(self, thing):
        thing["open"] = int(thing["open"] or self.rng.random() < 0.3)

    def do_loot(self, thing):
        self.things["self"]["gold"] += thing["open"]

    def do_rub(self, thing):
        name = f"lamp{self.frame}"
        self.things[name] = {"id": name, "type": "lamp", "open": 0}


LIFT = ("lift", "(and)", "(open ?thing)")
FORCE = ("force", "(and)", "(open ?thing)", "0.3")
LOOT = ("loot", "(open ?thing)", "(increase (gold self) 1)")
RUB = ("rub", "(and)", "(and (create ?new lamp) (not (open ?new)))")
CHEST = Scenario(units=[{"id": "chest", "type": "chest"}])


def played(client, scenario, goal, known, seed=0):
    state = client.load(scenario, seed)
    match = Match(client, state, Reader(client.schema, state.entities).goal(goal))
    player = Executor(Player(match, Experience(known)))
    return player.run(), match, player.revisions


def in_cellar(goal, *rules, **quirks):
    with connected(type("Quirky", (Cellar,), quirks)()) as client:
        verdict, match, revisions = played(client, CHEST, goal, knowledge(Cellar.schema, *rules))
    return verdict, [command[0] for command in match.commands], match, revisions


def test_a_link_that_is_undone_is_repaired_before_the_step_that_needs_it():
    verdict, names, _, revisions = in_cellar("(>= (gold self) 3)", LIFT, LOOT, slams_at=2)
    assert (verdict, names) == ("achieved", ["lift", "loot", "lift", "loot", "loot"])
    assert "(open chest)" in revisions[1].cause


class SlowCellar(Cellar):
    """`force` takes 100 frames, and a draught shuts the chest in the midst of the first."""

    schema = replace(
        Cellar.schema,
        commands=tuple(
            Signature(name, (Parameter("thing", "actor"),)) for name in ("lift", "force")
        ),
    )
    forcing, done_at = None, 0

    def run(self, frames):
        for name, thing in self.orders:
            self.forcing, self.done_at = (name, thing), self.frame + (100 if name == "force" else 1)
        before, self.frame = self.frame, min(self.frame + frames, self.done_at)
        self.orders, ended = [], [self.forcing[1]] * (self.frame == self.done_at)
        changes = [(self.frame, thing, "open", 1) for thing in ended]
        if before < 30 <= self.frame:
            changes.append((self.frame, "chest", "open", 0))
        return drillmaster.Frames(self.frame, changes, ended)


def test_a_link_is_watched_while_a_long_command_runs():
    rules = (
        ("lift", "(= (type ?thing) chest)", "(open ?thing)"),
        ("force", "(and (= (type ?thing) lamp) (open (the chest)))", "(open ?thing)"),
    )
    scenario = Scenario(units=[*CHEST.units, {"id": "lamp", "type": "lamp"}])
    goal, known = "(and (open chest) (open lamp))", knowledge(SlowCellar.schema, *rules)
    with connected(SlowCellar()) as client:
        verdict, match, revisions = played(client, scenario, goal, known)
    assert (verdict, revisions[1].cause) == ("achieved", "(open chest) no longer holds")
    assert revisions[1].frame < 50
    assert [command[0] for command in match.commands] == ["lift", "force", "lift", "force"]


def test_a_miss_is_tried_again_without_a_repair():
    verdict, names, _, revisions = in_cellar("(>= (gold self) 1)", FORCE, LOOT)
    assert (verdict, len(revisions)) == ("achieved", 1) and names.count("force") > 1


def test_a_command_that_fails_is_passed_over_and_at_last_given_up():
    verdict, names, *_ = in_cellar("(open chest)", LIFT, FORCE, is_rusty=True)
    assert (verdict, names.count("lift")) == ("achieved", 1)
    for rule in (LIFT, (*LIFT, "0.5")):
        verdict, names, *_ = in_cellar("(open chest)", rule, is_rusty=True)
        assert "(lift chest)" in verdict and 1 < len(names) < 50


def test_a_new_entity_gets_its_real_id():
    goal = "(and (>= (count lamp self) 2) (forall (?l - lamp) (open ?l)))"
    verdict, names, match, _ = in_cellar(goal, LIFT, RUB)
    assert (verdict, sorted(names)) == ("achieved", ["lift", "lift", "rub", "rub"])
    assert {command[1] for command in match.commands if command[0] == "lift"} < {
        *match.state.entities
    }


def test_most_reports_the_parts_that_came_true():
    goal = "(most (>= (count lamp self) 1) (not (open chest)) (>= (gold self) 2))"
    verdict, names, match, _ = in_cellar(goal, LIFT, LOOT)
    assert list(map(text, match.reached)) == ["(not (open chest))", "(>= (gold self) 2)"]
    assert len(names) == 3 and "(count lamp self)" in verdict


def test_a_fight_is_won_as_often_as_the_plan_says():
    kay = {"id": "kay", "type": "knight", "owner": "self", "hp": 5}
    foe = {"id": "foe", "type": "troll", "owner": "enemy"}
    scenario = Scenario(units=[kay, foe], resources={"potions": 1})
    known, goal = knowledge(Fight.schema, *FIGHT), "(and (alive kay) (not (alive foe)))"
    with connected(Fight()) as client:
        games = [played(client, scenario, goal, known, seed) for seed in range(60)]
    lost = [(verdict, match.result) for verdict, match, _ in games if not match.achieved]
    assert 1 - len(lost) / len(games) == pytest.approx(best(5, 18, 1), abs=0.12)
    assert all("kay was lost" in verdict and result == "lost" for verdict, result in lost)


def test_what_play_finds_out_is_used_but_not_stored(tmp_path):
    course, path, kb = (tmp_path / name for name in ("course.yaml", "map.yaml", "cellar.kb"))
    course.write_text(
        "game: cellar\nstages:\n- scenario: {units: [{id: chest, type: chest, open: true}]}\n"
        "  commands: [(lift chest), (force chest), (loot chest)]\n"
    )
    path.write_text(
        "game: cellar\nunits: [{id: chest, type: chest}]\ngoal: (>= (count lamp self) 3)"
    )
    with drillmaster.serve(Cellar()) as address:
        drillmaster.learn(course, kb, connect=address)
        stored = kb.read_bytes()
        [outcome] = drillmaster.play(path, kb, connect=address)
    assert (outcome.achieved, len(outcome.commands), kb.read_bytes()) == (True, 3, stored)


def test_a_wait_for_what_never_comes_is_given_up():
    leak = ("", "(and)", "(decrease (gold self) 1)", "0.5")
    verdict, names, *_ = in_cellar("(<= (gold self) -1)", leak)
    assert verdict != "achieved" and len(names) < 300


@pytest.mark.parametrize("seed", range(8))
def test_a_random_game_is_played_by_its_true_rules(seed):
    job = task(rules := generate(seed), 0)
    with connected(RandomGame(rules)) as client:
        scenario = Scenario(settings={"map": job.map})
        assert played(client, scenario, job.goal_text, true_knowledge(rules))[0] == "achieved"


@pytest.mark.parametrize(
    ("executions", "is_rusty", "given"), [(3, False, 1), (3, True, 1), (100, False, 0)]
)
def test_a_blocking_precondition_with_little_evidence_is_put_to_the_test(
    executions, is_rusty, given
):
    known = knowledge(Cellar.schema, ("lift", "(>= (gold self) 1)", "(open ?thing)"))
    known = replace(known, events=(replace(known.events[0], tried=executions, matched=executions),))
    with connected(type("Quirky", (Cellar,), {"is_rusty": is_rusty})()) as client:
        plan = Planner(known).plan(client.load(CHEST, 0), ("open", "chest"))
        verdict, match, _ = played(client, CHEST, "(open chest)", known)
    assert (plan.status, len(match.commands)) == ("no_command", given)
    assert verdict == "achieved" if given and not is_rusty else "no known command" in verdict
