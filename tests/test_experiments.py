"""How edits are chosen, with and without the RTS prior."""

from random import Random

import numpy as np
import pytest
from conftest import unit
from msgspec.structs import replace

import drillmaster
from drillmaster import Attribute, Parameter, Predicate
from drillmaster.agent_bridge.games.skirmish.schema import SCHEMA
from drillmaster.kb.state import State
from drillmaster.learner.edits import Editor, Experiment, Specimens
from drillmaster.learner.rivals import Evidence
from drillmaster.priors.rts.learning.edits import RtsEditor
from drillmaster.priors.rts.learning.knockouts import knockouts

CARE = """game: skirmish
stages:
  - commands: [(repair 1 2)]
    experiments: 40
    types: {self: [Terran_SCV, Terran_Marine, Terran_Vulture, Terran_Goliath, Terran_Bunker, Protoss_Dragoon]}
    scenario:
      size: [800, 400]
      units:
        - {id: 1, type: Terran_SCV, owner: self, x: 50, y: 200}
        - {id: 2, type: Terran_Goliath, owner: self, x: 400, y: 200, hp: 30}
"""


@pytest.mark.parametrize("seed", [0, 1])
def test_who_repairs_what_is_learned_from_one_trial(seed, tmp_path, address):
    (tmp_path / "care.yaml").write_text(CARE)
    known = drillmaster.learn(tmp_path / "care.yaml", seed=seed, connect=address).knowledge
    [event] = [event for event in known.events if event.success]
    assert list(map(str, event.preconditions)) == [
        "(= (type ?unit) Terran_SCV)",
        "(in (type ?target) (Terran_Vulture Terran_Goliath Terran_Bunker))",
        "(< (hp ?target) (max_hp ?target))",
    ]


def evidence(candidates):
    """A name and a number. It worked with name 1 at 3 and 5, and failed with name 2 at 9."""
    values, worked = np.array([[1.0, 1, 2], [3, 5, 9]]), np.array([True, True, False])
    ahead = np.array(candidates, float).T
    return Evidence(
        values, np.array([True, False]), np.zeros(2), worked, np.zeros(3, bool), ahead.__getitem__
    )


def test_rivals_disagree_only_where_one_suspect_is_changed_alone():
    doubts = evidence([(1, 4), (2, 9), (2, 4), (1, 9)]).doubts(seed=0)
    assert list(doubts > 0.15) == [False, False, True, True]


def test_a_value_is_covered_by_a_success_or_by_a_failure_that_had_it_alone():
    assert list(evidence([(1, 4), (2, 4), (3, 4), (1, 0)]).uncovered()) == [0, 0, 1, 1]


@pytest.mark.parametrize("kind", [Editor, RtsEditor])
def test_no_edit_removes_or_retypes_what_is_referred_to(kind):
    schema = replace(
        SCHEMA,
        attributes=(*SCHEMA.attributes, Attribute("home", "entity")),
        predicates=(Predicate("debt", (Parameter("of", "entity"),), numeric=True),),
    )
    units = [unit(n, "Marine", "self", 60 * n, 50) for n in (1, 2, 3, 4, 5)]
    units[2]["home"] = 4
    start = State.of(schema, units, (500, 500))
    start.facts = {("debt", 2): 0, ("debt", 3): 1}
    first = Experiment(start, ("attack", 1, 2))
    editor = kind(first, {"self": ["Terran_Medic"]}, Specimens(), Random(0))
    series = knockouts(editor, [])
    edited = [*editor.probes(), *(editor.varied(first, 5) for _ in range(50))]
    edited += [next(series), series.send(True)]
    types = [[state.get(n, "type") for state, _ in edited] for n in range(6)]
    assert {*types[2], *types[3], *types[4]} == {"Terran_Marine"}
    assert "Terran_Medic" in types[1] and None in types[5]
