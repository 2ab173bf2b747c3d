"""microRTS's maps and replays, without the engine."""

import zipfile
from pathlib import Path

import pytest
from test_microrts import XML

from drillmaster import InputError, Scenario, Schema
from drillmaster.agent_bridge.games.microrts.maps import layout_of
from drillmaster.agent_bridge.games.microrts.replays import is_replay, read_replay
from drillmaster.curricula.documents import Document
from drillmaster.curricula.maps import Map

DATA = Path(__file__).parent / "data"
JSON = (DATA / "replay.json").read_text()
STRAY = (DATA / "replay-unknown-unit.xml").read_text()
REPLAY = STRAY.replace('unitID="71"', 'unitID="1"')
MAP = XML.removeprefix("\ufeff")
SCHEMA = Schema("microrts", (), (), (), settings=("map",), files=("map",))


def layout(xml):
    return layout_of(Scenario(settings={"map": xml}), 0, Path())


@pytest.mark.parametrize("terrain", ["ABA2BA4", "A1B1AAB1A4", "010\n010\n000"])
def test_terrain_in_runs_or_rows(terrain):
    assert layout(MAP.replace("010010000", terrain)) == layout(MAP)


@pytest.mark.parametrize(
    ("old", "new", "names"),
    [
        ("010010000", "A8", "8 cells.*9"),
        ("010010000", "A999999999", "999999999 cells"),
        ("010010000", "0A8", "neither"),
        ("units>", "Units>", "one <units>"),
        ('ID="1"', 'ID="0"', "players 0 and 1"),
        ('player="0"', 'player="2"', "player in .*'7'"),
        ('hitpoints="4"', 'hitpoints="2.5"', "whole"),
        ('hitpoints="4"', "", "no hitpoints"),
    ],
)
def test_a_wrong_map_is_refused_with_the_cause(old, new, names):
    with pytest.raises(InputError, match=names):
        layout(MAP.replace(old, new))


@pytest.mark.parametrize("name", ["../maps/x.xml", "..\\maps\\x.xml", "maps/x.xml", "{}", "link"])
def test_a_map_is_sent_from_anywhere_and_no_other_file_is(name, tmp_path, monkeypatch):
    def sent(content):
        target.write_text(content, encoding="utf-8")
        return Map.checked(Document.read("theirs/match.yaml"), SCHEMA).scenario.settings["map"]

    monkeypatch.chdir(tmp_path)
    for folder in ("maps", "theirs"):
        Path(folder).mkdir()
    Path("theirs/link").symlink_to(target := tmp_path / "maps/x.xml")
    Path("theirs/match.yaml").write_text(f"map: {name.format(target)}")
    assert sent(XML) == MAP
    for secret in ("hunter2", "<key>hunter2</key>", f"hunter2 {MAP}"):
        with pytest.raises(InputError, match=r"match\.yaml:1: .*not a map") as refusal:
            sent(secret)
        assert "hunter2" not in str(refusal.value)


@pytest.fixture
def traces(tmp_path):
    def traces(content, zipped=False):
        (path := tmp_path / "run").write_text(content, encoding="utf-8")
        if zipped:
            with zipfile.ZipFile(path, "w") as archive:
                archive.writestr("trace", content)
        assert is_replay(path.read_bytes()[:4096])
        return [trace for _, trace in read_replay(path)]

    return traces


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    "saved", [JSON, f"\ufeff\n{JSON}", REPLAY, f'\ufeff\n<?xml version="1.0"?><!-- a -->{REPLAY}']
)
def test_every_form_of_a_replay_gives_the_same_traces(traces, saved, zipped):
    found = [(trace.command, trace.changes) for trace in traces(saved, zipped)]
    assert found[:2] == [(("attack", 1, 2), [(5 * n, 2, "hp", 10 - n)]) for n in (1, 2)]


@pytest.mark.parametrize("head", ["Plan,door\n", "PKG,x\n", '{"drillmaster":1}', MAP, ""])
def test_other_files_are_no_replays(head):
    assert not is_replay(head.encode())


@pytest.mark.parametrize(
    ("content", "names"),
    [
        (STRAY, "time 0: .*unit 71, which is not on the board"),
        (JSON.replace('"unitID": 1', '"unitID": 71'), "not on the board"),
        (JSON[:-9], "broken JSON"),
        (REPLAY[:-9], "broken XML"),
        (JSON.replace('"time": 10', '"time": 1'), "time 1: .*in order"),
        (JSON.replace('"type": 5', '"type": 9'), "entry 1 .*action.type"),
        (JSON.replace('"type": 5', '"type": 1'), "no direction"),
        (JSON.replace('"Base"', '"Castle"'), "Castle"),
        (JSON.replace('"Base", "ID": 2', '"Base", "ID": 1'), "same ID"),
        (JSON.replace('"actions"', '"orders"'), "actions"),
        (REPLAY.replace("actions>", "orders>"), "actions"),
        ('{"utt":{},"entries":[]}', "no entries"),
    ],
    ids=lambda value: value[:30],
)
def test_a_wrong_replay_is_refused_with_the_cause(traces, content, names):
    with pytest.raises(InputError, match=names):
        traces(content)
