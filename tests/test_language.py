import pytest
from conftest import unit
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from drillmaster.agent_bridge.games.skirmish.schema import SCHEMA
from drillmaster.kb.errors import InputError
from drillmaster.kb.grammar import parse_relation
from drillmaster.kb.language import Reader
from drillmaster.kb.pddl.signature import read_signature
from drillmaster.kb.relations import alternatives, text
from drillmaster.kb.schema import TERRAIN
from drillmaster.kb.situation import is_true
from drillmaster.kb.state import State
from drillmaster.kb.syntax import parse

READER = Reader(SCHEMA, dict.fromkeys((1, 2, 3), "Terran_Marine"), (1024, 512))
STATE = State.of(
    SCHEMA,
    [
        unit(1, "Marine", "self", 10, 20, hp=40, alive=1),
        unit(2, "Marine", "enemy", 30, 20, hp=0, alive=0),
        {"id": "self", "minerals": 50},
    ],
)


@pytest.mark.parametrize(
    ("printed", "short"),
    [
        ("(= (ATR:XCoord getX (ENT:Terran_Marine 3)) (VAL:XCoord 370))", "(= (x 3) 370)"),
        ("(= (ATR:alive isAlive (ENT:Terran_Marine 2)) (VAL:alive 0))", "(not (alive 2))"),
        ("(> (ATR:HP getHitPoints (ENT:Terran_Marine 1)) (VAL:HP 8))", "(> (hp 1) 8)"),
        ('"(and " +\n" (alive 1) )" );', "(and (alive 1))"),
        (
            "\ufeff(AND (Alive 1) ; why\r\n (>= (MINERALS Self) 5))",
            "(and (alive 1) (>= (minerals self) 5))",
        ),
        ("(won)", "(= (count any enemy) 0)"),
    ],
)
def test_other_forms_mean_the_short_one(printed, short):
    assert text(READER.goal(printed)) == short


@pytest.mark.parametrize(
    ("source", "column"),
    [
        ("(and (alive 1) (alve 2))", 17),
        ("(alive 9)", 8),
        ("(and (alive 1)", 15),
        ("(alive 1))", 10),
        ("(= (x 1))", 1),
        ("(hp 1)", 1),
        ("(= (x 1) (VAL:X (won)))", 17),
        ("(>= (hp 1) lots)", 12),
        ("(>= (count Marine self) 1)", 12),
        ("(= (ATR:X getX (ENT:Terran_SCV 1)) 3)", 16),
        ("(not " * 60 + "(alive 1)" + ")" * 60, 251),
    ],
)
def test_errors_point_at_the_column(source, column):
    with pytest.raises(InputError, match=f"column {column}:"):
        READER.goal(source)


@pytest.mark.parametrize("source", ["(move 1 2000 5)", "(move 1 5)", "(fly 1)", "(attack 1 9)"])
def test_bad_commands_are_refused(source):
    with pytest.raises(InputError, match="column"):
        READER.command(source)


@pytest.mark.parametrize(
    ("goal", "truth"),
    [
        ("(= (x 1) 10)", True),
        ("(= (x 2) 30)", False),  # a dead unit is nowhere
        ("(not (= (x 2) 30))", True),
        ("(alive 3)", False),  # never seen: neither alive nor dead
        ("(not (alive 3))", False),
        ("(or (alive 3) (alive 1))", True),
        ("(= (count Terran_Marine enemy) 0)", True),
        ("(< 49 (minerals self))", True),
    ],
)
def test_truth(goal, truth):
    assert is_true(READER.goal(goal), STATE) == truth


SIMPLE = st.one_of(
    st.tuples(st.just("alive"), st.sampled_from([1, 2])),
    st.tuples(
        st.sampled_from(["=", "<", "<=", ">", ">="]), st.just(("hp", 1)), st.integers(39, 41)
    ),
)
GOALS = st.recursive(
    SIMPLE,
    lambda inner: (
        st.tuples(st.just("not"), inner) | st.tuples(st.sampled_from(["and", "or"]), inner, inner)
    ),
    max_leaves=8,
)


@given(GOALS)
def test_a_goal_reads_back_and_equals_its_alternatives(goal):
    assert READER.goal(text(goal)) == goal
    ways = [all(is_true(relation, STATE) for relation in way) for way in alternatives(goal)]
    assert any(ways) == is_true(goal, STATE)


WORDS = [
    "(",
    "(",
    ")",
    ")",
    "and",
    "not",
    "=",
    "<",
    "x",
    "alive",
    "1",
    "2.5",
    "ATR:a",
    "ENT:",
    "VAL:v",
    '"',
    "count",
    "self",
    "won",
]


@given(st.lists(st.sampled_from(WORDS), max_size=12))
def test_any_text_is_a_goal_that_has_a_truth_or_an_input_error(words):
    try:
        goal = READER.goal("(" + " ".join(words) + ")")
    except InputError as fault:
        assert "column" in str(fault)
    else:
        assert is_true(goal, STATE) in (True, False)


def test_a_relation_may_speak_of_facts():
    state = State(replace(STATE.schema, terrain=("grass",)), {}, facts={(TERRAIN, 1, 2): "grass"})
    assert is_true(("=", (TERRAIN, 1, 2), "grass"), state)
    assert not is_true(("not", ("=", (TERRAIN, 2, 2), "grass")), state)


@given(st.text("(()) a1.;\n\ufeff", max_size=14))
def test_the_scanner_and_the_grammar_agree(inside):
    def read(parser):
        try:
            return parser(f"({inside})")
        except InputError:
            return None

    assert read(parse) == read(parse_relation)


@pytest.mark.parametrize(
    ("source", "place"),
    [("(a\n (b", "line 2, column 2"), ("(a)\n)", "line 2, column 1"), ("(" * 51, "column 51")],
)
def test_the_scanner_points_at_the_fault(source, place):
    with pytest.raises(InputError, match=f"^{place}:"):
        parse(source)


def test_a_domain_may_be_long_and_a_goal_may_not(tmp_path):
    actions = "".join(f"(:action go{n} :effect (p)) ; {'-' * 500}\n" for n in range(2500))
    (tmp_path / "d.pddl").write_text(f"(define (domain d) (:predicates (p))\n{actions})")
    assert len(read_signature(tmp_path / "d.pddl").commands) == 2500
    with pytest.raises(InputError, match="200,000"):
        READER.goal(f"(and {'(alive 1) ' * 20_000})")
