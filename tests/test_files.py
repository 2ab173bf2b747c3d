"""Scenario and curriculum files as people save them, and as they get them wrong."""

import pytest

import drillmaster
from drillmaster import InputError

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
