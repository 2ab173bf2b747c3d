"""The forms of trajectory that other learners write."""

from pathlib import Path

import pytest

from drillmaster.kb.errors import InputError
from drillmaster.kb.pddl.signature import read_signature
from drillmaster.kb.pddl.trajectory import read_trajectory
from drillmaster.kb.state import Recording

SIGNATURE = """(define (domain cups) (:types cup) (:predicates (full ?c - cup) (idle))
  (:functions (level)) (:action fill :parameters (?c - cup)) (:action wait))"""
FILL = ("fill", "a")


@pytest.fixture
def read(tmp_path: Path):
    def read(source: str) -> list[Recording]:
        (tmp_path / "cups.pddl").write_text(SIGNATURE)
        (tmp_path / "run").write_text(source)
        return list(read_trajectory(tmp_path / "run", read_signature(tmp_path / "cups.pddl")))

    return read


def test_famas_form_declares_objects(read):
    source = (
        "(trajectory (:objects a b -  cup c) (:init (idle )) (:action (fill a)) (:state (full a)))"
    )
    objects = {"a": "cup", "b": "cup", "c": "object"}
    assert read(source) == [Recording({"idle": 1}, [(FILL, {"idle": None, "full a": 1})], objects)]


def test_steps_marked_as_failed_and_empty_states(read):
    [recording] = read(
        "((:init) (operator: (wait )) (:transition_status (failure)) (:state )"
        " (operators: (nop ) (fill a)) (:transition_status (success)) (:state (= (level ) 2)(full a)))"
    )
    steps = [(("wait",), {}), (FILL, {"level": 2, "full a": 1})]
    assert recording == Recording({}, steps, failed=[0])


def test_an_unlisted_fact_is_unknown_once_any_is_negated(read):
    [recording] = read(
        "(:trajectory (:state (idle) (full b)) (:action (fill a)) (:state (not (idle)) (full a)))"
    )
    assert recording.partial
    assert recording.steps == [(FILL, {"full b": None, "idle": 0, "full a": 1})]


def test_an_observation_may_leave_out_states_and_actions(read):
    first, second = read(
        "(observation (:state (idle)) (:action (wait)) (:action (fill a)) (:state (full a))"
        " (:state (full b)) (:action (fill a)))"
    )
    steps = [(("wait",), {"idle": None}), (FILL, {"full a": 1})]
    assert first == Recording({"idle": 1}, steps, partial=True)
    assert second == Recording({"full b": 1}, [(FILL, {"full b": None})], partial=True)


def test_every_piece_of_a_long_file_knows_that_it_is_partial(read, monkeypatch):
    monkeypatch.setattr("drillmaster.kb.pddl.trajectory.STEPS_A_PIECE", 2)
    monkeypatch.setattr("drillmaster.kb.pddl.sections.BLOCK", 7)
    waits = "(:action (wait)) ; no: comment\n(:transition_status (failure))\n(:state (idle))\n" * 4
    source = f"(:trajectory (:state (idle))\n{waits}(:action (wait))\n(:state (not (idle))))"
    assert [(r.start, r.failed, r.partial) for r in read(source)] == [
        ({"idle": 1}, failed, True) for failed in ([0, 1], [0, 1], [])
    ]
    with pytest.raises(InputError, match=r"run:15: .*idle"):
        read(source.replace("(not (idle))", "(idel)"))


def test_another_spelling_is_no_change(read):
    [recording] = read(
        "((:init (idle) (= (level) 2)) (:action (wait)) (:state (idle )\n\t(= (level) 2.0)))"
    )
    assert recording.steps == [(("wait",), {})]


@pytest.mark.parametrize(
    ("rest", "said"),
    [
        ("(:state (idle) (not (idle)))", "two values"),
        ("(:objects a - mug) (:state)", "unknown type"),
        ("(:state) (:action (wait)) (:transition_status (maybe)) (:state)", "unknown status"),
        ("(:state) (:goal (idle))", "unknown section"),
        ("(:state) (:state)", "in turn"),
        ("(:state) (operators: (fill a) (fill b)) (:state)", "one action"),
        ("(:state (full a) idle)", "list of"),
        ("(:state (full 1))", "start with a letter"),
        ("(:state (not (level)))", "a number"),
    ],
)
def test_faults_are_named_with_their_line(read, rest, said):
    with pytest.raises(InputError, match=f"run:2: .*{said}"):
        read(f"(:trajectory\n{rest})")
