"""Kills `learn` and `watch` at random moments, and plays many games in a row.

Run: python benchmarks/soak.py kills|games [NUMBER]
"""

import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from random import Random

import psutil
from inputs import write_walks

import drillmaster
from drillmaster.curricula.curriculum import STARTERS

CALL = [sys.executable, "-m", "drillmaster"]


def stored(kb):
    """The event bank's rows, after SQLite has checked the file."""
    if not kb.exists():
        return []
    with closing(sqlite3.connect(kb)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        if not db.execute("SELECT 1 FROM sqlite_master").fetchall():
            return []
        query = "SELECT trace FROM executions UNION ALL SELECT body FROM recordings"
        return db.execute(query).fetchall()


def committed(kb):
    """As another program sees it while the writer is alive."""
    try:
        return len(stored(kb))
    except sqlite3.OperationalError:
        return 0


def kills(folder, words, number, dice):
    """Each run is killed again and again until it ends."""
    whole, began = folder / "whole.kb", time.perf_counter()
    subprocess.run([*CALL, *words, "--kb", whole], check=True, capture_output=True)
    seconds, rows, known = time.perf_counter() - began, stored(whole), drillmaster.load(whole)
    counts, kb = Counter(), folder / "broken.kb"
    while counts["kills"] < number or kb.exists():
        with subprocess.Popen([*CALL, *words, "--kb", kb], stdout=subprocess.DEVNULL) as child:
            try:
                child.wait(dice.uniform(0, seconds) if counts["kills"] < number else None)
            except subprocess.TimeoutExpired:
                finished = committed(kb)
                child.kill()
        left = stored(kb)
        assert left == rows[: len(left)]
        if child.returncode:
            assert child.returncode == -9 and len(left) >= finished
            counts.update({"kills": 1, "with the bank part full": 0 < len(left) < len(rows)})
        else:
            assert (left, drillmaster.load(kb)) == (rows, known)
            counts["runs that ended as the unbroken one"] += 1
            kb.unlink()
    whole.unlink()
    return dict(counts)


def games(folder, number):
    """Once with a game's process for each 10 maps, and once with one for them all."""
    me, knowledge = psutil.Process(), drillmaster.learn("combat").knowledge
    maps = drillmaster.write_maps(folder, count=number, seed=7)

    def megabytes(processes):
        return round(sum(process.memory_info().rss for process in processes) / 1e6)

    sizes = []
    for at in range(0, number, 10):
        drillmaster.play(maps[at : at + 10], knowledge)
        sizes.append(megabytes([me]))
        assert not me.children(recursive=True)
    print(f"in calls of 10; MB along the way: {sizes[:: len(sizes) // 10]}; no process was left")
    sizes = []

    def note(_):
        sizes.append((megabytes([me]), megabytes(me.children())))

    drillmaster.play(maps, knowledge, jobs=1, keep=False, on_outcome=note)
    print(f"in one call; MB of this process and of the game: {sizes[9 :: number // 10]}")
    assert not me.children(recursive=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder, number = Path(scratch), int(sys.argv[2]) if sys.argv[2:] else None
        if sys.argv[1] == "games":
            games(folder, number or 1000)
        else:
            domain, *walks = write_walks(folder, files=20, steps=1500)
            for words in (
                ["learn", STARTERS / "curriculum.yaml"],
                ["watch", *walks, "--domain", domain],
            ):
                print(words[0], kills(folder, words, (number or 200) // 2, Random(0)), flush=True)
