"""Predicates, terrain, a facing and choices: in scenarios, the protocol, trace files and checks."""

import json
import runpy
from contextlib import closing
from random import Random

import pytest
from conftest import serving
from manual import ROOT, blocks
from msgspec.structs import replace
from toys import Boxes

import drillmaster
from drillmaster import Attribute, GameError, InputError, Parameter, Predicate, Signature
from drillmaster.agent_bridge.client import Client
from drillmaster.curricula.documents import Document
from drillmaster.curricula.maps import Map
from drillmaster.curricula.match import Match
from drillmaster.kb.notation import WORDS
from drillmaster.kb.scenario import checked_scenario
from drillmaster.kb.soundness import schema_problems
from drillmaster.kb.trace_files import read_traces, trace_lines
from drillmaster.planner.explore import aimed

Cavern = runpy.run_path(str(ROOT / "examples/cavern.py"))["Cavern"]
SCHEMA = Cavern.schema
[MAP] = blocks("docs/your-game.md", "yaml")
WAY = ["walk mo", "dig mo", "walk mo", "walk mo", "turn mo SOUTH", "walk mo", "pull mo handle"]


def read(source, folder, schema=SCHEMA):
    (folder / "map.yaml").write_text(source)
    return Map.checked(Document.read(folder / "map.yaml"), schema)


@pytest.fixture
def traces(tmp_path):
    found = read(MAP, tmp_path)
    with serving(Cavern) as address, closing(Client(address)) as client:
        match = Match(client, found.load(client, 0))
        return [match.perform(found.command(f"({words})")) for words in WAY]


def test_traces_hold_the_facts_and_their_changes(traces):
    start = traces[0].start(SCHEMA)
    assert start.size == (4, 2)
    assert (start.facts["terrain", 2, 0], start.facts["wired", "handle", "torch"]) == ("rubble", 1)
    assert traces[4].command == ("turn", "mo", "south")
    assert [fact for trace in traces for fact in trace.fact_changes] == [
        ("terrain", 2, 0, "floor"),
        ("lit", "torch", 1),
    ]
    assert traces[2].start(SCHEMA).facts["terrain", 2, 0] == "floor"


def test_a_trace_file_keeps_them(traces, tmp_path):
    (path := tmp_path / "game.jsonl").write_text(trace_lines(SCHEMA, traces))
    assert [trace for _, trace in read_traces(path, SCHEMA)] == traces


@pytest.mark.parametrize(
    ("change", "word"),
    [
        ({"facts": [["wire", "handle", "torch"]]}, "wired"),
        ({"facts": [["wired", "handle"]]}, "LAMP"),
        ({"facts": [[]]}, "predicate"),
        ({"fact_changes": [["lit", "candle"]]}, "candle"),
        ({"fact_changes": [["terrain", 0, 0, "lava"]]}, "rubble"),
        ({"command": ["turn", "mo", "up"]}, "north"),
        ({"changes": [[1, "mo", "facing", "up"]]}, "north"),
    ],
)
def test_a_faulty_trace_is_refused(traces, tmp_path, change, word):
    header, line = trace_lines(SCHEMA, traces[:1]).splitlines()
    (path := tmp_path / "game.jsonl").write_text(
        f"{header}\n{json.dumps(json.loads(line) | change)}"
    )
    with pytest.raises(InputError, match=f"game.jsonl:2: .*{word}"):
        list(read_traces(path, SCHEMA))


@pytest.mark.parametrize(
    ("old", "new", "line", "word"),
    [
        (".##.", ".##", 3, "row 2"),
        (".##.", ".#~.", 3, "legend"),
        ("rubble,", "ruble,", 2, "rubble"),
        ('"%"', '"%%"', 2, "single"),
        ("terrain: |\n  ..%.\n  .##.", "terrain: {a: b}", 3, "terrain: |"),
        ("game: cavern", "size: [5, 2]", 1, "4 cells wide"),
        ("x: 3, y: 1", "x: 4, y: 1", 9, "0 to 3"),
        ("facing: east", "facing: left", 8, "north"),
        ("(wired handle", "(wird handle", 6, "wired"),
        ("handle torch)", "handle)", 6, "LAMP"),
        ("handle torch)", "handle candle)", 6, "candle"),
        ("handle torch)", "torch handle)", 6, "lever"),
        ("torch)]", "torch]", 6, ")"),
        ("[(wired handle torch)]", "(wired handle torch)", 6, "list"),
    ],
)
def test_a_faulty_scenario_names_its_line(tmp_path, old, new, line, word):
    with pytest.raises(InputError, match=f"map.yaml:{line}: ") as fault:
        read(MAP.replace(old, new), tmp_path)
    assert word in str(fault.value).partition("map.yaml")[2]


def test_numbers_and_predicates_of_any_arity():
    towns = tuple(Parameter(name, "entity") for name in "abc")
    predicates = (
        Predicate("night", ()),
        Predicate("in", towns),
        Predicate("distance", towns[:2], True),
    )
    schema = replace(SCHEMA, predicates=predicates)
    assert not list(schema_problems(schema))
    facts = checked_scenario(
        {"facts": ["(night)", "(in 1 2 c)", "(= (distance 1 2) 0)"]}, schema
    ).facts
    assert facts == [("night", 1), ("in", 1, 2, "c", 1), ("distance", 1, 2, 0)]
    assert checked_scenario({"facts": list(map(list, facts))}, schema).facts == facts
    for wrong in ["(distance 1 2)"], ["(= (distance 1 2) 1)", "(= (distance 1 2) 2)"]:
        with pytest.raises(InputError, match="distance"):
            checked_scenario({"facts": wrong}, schema)


def test_a_game_without_them_keeps_their_names_and_the_languages_words(tmp_path):
    words = [word for word in WORDS if word.isalpha() and word not in ("min", "max", "about")]
    attributes = tuple(map(Attribute, (*words, "terrain")))
    schema = replace(Boxes.schema, attributes=attributes, settings=("terrain", "facts"))
    assert not list(schema_problems(schema))
    found = read("terrain: hills\nfacts: 3", tmp_path, schema)
    assert found.scenario.settings == {"terrain": "hills", "facts": 3}


@pytest.mark.parametrize(
    "change",
    [
        {"predicates": (Predicate("x", ()),)},
        {"predicates": (Predicate("not", ()),)},
        {"predicates": (Predicate("lit", (Parameter("lamp", "entity", "lantern"),)),)},
        {"terrain": ("deep water",)},
        {"settings": ("legend",)},
        {"attributes": ()},
        {"attributes": (*SCHEMA.attributes[:2], Attribute("angle", role="facing"))},
        {"commands": (Signature("turn", (Parameter("way", "choice"),)),)},
    ],
)
def test_an_unsound_schema_is_refused(change):
    assert list(schema_problems(replace(SCHEMA, **change)))


def test_a_choice_is_aimed_by_the_goal_or_by_lot(traces):
    state, turn = traces[0].start(SCHEMA), SCHEMA.command["turn"]
    assert aimed(turn, state, ("=", ("facing", "mo"), "west")) == ("turn", "mo", "west")
    elsewhere = ("=", ("x", "mo"), 3)
    assert aimed(turn, state, elsewhere) is None
    assert len({aimed(turn, state, elsewhere, Random(seed)) for seed in range(20)}) == 4


def altered(method, **fields):
    """The game, with some fields of what a method returns replaced."""

    def faulty(self, *arguments):
        return replace(getattr(Cavern, method)(self, *arguments), **fields)

    return type("Faulty", (Cavern,), {method: faulty})


def test_the_example_conforms():
    with serving(Cavern) as address:
        problems = drillmaster.check_agent(address)
    assert set(problems.values()) == {None}
    assert {"facts", "terrain"} <= set(problems)


@pytest.mark.parametrize(
    ("game", "check"),
    [
        (altered("run", terrain=[]), "changes"),
        (altered("run", facts=[]), "changes"),
        (altered("observe", facts=[]), "facts"),
        (altered("observe", facts=[("wired", "handle", "torch"), ("lit", "moon")]), "facts"),
        (altered("observe", terrain=[]), "terrain"),
        (altered("observe", terrain=[["floor"] * 3]), "terrain"),
        (altered("observe", terrain=[["floor", "floor"], ["rubble", "wall"]]), "terrain"),
    ],
)
def test_the_check_finds_each_kind_of_fault(game, check):
    with serving(game) as address:
        assert drillmaster.check_agent(address)[check]


@pytest.mark.parametrize(
    "fields",
    [
        {"facts": [("dark",)]},
        {"facts": [("lit", "torch", 2)]},
        {"terrain": [(0, 0, "lava")]},
        {"changes": [(1, "mo", "facing", "up")]},
    ],
)
def test_what_the_schema_does_not_allow_breaks_the_protocol(fields):
    with serving(altered("run", **fields)) as address, closing(Client(address)) as client:
        client.load(checked_scenario(SCHEMA.example, SCHEMA))
        with pytest.raises(GameError, match="broke the protocol"):
            client.run(1)
