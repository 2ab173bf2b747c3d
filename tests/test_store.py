import pickle
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from conftest import serving
from toys import Boxes

import drillmaster
from drillmaster import InputError
from drillmaster.curricula.curriculum import SHIPPED
from drillmaster.kb.store import Store
from drillmaster.learner.stamp import stamp

TRIAL = SHIPPED / "thesis" / "trial-2.yaml"


@pytest.fixture
def kb(thesis_kb, tmp_path):
    return shutil.copy(thesis_kb, tmp_path / "copy.kb")


def alter(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def test_events_are_rebuilt_from_the_traces_alone(kb, thesis_kb):
    alter(kb, "DELETE FROM events; DELETE FROM observations")
    assert drillmaster.load(kb) == drillmaster.load(thesis_kb)


def test_learning_adds_and_playing_writes_only_when_asked(kb, address):
    def executions():
        return sum(drillmaster.load(kb).executions.values())

    before, content = executions(), kb.read_bytes()
    drillmaster.play(TRIAL, kb, connect=address)
    assert kb.read_bytes() == content
    drillmaster.play(TRIAL, kb, learn=True, connect=address)
    lesson = drillmaster.learn("thesis-out-of-order", kb, connect=address)
    assert executions() == before + 1 + lesson.executions


@pytest.mark.parametrize("spoil", ["text", "byte", "database", "newer", "cut"])
def test_a_file_that_cannot_be_used_is_refused_untouched(kb, spoil, address):
    if spoil == "text":
        kb.write_text("my notes\n" * 100)
    elif spoil == "byte":
        kb.write_text("1")
    elif spoil == "cut":
        kb.write_bytes(kb.read_bytes()[:9000])
    else:
        alter(
            kb, "PRAGMA application_id = 0" if spoil == "database" else "PRAGMA user_version = 99"
        )
    content = kb.read_bytes()
    with pytest.raises(InputError, match=kb.name):
        drillmaster.learn("thesis", kb, connect=address)
    assert kb.read_bytes() == content


def test_another_games_file_is_refused_untouched(kb, tmp_path):
    (tmp_path / "box.yaml").write_text("game: boxes\nunits: [{id: 1, type: box}]\ngoal: (open 1)")
    content = kb.read_bytes()
    with serving(Boxes) as address, pytest.raises(InputError, match="skirmish"):
        drillmaster.play(tmp_path / "box.yaml", kb, learn=True, connect=address)
    assert kb.read_bytes() == content


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parent / "data").glob("format-*.kb")), ids=lambda p: p.stem
)
def test_a_file_of_each_released_format_opens_whole(path, tmp_path):
    """These files are never made anew: each stands for those that users have."""
    kb, content = shutil.copy(path, tmp_path / "old.kb"), path.read_bytes()
    alter(kb, "DELETE FROM events; DELETE FROM observations")
    with closing(sqlite3.connect(kb)) as db:
        [(executions,)] = db.execute("SELECT count(*) FROM executions")
    for knowledge in map(drillmaster.load, (path, kb)):
        assert sum(knowledge.executions.values()) == (executions or 25)
        assert any(event.success and event.effects for event in knowledge.events)
    assert path.read_bytes() == content


def test_a_file_of_the_first_format_can_be_played_with_and_added_to(tmp_path, address):
    kb = shutil.copy(Path(__file__).parent / "data" / "format-1-skirmish.kb", tmp_path / "old.kb")
    before = sum(drillmaster.load(kb).executions.values())
    assert drillmaster.play(TRIAL, kb, connect=address)[0].achieved
    lesson = drillmaster.learn("thesis", kb, connect=address)
    assert sum(drillmaster.load(kb).executions.values()) == before + lesson.executions


def test_stored_events_are_current_for_a_schema_that_came_from_another_process(thesis_kb):
    with Store(thesis_kb) as store:
        assert store.knowledge(stamp(pickle.loads(pickle.dumps(store.schema)))).events


def test_outdated_events_are_derived_once_and_the_file_is_left_alone(kb, own_cache, monkeypatch):
    monkeypatch.setattr("drillmaster.learner.stamp.LEARNER_VERSION", 10**6)
    before, first = kb.read_bytes(), drillmaster.load(kb)
    with monkeypatch.context() as patch:
        patch.delattr("drillmaster.api.knowledge.derived")
        assert drillmaster.load(kb) == first and kb.read_bytes() == before
    drillmaster.forget(kb, "Trial 2")
    monkeypatch.setattr("drillmaster.learner.stamp.LEARNER_VERSION", 10**6 + 1)
    assert drillmaster.load(kb).executions != first.executions
