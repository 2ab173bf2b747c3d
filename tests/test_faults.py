"""Runs that are cut short or run side by side, and disks that do not take what is written."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest
from conftest import cli

import drillmaster
from drillmaster import InputError
from drillmaster.curricula.curriculum import SHIPPED, STARTERS
from drillmaster.files.paths import write_whole

COURSE = STARTERS / "curriculum.yaml"
posix = pytest.mark.skipif(os.name != "posix", reason="sets users and limits")


def stop_at(calls):
    """A progress bar whose user presses Ctrl-C."""
    done = count(1)

    def progress(*_):
        if next(done) == calls:
            raise KeyboardInterrupt

    return progress


def started(*words, **options):
    call = [sys.executable, "-m", "drillmaster", *map(str, words)]
    return subprocess.Popen(call, stdout=subprocess.DEVNULL, **options)


@pytest.mark.parametrize(("course", "stops"), [(COURSE, (2, 30, 75)), ("thesis", (14,))])
def test_learning_goes_on_where_it_stopped(course, stops, tmp_path, address):
    kb = tmp_path / "a.kb"
    for calls in stops:
        with pytest.raises(KeyboardInterrupt):
            drillmaster.learn(course, kb, connect=address, progress=stop_at(calls))
    stored = sum(drillmaster.load(kb).executions.values())
    resumed, whole = (drillmaster.learn(course, path, connect=address) for path in (kb, None))
    assert (resumed.knowledge, resumed.stages) == (whole.knowledge, whole.stages)
    assert 0 < resumed.resumed == stored < whole.executions


def test_a_finished_run_is_not_stored_twice_unless_it_was_forgotten(thesis_kb, tmp_path, address):
    kb, before = shutil.copy(thesis_kb, tmp_path / "a.kb"), drillmaster.load(thesis_kb)
    assert drillmaster.learn("thesis", kb, connect=address).knowledge == before
    assert drillmaster.learn("thesis", kb, seed=1, connect=address).resumed == 0
    drillmaster.forget(kb, "Trial 2")
    assert drillmaster.learn("thesis", kb, connect=address).resumed == 0


def test_writers_side_by_side_lose_nothing_and_a_reader_is_served(tmp_path, address):
    kb, seen = tmp_path / "a.kb", []
    writers = [
        started("learn", COURSE, "--kb", kb, "--seed", n, "--connect", address) for n in (1, 1, 2)
    ]
    while any(writer.poll() is None for writer in writers):
        if kb.exists() and kb.stat().st_size:
            seen.append(sum(drillmaster.load(kb).executions.values()))
    assert [writer.returncode for writer in writers] == [0, 0, 0]
    lessons = [drillmaster.learn(COURSE, kb, seed=n, connect=address) for n in (1, 2)]
    assert sum(lessons[1].knowledge.executions.values()) == sum(each.resumed for each in lessons)
    assert len(set(seen)) > 1
    assert seen == sorted(seen)


def test_evaluation_goes_on_where_it_stopped(own_cache, address):
    options = {"maps": 60, "seeds": 2, "budget": 12, "connect": address}
    with pytest.raises(KeyboardInterrupt):
        drillmaster.evaluate(progress=stop_at(4), **options)
    assert len(list(own_cache.rglob("output.pkl"))) == 4
    assert drillmaster.evaluate(**options) == drillmaster.evaluate(**options)
    assert not list(own_cache.glob("*/*"))


@posix
def test_a_full_disk_loses_nothing_that_was_stored(tmp_path, address, thesis_kb):
    import resource

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000 + thesis_kb.stat().st_size,) * 2)

    kb, page = tmp_path / "a.kb", tmp_path / "a.html"
    done = cli("learn", COURSE, "--kb", kb, "--connect", address, preexec_fn=small_disk)
    assert (done.returncode, "room" in done.stderr) == (2, True)
    lesson = drillmaster.learn(COURSE, kb, connect=address)
    assert lesson.resumed > 0
    assert lesson.knowledge == drillmaster.learn(COURSE, connect=address).knowledge
    page.write_text("the old report")
    assert cli("report", "--kb", kb, "-o", page, preexec_fn=small_disk).returncode == 2
    assert (page.read_text(), len(list(tmp_path.iterdir()))) == ("the old report", 2)


@contextmanager
def as_ordinary_user():
    """Root may write anywhere."""
    user = os.geteuid()
    with suppress(PermissionError):
        os.seteuid(65534)
    try:
        yield
    finally:
        os.seteuid(user)


@posix
def test_a_read_only_folder_can_be_read_and_is_left_as_it_was(thesis_kb, address):
    with tempfile.TemporaryDirectory() as name:
        kb, course = (Path(shutil.copy(file, name)) for file in (thesis_kb, COURSE))
        known, content = drillmaster.load(kb), kb.read_bytes()
        Path(name).chmod(0o555)
        with as_ordinary_user():
            assert drillmaster.load(kb) == known
            for path in (kb, kb.with_name("new.kb")):
                with pytest.raises(InputError, match="can be written"):
                    drillmaster.learn(course, path, connect=address)
            with pytest.raises(InputError, match="cannot write"):
                write_whole(kb.with_name("a.html"), "a report")
        assert (kb.read_bytes(), len(list(kb.parent.iterdir()))) == (content, 2)


@posix
def test_an_output_file_keeps_its_link_and_its_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_whole(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )
    with pytest.raises(InputError, match="device"):
        write_whole(Path(os.devnull), "new")


@posix
@pytest.mark.parametrize("bomb", ["zip", "entities", "aliases", "nesting", "line", "domain"])
def test_a_bomb_is_refused_under_a_cap_on_memory(bomb, tmp_path):
    import resource

    path, words = tmp_path / "bomb", ["watch", tmp_path / "bomb", "--kb", tmp_path / "a.kb"]
    if bomb == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("a.xml", "<rts.Trace>" + "<a/>" * 20_000_000)
    elif bomb == "entities":
        levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
        path.write_text(f'<!DOCTYPE a [<!ENTITY e0 "ha">{levels}]><a>&e12;</a>')
    elif bomb == "line":
        path.write_text('{"a":' + " " * 2**26)
    elif bomb == "domain":
        path.write_text("(" * 2**24)
        words += ["--domain", path]
    else:
        lines = [f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]" for n in range(15)]
        path.write_text("\n".join(["a0: &a0 x", *lines]) if bomb == "aliases" else "[" * 900_000)
        words = ["check", path]
    done = cli(*words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29)))
    assert (done.returncode, done.stderr.count("error: ")) == (2, 1)
    assert "bomb" in done.stderr


def test_every_shipped_curriculum_of_the_built_in_game_passes_check(address):
    files = [path for path in SHIPPED.glob("*.yaml") if "game: skirmish" in path.read_text()]
    assert list(drillmaster.check(files, connect=address).values()) == [None] * 5
