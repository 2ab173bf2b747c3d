"""A knowledge base holds one game with one set of rules, whatever is learned into it."""

import json
import os
import shutil
import sqlite3
import sys
import threading
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from random import Random

import pytest
from conftest import cli, serving
from msgspec.structs import replace
from test_faults import stop_at
from test_watch import DOMAIN, trajectory

import drillmaster
from drillmaster import (
    Attribute,
    EntityType,
    Frames,
    Game,
    InputError,
    Parameter,
    Schema,
    Signature,
    View,
)
from drillmaster.agent_bridge.games.skirmish.game import Skirmish

DATA = Path(__file__).parent / "data"
PRICES = {"pick": 3, "axe": 2}


class Shop(Game):
    """Tools cost wood, or twice as much with the setting `dear`."""

    schema = Schema(
        "shop",
        (EntityType("pick"), EntityType("axe"), EntityType("tree", {"height": 1})),
        (Attribute("height"), *(Attribute(n, role="stock") for n in ("wood", "picks", "axes"))),
        (Signature("craft", (Parameter("item", "type"),)), Signature("chop", ())),
        settings=("dear", "music"),
        rules={"dear": 0},
    )
    prices, stock = PRICES, "wood"

    def load(self, scenario, seed):
        self.dear = scenario.settings.get("dear", 0)
        self.bag = {"id": "self", **dict.fromkeys(self.schema.stocks, 0)}
        self.bag[self.stock] = sum(scenario.resources.values())
        self.trees = [unit | ({"height": 2} if self.dear else {}) for unit in scenario.units]
        self.frame, self.orders = 0, []

    def observe(self):
        return View(self.frame, [self.bag, *self.trees])

    def order(self, command):
        self.orders.append(command)

    def run(self, frames):
        self.frame, before = self.frame + 1, dict(self.bag)
        while self.orders:
            name, *item = self.orders.pop()
            if name == "chop":
                self.bag[self.stock] += self.gain()
            elif self.bag[self.stock] >= (price := self.prices[item[0]] * (1 + self.dear)):
                self.bag[self.stock] -= price
                self.bag[item[0] + "s"] += 1
        changed = [name for name in self.bag if self.bag[name] != before[name]]
        return Frames(self.frame, [(self.frame, "self", n, self.bag[n]) for n in changed])

    def gain(self):
        return 1


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shop():
    """Serves a shop with some of its members changed."""
    with ExitStack() as stack:
        yield lambda **members: stack.enter_context(serving(type("Shop", (Shop,), members)))


@pytest.fixture
def cheap(shop):
    return shop()


@pytest.fixture
def costly(shop):
    return shop(prices=PRICES | {"pick": 5})


def written(name, data):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(json.dumps({"game": "shop", **data}))
    return name


def scenario(wood, stock="wood"):
    return {"resources": {stock: wood}, "units": [{"id": 1, "type": "tree"}]}


def course(name, commands=("(craft pick)", "(chop)"), woods=(9, 1, 6), stock="wood"):
    stages = [{"name": f"{name} {wood}", "scenario": scenario(wood, stock)} for wood in woods]
    return written(f"{name}.yaml", {"commands": commands, "stages": stages})


def a_map(name="map.yaml", **more):
    return written(name, {**scenario(20), "goal": "(>= (picks self) 2)", **more})


def learn(file, game, kb="a.kb", **options):
    return drillmaster.learn(file, kb, connect=game, **options)


def prices(kb="a.kb"):
    events = drillmaster.load(kb).by_command["craft"]
    return {(e.arguments["?item"], x[2]) for e in events for x in e.effects if x[0] == "decrease"}


def size(kb="a.kb"):
    return sum(drillmaster.load(kb).executions.values())


@contextmanager
def refused(match, kb="a.kb"):
    content = Path(kb).read_bytes()
    with pytest.raises(InputError, match=match):
        yield
    assert Path(kb).read_bytes() == content


def test_an_edited_curriculum_leaves_what_a_new_file_would_have(cheap):
    other = course("axes", ["(craft axe)"])
    for file in (course("picks"), other):
        learn(file, cheap)
    learn("picks.yaml", cheap, seed=1)
    lesson = learn(course("picks", woods=(7, 2)), cheap)
    for file in ("picks.yaml", other):
        learn(file, cheap, "new.kb")
    assert lesson.knowledge == drillmaster.load("a.kb") == drillmaster.load("new.kb")
    assert set(lesson.replaced) == {"picks.yaml (seed 0)", "picks.yaml (seed 1)"}


def test_other_seeds_and_settings_add_and_a_stored_run_does_not(cheap):
    options = [{}, {"seed": 1}, {"settings": {"music": 1}}]
    lessons = [learn(course("picks"), cheap, **each) for each in options * 2]
    assert [lesson.resumed for lesson in lessons[3:]] == [each.executions for each in lessons[:3]]
    assert size() == sum(lesson.executions for lesson in lessons[:3])


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_changed_game_is_learned_anew(seed, cheap, costly):
    for earlier in (0, 1):
        learn(course("picks"), cheap, seed=earlier)
    lesson = learn("picks.yaml", costly, seed=seed)
    assert (lesson.resumed, prices()) == (0, {("pick", 5)})
    assert drillmaster.load("a.kb") == learn("picks.yaml", costly, None, seed=seed).knowledge


def test_what_the_game_contradicts_is_set_aside_and_the_rest_is_kept(cheap, costly):
    both = ["(craft pick)", "(craft axe)"]
    learn(course("picks"), cheap)
    learn(course("both", both, [8]), cheap)
    drillmaster.do(a_map(), both, record="run.jsonl", connect=cheap)
    drillmaster.watch("run.jsonl", "a.kb")
    drillmaster.play(a_map(), "a.kb", learn=True, connect=cheap)
    before = drillmaster.load("a.kb")
    aside = learn("picks.yaml", costly).set_aside
    assert set(aside) == {"both.yaml (seed 0)", "run.jsonl", "play"}
    assert prices() == {("pick", 5), ("axe", 2)}
    assert learn("picks.yaml", costly).resumed
    learn("picks.yaml", cheap)  # the change is taken back; only the watched trace cannot be checked
    assert (prices(), size()) == ({("pick", 3), ("axe", 2)}, sum(before.executions.values()) - 1)


def test_only_learning_again_changes_the_rules(cheap, costly):
    learn(course("picks"), cheap)
    with refused(r"learn picks\.yaml again"):
        learn(course("axes", ["(craft axe)"]), costly)
    with refused(r"learn picks\.yaml again"):
        drillmaster.play(a_map(), "a.kb", learn=True, connect=costly)
    for file in ("picks.yaml", "axes.yaml"):
        learn(file, costly)
    assert prices() == {("pick", 5), ("axe", 2)}


def test_luck_that_no_seed_holds_is_not_taken_for_a_change(shop):
    dice = Random(0)
    game = shop(gain=lambda _: dice.randint(1, 2))
    lessons = [learn(course(name, ["(chop)"], range(9)), game) for name in ("a", "b", "a")]
    assert (lessons[2].set_aside, size()) == ({}, lessons[1].executions + lessons[2].executions)


def test_a_relearn_that_is_cut_short_loses_nothing_and_goes_on(cheap, costly):
    before = learn(course("picks"), cheap).knowledge
    with pytest.raises(KeyboardInterrupt):
        learn("picks.yaml", costly, progress=stop_at(4))
    assert drillmaster.load("a.kb") == before
    lesson = learn("picks.yaml", costly)
    assert (lesson.resumed, lesson.knowledge) == (4, learn("picks.yaml", costly, None).knowledge)


def test_a_cut_run_does_not_go_on_under_other_rules(cheap, costly):
    with pytest.raises(KeyboardInterrupt):
        learn(course("picks"), cheap, progress=stop_at(4))
    assert (learn("picks.yaml", costly).resumed, prices()) == (0, {("pick", 5)})


def test_an_order_that_the_game_refuses_leaves_nothing(shop, cheap):
    def order(self, command):
        if command[0] == "chop":
            raise InputError("no chopping")
        Shop.order(self, command)

    before = learn(course("axes", ["(craft axe)"]), cheap).knowledge
    for kb in ("a.kb", "new.kb"):
        with pytest.raises(InputError, match="no chopping"):
            learn(course("picks"), shop(order=order), kb)
    assert (drillmaster.load("a.kb"), Path("new.kb").exists()) == (before, False)


def test_a_curriculum_is_known_after_a_move_and_not_taken_for_another(cheap):
    Path("one").mkdir()
    first = learn(shutil.move(course("c"), "one"), cheap, "one/a.kb")
    for folder in ("copy", "other"):
        shutil.copytree("one", folder)
    shutil.copy(course("c", woods=(9, 1)), "copy")
    assert learn("copy/c.yaml", cheap, "copy/a.kb").executions == size("copy/a.kb")
    shutil.copy(course("axes", ["(craft axe)"], [4]), "other/c.yaml")
    for kb in ("other/a.kb", "one/a.kb"):
        assert learn("other/c.yaml", cheap, kb).executions + first.executions == size(kb)
    assert learn(Path("one/c.yaml").rename("d.yaml"), cheap, "one/a.kb").resumed
    assert learn(course("d", woods=[5]), cheap, "one/a.kb").replaced == {"../d.yaml (seed 0)": 6}


def changed(field, index, **values):
    items = list(getattr(Shop.schema, field))
    items[index] = replace(items[index], **values)
    return replace(Shop.schema, **{field: tuple(items)})


@pytest.mark.parametrize(
    "schema",
    [
        changed("attributes", 1, name="logs"),
        changed("attributes", 0, kind="flag"),
        changed("attributes", 3, role="sight"),
        changed("types", 2, values={"height": 4}),
        changed("types", 1, name="hatchet"),
        changed("commands", 0, parameters=(Parameter("tool", "type"),)),
    ],
)
def test_traces_of_two_meanings_are_never_mixed(schema, shop, cheap):
    stock = schema.stocks[0]
    game = shop(schema=schema, stock=stock)
    learn(course("picks"), cheap)
    learn(course("chop", ["(chop)"]), cheap)
    path = written("map.yaml", {**scenario(9, stock), "goal": "(>= (picks self) 1)"})
    drillmaster.do(path, "(chop)", record="run.jsonl", connect=game)
    for call in (
        lambda: learn(course("picks", stock=stock), game),
        lambda: drillmaster.watch("run.jsonl", "a.kb"),
        lambda: drillmaster.play(path, "a.kb", learn=True, connect=game),
        lambda: drillmaster.plan(path, "a.kb", connect=game),
    ):
        with refused("another version of shop"):
            call()
    drillmaster.forget("a.kb", "chop.yaml")
    assert learn("picks.yaml", game).knowledge == learn("picks.yaml", game, None).knowledge


def test_a_schema_may_grow_and_older_traces_are_still_taken(shop, cheap):
    older = shop(schema=replace(Shop.schema, commands=Shop.schema.commands[:1], rules={}))
    drillmaster.do(a_map(), "(craft axe)", record="old.jsonl", connect=older)
    drillmaster.do(a_map(), "(chop)", record="new.jsonl", connect=cheap)
    assert drillmaster.watch(["new.jsonl", "old.jsonl"]).executions == 2
    drillmaster.watch("old.jsonl", "first.kb")
    for kb in ("first.kb", "a.kb"):
        learn(course("picks"), cheap, kb)
    drillmaster.watch("old.jsonl", "a.kb")
    attributes = (*Shop.schema.attributes, Attribute("gems", role="stock"))
    grown = shop(schema=replace(Shop.schema, attributes=attributes))
    learn(course("more", ["(chop)"]), grown)
    assert prices() == prices("first.kb") == {("pick", 3), ("axe", 2)}


def test_a_setting_that_changes_the_rules_must_match(cheap):
    knowledge = learn(course("picks"), cheap, settings={"dear": 1}).knowledge
    plain, dear = a_map(), a_map("dear.yaml", dear=1)
    for path in (plain, dear):
        drillmaster.do(path, "(chop)", record=f"{path}.jsonl", connect=cheap)
    for call in (
        lambda: learn("picks.yaml", cheap),
        lambda: drillmaster.watch(f"{plain}.jsonl", "a.kb"),
        lambda: drillmaster.plan(plain, "a.kb", connect=cheap),
        lambda: drillmaster.plan(plain, knowledge, connect=cheap),
        lambda: drillmaster.play([dear, plain], "a.kb", connect=cheap),
        lambda: drillmaster.play(plain, "a.kb", learn=True, connect=cheap),
        lambda: drillmaster.explain(plain, "a.kb", "(chop)", connect=cheap),
        lambda: drillmaster.do(plain, "(chop)", kb="a.kb", connect=cheap),
        lambda: drillmaster.evaluate("picks.yaml", "a.kb", connect=cheap),
    ):
        with refused("is for dear 1, not dear 0"):
            call()
    assert drillmaster.play(dear, "a.kb", connect=cheap)[0].achieved
    assert drillmaster.watch(f"{dear}.jsonl", "a.kb").executions == 1


def old_shop():
    """0.2.0 learned course("picks") with seeds 0 and 1, then course("both"), with `dear` set."""
    shutil.copy(DATA / "format-1-shop.kb", "a.kb")
    return {"settings": {"dear": 1}}


def test_the_rules_of_an_old_file_are_told_from_its_traces(cheap):
    old_shop()
    drillmaster.do(a_map(), "(chop)", record="run.jsonl", connect=cheap)
    with refused("not learned with dear 0"):
        assert drillmaster.play(a_map(dear=1), "a.kb", connect=cheap)[0].achieved
        drillmaster.plan(a_map(), "a.kb", connect=cheap)
    with refused("not learned with dear 0"):
        learn(course("picks"), cheap)
    with refused("other rules"):
        drillmaster.watch("run.jsonl", "a.kb")


def test_the_runs_of_an_old_file_are_recognised(cheap, shop):
    options = old_shop()
    before = drillmaster.load("a.kb")
    assert learn(course("picks"), cheap, **options).knowledge.events == before.events
    with closing(sqlite3.connect("a.kb")) as db:
        assert db.execute("PRAGMA user_version").fetchall() == [(2,)]
    assert not learn(course("axes", ["(craft axe)"]), cheap, **options).replaced
    old_shop()
    lesson = learn(course("picks", woods=(9, 1, 7)), cheap, **options)
    assert size() == lesson.executions + 2
    old_shop()
    learn(course("picks"), shop(prices=PRICES | {"pick": 4}), **options)
    assert prices() == {("pick", 8), ("axe", 4)}


def test_forget_takes_exactly_what_is_named_and_learn_puts_it_back(cheap):
    stages = "".join(f"  - {{name: {n}, scenario: map.yaml}}\n" for n in ("1.1", "1.10", "'1.100'"))
    Path("c.yaml").write_text(f"game: shop\ncommands: [(chop)]\nstages:\n{stages}")
    a_map()
    whole = learn("c.yaml", cheap)
    for stage in whole.stages[:2]:
        assert drillmaster.forget("a.kb", stage.name) == stage.executions
    assert [stage.name for stage in whole.stages] == ["1.1", "1.10", "1.100"]
    with refused("unknown stage"):
        drillmaster.forget("a.kb", "1.1")
    assert learn("c.yaml", cheap).knowledge == whole.knowledge


@pytest.fixture
def runs():
    Path("post.pddl").write_text(DOMAIN)
    for steps, day in enumerate(("mon", "tue"), 3):
        Path(day).mkdir()
        Path(day, "run.traj").write_text(trajectory(steps, steps))
    return ["mon/run.traj", "tue/run.traj"]


def test_watched_files_are_told_apart_by_their_paths(runs):
    drillmaster.watch(runs, "a.kb", domain="post.pddl")
    assert (drillmaster.forget("a.kb", runs[1]), size()) == (4, 3)
    assert drillmaster.watch(runs, "a.kb").skipped == (runs[0],)
    assert drillmaster.forget("a.kb", "run.traj") == 7


@pytest.mark.parametrize("old", [False, True])
def test_a_refused_watch_leaves_the_file_as_it_was(old, runs):
    drillmaster.watch(runs[0], "a.kb", domain="post.pddl")
    if old:
        shutil.copy(DATA / "format-1-pddl.kb", "a.kb")
    Path("bad").write_text(trajectory(1)[:-40])
    for domain, files in (
        (DOMAIN.replace("(fuel)", "(petrol)"), runs[1:]),
        (DOMAIN.replace("(seen ?p - place)", ""), runs[1:]),
        (DOMAIN.replace("(fuel)", "(fuel) (oil)"), [runs[1], "bad"]),
    ):
        Path("other.pddl").write_text(domain)
        with refused(None):
            drillmaster.watch(files, "a.kb", domain="other.pddl")
    with pytest.raises(InputError):
        drillmaster.watch([*runs, "bad"], "new.kb", domain="post.pddl")
    assert not Path("new.kb").exists()


def test_a_watch_that_is_interrupted_keeps_its_whole_files(runs):
    with pytest.raises(KeyboardInterrupt):
        drillmaster.watch(runs, "a.kb", domain="post.pddl", progress=stop_at(2))
    assert drillmaster.watch(runs, "a.kb").skipped == (runs[0],)


@pytest.mark.parametrize("start", ["Plan,door\n1,0\n", "PK,name\n", "<html></html>", "1,2\n"])
def test_other_text_is_of_an_unknown_format(start):
    Path("run").write_text(start)
    with pytest.raises(InputError, match="unknown format"):
        drillmaster.watch("run")


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a name must be Unicode")
def test_a_name_that_is_not_utf_8(runs, cheap):
    name = str(Path(runs[0]).rename(os.fsdecode(b"caf\xe9")))
    done = cli("watch", name, name, "--kb", "a.kb", "--domain", "post.pddl", "--json")
    told = json.loads(done.stdout)
    assert (told["executions"], told["skipped"]) == (3, ["caf\\xe9"])
    assert drillmaster.forget("a.kb", name) == 3
    learn(Path(course("picks")).rename(f"{name}.yaml"), cheap, "b.kb")
    assert drillmaster.play(a_map(name), "b.kb", learn=True, connect=cheap)[0].achieved


def test_play_makes_no_knowledge_base(cheap):
    with pytest.raises(InputError, match="no such knowledge base"):
        drillmaster.play(a_map(), "typo.kb", learn=True, connect=cheap)
    assert not Path("typo.kb").exists()


def test_a_second_learn_waits_no_longer_than_its_time(cheap, monkeypatch):
    monkeypatch.setattr("drillmaster.kb.store.WAIT", 0.1)
    started, go_on = threading.Event(), threading.Event()
    options = {"progress": lambda *_: (started.set(), go_on.wait())}
    first = threading.Thread(target=learn, args=(course("picks"), cheap), kwargs=options)
    first.start()
    try:
        started.wait()
        with refused("still learning"):
            learn("picks.yaml", cheap)
        with refused("still learning"):
            drillmaster.forget("a.kb", "picks.yaml")
    finally:
        go_on.set()
        first.join()


def test_evaluate_uses_nothing_from_a_game_that_has_since_been_mended(own_cache, address):
    class Pacifist(Skirmish):
        def order(self, command):
            if command[0] != "attack":
                super().order(command)

    options = {"maps": 12, "seeds": 2, "budget": 6}
    with serving(Pacifist) as broken, pytest.raises(KeyboardInterrupt):
        drillmaster.evaluate(connect=broken, progress=stop_at(2), **options)
    first, second = (drillmaster.evaluate(connect=address, **options) for _ in range(2))
    assert first == second
