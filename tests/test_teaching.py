"""The bank and the teacher in games without a prior."""

import sys

import pytest
from conftest import serving
from manual import ROOT
from own_games import Logistics
from toys import Boxes

import drillmaster
from drillmaster import InputError, text
from drillmaster.curricula.bank import Bank
from drillmaster.kb.store import Store
from drillmaster.learner import learning

sys.path.append(str(ROOT / "examples"))
from locksmith import Locksmith

SMITHY = """
game: locksmith
stages:
  - name: Pick
    scenario: &smithy
      resources: {wood: 9, ore: 7, keys: 2}
      units: [{id: oak, type: tree}, {id: gate, type: door}]
    commands: [(craft pick)]
    experiments: 12
  - {name: Ingot, scenario: *smithy, commands: [(craft ingot), (unlock gate)], experiments: 12}
"""
DEPOT = """
game: logistics
stages:
  - scenario:
      units: [{id: a, type: town}, {id: b, type: town}, {id: c, type: town},
              {id: r, type: road, start: a, end: b}, {id: v, type: van, at: a},
              {id: p, type: package, at: a}]
    commands: [(load v p), (drive v b)]
    experiments: 40
"""


class Editable:
    capabilities = ("edit",)

    def load(self, scenario, seed):
        self.scenario = scenario
        super().load(scenario, seed)

    def edit(self, edit):
        units = {u["id"]: u for u in (*self.scenario.units, *edit.place)}
        self.scenario.units = [u for name, u in units.items() if name not in edit.remove]
        self.scenario.resources |= edit.resources
        self.load(self.scenario, 0)


class Smithy(Editable, Locksmith):
    pass


class Depot(Editable, Logistics):
    pass


@pytest.fixture
def learn(tmp_path):
    def run(game, course, kb="a.kb", **options):
        (tmp_path / "course.yaml").write_text(course)
        with serving(game) as address:
            return drillmaster.learn(
                tmp_path / "course.yaml", tmp_path / kb, connect=address, **options
            )

    return run


def traces(kb, purpose):
    with Store(kb) as store:
        return [store.trace(e.number) for e in store.entries() if e.purpose == purpose]


def test_prices_are_tried_exactly_and_one_short(learn, tmp_path):
    lesson = learn(Smithy, SMITHY)
    assert lesson.executions == 3 * 13
    starts = [
        trace.start(Smithy.schema)
        for trace in traces(tmp_path / "a.kb", "experiment")
        if trace.command == ("craft", "ingot")
    ]
    stocks = [(start.get("self", "wood"), start.get("self", "ore")) for start in starts]
    assert stocks[:3] == [(1, 2), (0, 2), (1, 1)]
    needs = {str(p) for event in lesson.knowledge.events for p in event.preconditions}
    assert {"(>= (wood self) 3)", "(>= (ore self) 2)", "(>= (keys self) 1)"} <= needs
    with Store(tmp_path / "a.kb") as store:
        assert not store.rows("SELECT 1 FROM observations")


def test_edits_vary_the_map_and_leave_no_reference_dangling(learn, tmp_path):
    lesson = learn(Depot, DEPOT)
    maps = [t.start(Depot.schema).entities for t in traces(tmp_path / "a.kb", "experiment")]
    assert len(maps) == 80
    assert min(map(len, maps)) < 7 < max(map(len, maps))
    assert {each["v"]["type"] for each in maps} > {"van"}
    for each in maps:
        ends = {e[name] for e in each.values() for name in ("at", "start", "end") if name in e}
        assert {each[end]["type"] for end in ends} <= {"town"}
    [load] = [event for event in lesson.knowledge.by_command["load"] if event.success]
    assert "(= (at ?truck) (at ?package))" in map(str, load.preconditions)


def test_a_game_may_refuse_some_edits_but_not_all(learn):
    class Picky(Smithy):
        def edit(self, edit):
            if edit.place:
                raise InputError("no room")
            super().edit(edit)

    class Boastful(Locksmith):
        capabilities = ("edit",)

    assert 3 < learn(Picky, SMITHY).executions < 3 * 13
    with pytest.raises(InputError, match="no edits"):
        learn(Boastful, SMITHY, "b.kb")


def test_a_retry_is_made_once(learn, tmp_path):
    course = """
    game: boxes
    stages:
      - scenario: {units: [{id: 1, type: box, open: true}]}
        commands: [(turn 1 7), (turn 1 7), (jam 1 7), (jam 1 2)]
    """
    [turn] = learn(Boxes, course).knowledge.by_command["turn"]
    retried = [trace.command[0] for trace in traces(tmp_path / "a.kb", "retry")]
    assert retried == ["turn", "turn", "jam", "jam"]
    assert list(map(text, turn.effects)) == ["(= (dial ?box) ?to)"]


@pytest.mark.parametrize("stop", [2, 13, 20])
def test_a_resumed_run_gives_the_events_of_an_unbroken_one(learn, stop):
    def interrupt(label, done, total):
        if done >= stop:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        learn(Smithy, SMITHY, progress=interrupt)
    resumed, whole = learn(Smithy, SMITHY), learn(Smithy, SMITHY, "whole.kb")
    assert resumed.resumed == stop
    assert (resumed.knowledge, resumed.stages) == (whole.knowledge, whole.stages)


def test_events_are_fitted_only_when_asked_for_and_at_growing_intervals(
    learn, tmp_path, monkeypatch
):
    fits, fit = [], learning.learn
    monkeypatch.setattr(learning, "learn", lambda *given: fits.append(1) or fit(*given))
    learned = learn(Smithy, SMITHY).knowledge
    with Store(tmp_path / "a.kb") as store:
        bank, trace = Bank(store), store.trace(1)
    assert (bank.knowledge(), len(fits)) == (learned, 1)
    for _ in range(20):
        bank.add(trace, "more", "trial")
        bank.knowledge(exact=False)
    assert len(fits) == 3
    assert bank.knowledge().executions["craft"] == 46
    assert bank.knowledge_after(39) == learned
