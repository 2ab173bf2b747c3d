"""Scenario and curriculum files as people save them, and as they get them wrong."""

import pytest

import drillmaster
from drillmaster import Attribute, EntityType, InputError, Schema
from drillmaster.curricula.curriculum import read_stages
from drillmaster.curricula.documents import Document
from drillmaster.curricula.maps import Map

MAP = """\
game: skirmish
size: [1024, 512]
units:
  - {id: 1, type: Terran_Marine, owner: self, x: 100, y: 256, hp: 20}
  - {id: 2, type: Terran_Marine, owner: enemy, x: 400, y: 300, hp: 8}
goal: (and (= (x 1) 700) (= (y 1) 256))
"""


@pytest.fixture
def do(tmp_path, address):
    def do(content):
        path = tmp_path / "map.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return drillmaster.do(path, "(attack_move 1 700 256)", connect=address)

    return do


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + MAP,
        MAP.replace("\n", "\r\n"),
        MAP.encode("utf-16"),
        MAP.upper(),
        MAP.lower(),
        "# mine\n\n" + MAP.replace("\n", "  # note\n\n"),
        MAP.replace("100", "0100").replace("hp: 8", 'hp: "8"') + "fog: No\nresources:\n",
        MAP.replace("- {id: 1", "- &m {id: 1").replace(
            "id: 2, type: Terran_Marine", "<<: *m, id: 2"
        ),
        MAP.replace("id: 2, type", "<<: [{HP: 8, x: 1}, {hp: 3, y: 300}], id: 2, type").replace(
            ", y: 300, hp: 8", ""
        ),
        MAP.replace("id: 1", 'id: "1"'),
    ],
)
def test_other_ways_of_saving_give_the_same_result(do, saved):
    assert do(saved) == do(MAP)


@pytest.mark.parametrize(
    ("old", "new", "line", "names"),
    [
        ("2, type: Terran_Marine", "2, type: Terran_Marin", 5, "Terran_Marine"),
        ("id: 2", "id: 1", 5, "id 1"),
        ("x: 400", "x: 4000", 5, "1024"),
        ("(y 1)", "(y 7)", 6, "unit 7"),
        ("units:", "unit:", 3, "units"),
        ("goal:", "goals:", 6, "goal"),
        ("hp: 8", "hpp: 8", 5, "hp"),
        ("hp: 8", "hp: 80", 5, "40"),
        ("owner: enemy", "owner: foe", 5, "enemy"),
        (", y: 300", "", 5, "y"),
        ("size: [1024, 512]", "size: 1024", 2, "width"),
        ("size:", "game: x\nsize:", 2, "twice"),
        ("hp: 20}", "hp: 20", 5, "YAML"),
        ("hp: 20", "hp:20", 4, "space after the colon"),
        ("hp: 20", "hp=20", 4, "hp=20"),
        ("hp: 20", "hp", 4, "no value"),
        ("x: 400", "x: 1,000", 5, "without commas"),
        ("goal:", "fgo:\ngoal:", 6, "fgo"),
        ("hp: 8", "hpp: null", 5, "hpp"),
        ("id: 2", 'id: "1"', 5, "id 1"),
        ("hp: 8", "hp: 8, HP: 9", 5, "twice"),
        ("hp: 8", "<<: [8]", 5, "mappings"),
        ("goal:", "name: !big map\ngoal:", 6, "tag"),
        ("goal:", "name: [a]\ngoal:", 6, "single"),
        ("goal:", "name: \x1b\ngoal:", 6, "control characters"),
        ("size: [1024, 512]", "size: " + "[" * 5000, 2, "nest"),
    ],
)
def test_a_mistake_names_the_file_the_line_and_a_remedy(do, old, new, line, names):
    with pytest.raises(InputError, match=f"(?s)map.yaml:{line}: .*{names}"):
        do(MAP.replace(old, new))


def test_an_alias_bomb_is_refused(do):
    lines = ["a0: &a0 [x, x, x, x, x, x, x, x, x, x]"]
    lines += [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, 12)]
    with pytest.raises(InputError, match="aliases"):
        do("\n".join(lines))


@pytest.mark.parametrize(
    ("stage", "where"),
    [
        ("{scenario: map.yaml, comands: [move]}", "course.yaml:4"),
        ("{scenario: map.yaml, commands: [fly]}", "course.yaml:4"),
        ("{scenario: map.yaml, commands: [(move 2 5 5)]}", "course.yaml:4"),
        ("{scenario: map.yaml, test:true}", "course.yaml:4"),
        ("{scenario: none.yaml}", "course.yaml:4"),
        ("{scenario: bad.yaml}", "bad.yaml:5"),
    ],
)
def test_a_bad_stage_stops_the_curriculum_before_anything_is_stored(
    stage, where, tmp_path, address
):
    (tmp_path / "map.yaml").write_text(MAP)
    (tmp_path / "bad.yaml").write_text(MAP.replace("id: 2", "id: 1"))
    (tmp_path / "course.yaml").write_text(
        f"game: skirmish\nstages:\n- scenario: map.yaml\n- {stage}"
    )
    with pytest.raises(InputError, match=where):
        drillmaster.learn(tmp_path / "course.yaml", tmp_path / "new.kb", connect=address)
    assert not (tmp_path / "new.kb").exists()


ROOMS = Schema(
    "rooms",
    (EntityType("door"), EntityType("no")),
    (
        Attribute("label", "name", settable=True),
        Attribute("next", "entity", settable=True),
        Attribute("gold", role="stock", aliases=("money",)),
    ),
    (),
    settings=("level", "plan"),
    files=("plan",),
)


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "theirs").mkdir(exist_ok=True)
        (tmp_path / "theirs/map.yaml").write_text(content)
        return Document.read(tmp_path / "theirs/map.yaml")

    return read


@pytest.mark.parametrize("name", ["1.10", "no", "010", "1e3", '"no"', '"1.10"', '"null"', "'~'"])
def test_a_name_keeps_its_text(name, read):
    scenario = f"{{name: {name}, units: [{{id: 1, type: no, label: {name}}}]}}"
    [stage] = read_stages(read(f"stages: [{{name: {name}, scenario: {scenario}}}]"), ROOMS)
    [unit] = stage.map.scenario.units
    assert stage.name == stage.map.name == unit["label"] == name.strip("\"'")
    assert stage.map.reader.goal(f"(= (label 1) {stage.name})")[2] == stage.name


@pytest.mark.parametrize(
    ("written", "value"),
    [("010", 10), ("No", False), ('"no"', "no"), ('"1.10"', "1.10"), ("!!str 7", "7")],
)
def test_quotes_keep_a_setting_text(written, value, read):
    found = Map.checked(read(f"level: {written}"), ROOMS).scenario.settings["level"]
    assert (found, type(found)) == (value, type(value))


def test_an_id_is_the_same_wherever_it_stands(read):
    found = Map.checked(read('units: [{id: "1", type: door, next: "1"}]'), ROOMS)
    assert found.scenario.units == [{"id": 1, "type": "door", "next": 1}]


def test_a_stock_is_not_given_under_two_names(read):
    with pytest.raises(InputError, match="twice"):
        Map.checked(read("resources: {gold: 1, money: 2}"), ROOMS)


@pytest.mark.parametrize("name", ["../secret.txt", "ABSOLUTE", "secret.txt", "link", ".git/config"])
def test_a_scenario_sends_only_files_that_lie_with_it(name, read, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "theirs/.git").mkdir(parents=True)
    for file in ("secret.txt", "theirs/.git/config", "theirs/plan.txt"):
        (tmp_path / file).write_text("hunter2")
    (tmp_path / "theirs/link").symlink_to(tmp_path / "secret.txt")
    assert Map.checked(read("plan: plan.txt"), ROOMS).scenario.settings == {"plan": "hunter2"}
    name = name.replace("ABSOLUTE", str(tmp_path / "secret.txt"))
    with pytest.raises(InputError, match=r"map\.yaml:1: .*folder") as refusal:
        Map.checked(read(f"plan: {name}"), ROOMS)
    assert "hunter2" not in str(refusal.value)
    with pytest.raises(InputError, match="only a scenario file"):
        Map.checked(Document.of("an agent's example", {"plan": "secret.txt"}), ROOMS)
