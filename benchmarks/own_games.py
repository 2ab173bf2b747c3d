"""Four ordinary games: learns each from its curriculum, and counts the goals achieved on new maps.

Run: python benchmarks/own_games.py [GAME...] [--further] [--maps N] [--seed N] [--seconds N]
[--show] [--explore BUDGET]. With the last, it explores three other maps in place of the curriculum.
Otherwise, for the four, it uses only the API of release 0.2.0, so that release's Python runs it too,
for comparison. The six further games need a later one.
Every map is one that a scripted player wins at least nine times in ten. The games are in
tests/own_games.
"""

import argparse
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import drillmaster

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path.insert(0, str(TESTS))
from own_games import GAMES  # noqa: E402


class Overdue(Exception):
    pass


def overdue(*_):
    raise Overdue


def verdicts(paths, knowledge, agent, options):
    """Why each map's goal was missed, or None. A crash loses only the map on which it happened."""
    found = []

    def note(verdict):
        found.append(verdict)
        signal.setitimer(signal.ITIMER_PROF, options.seconds)

    signal.signal(signal.SIGPROF, overdue)
    signal.setitimer(signal.ITIMER_PROF, options.seconds)
    while left := paths[len(found) :]:
        try:
            drillmaster.play(
                left,
                knowledge,
                connect=agent,
                seed=options.seed + len(found),
                jobs=1,
                on_outcome=lambda outcome: note(None if outcome.achieved else outcome.verdict),
            )
        except Overdue:
            note(f"no result in {options.seconds:g} s")
        except Exception as fault:
            note(f"crashed: {fault!r}")
    signal.setitimer(signal.ITIMER_PROF, 0)
    return found


def measure(game, options, folder):
    agent = f"{game.__module__}:{game.__name__}"
    started = time.perf_counter()
    if options.explore:
        (lessons := folder / "lessons").mkdir()
        maps = game.write_maps(lessons, 3, options.seed + 1)
        lesson = drillmaster.explore(maps, budget=options.explore, connect=agent, seed=options.seed)
    else:
        lesson = drillmaster.learn(game.curriculum(), connect=agent, seed=options.seed)
    learned = time.perf_counter()
    paths = game.write_maps(folder, options.maps, options.seed)
    found = verdicts(paths, lesson.knowledge, agent, options)
    print(
        f"{game.schema.game:10} {found.count(None):3} of {len(found)} goals;",
        f"{lesson.executions} executions learned in {learned - started:.1f} s,",
        f"played in {time.perf_counter() - learned:.1f} s",
        flush=True,
    )
    if options.show:
        for verdict, count in Counter(filter(None, found)).most_common():
            print(f"    {count} times: {verdict}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*", help=", ".join(GAMES) + ", or a further game")
    parser.add_argument("--further", action="store_true", help="run the six further games")
    parser.add_argument("--maps", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=30, help="of processor time, for a map")
    parser.add_argument("--explore", type=int, metavar="BUDGET")
    parser.add_argument("--show", action="store_true", help="say why goals were missed")
    options = parser.parse_args()
    os.chdir(TESTS)  # where the game's process looks for its module
    games = GAMES
    if options.further or set(options.games) - set(GAMES):
        from own_games.further import FURTHER  # not under release 0.2.0

        games = GAMES | FURTHER if options.games else FURTHER
    for name in options.games or games:
        with tempfile.TemporaryDirectory() as folder:
            measure(games[name], options, Path(folder))


if __name__ == "__main__":
    main()
