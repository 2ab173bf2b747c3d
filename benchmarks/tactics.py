"""On fresh maps that a tactic wins and the basic commands lose, what the planner picks.

Run: python benchmarks/tactics.py [SEED]
"""

import sys
import tempfile
from collections import Counter
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random

import campaigns
from planning import checked

import drillmaster
from drillmaster.api.jobs import workers
from drillmaster.api.opening import Agent
from drillmaster.curricula.curriculum import SHIPPED, read_stages
from drillmaster.curricula.documents import Document
from drillmaster.curricula.exam import Exam, Question
from drillmaster.curricula.executor import Executor
from drillmaster.curricula.experience import Experience
from drillmaster.curricula.generator import Generator
from drillmaster.curricula.match import Match
from drillmaster.curricula.rts_player import RtsPlayer
from drillmaster.priors.rts.planning.planner import Planner
from drillmaster.priors.rts.tactics import NAMES

DUELS, BATTLES = 2000, 150
BASIC = ["move", "attack_move", "attack"]


def duel(knowledge, client, data):
    """One unit of ours. The outcome of every command, the tactics among them."""
    found = checked(data, client)
    question = Question.of(client, found, BASIC, 0)
    for command in [(name, 1, 2) for name in NAMES]:
        match = Match(client, found.load(client, 0), found.goal, knowledge)
        match.perform(command, 3000)
        question.outcomes[command] = match.achieved
    return question


def battle_map(dice):
    """Two even sides of one type. The enemy comes at us."""
    kind, size = dice.choice(campaigns.LIGHT + campaigns.HEAVY), dice.randint(6, 20)
    sides = [campaigns.squad(dice, [kind], size, x, 500) for x in (200, 1100)]
    return campaigns.scenario([1500, 1000], *sides, "(won)", opponent="closest")


def battle(before, after, client, data):
    """Whether it is won without the tactics and with them, and by what command."""
    found, results = checked(data, client), []
    for knowledge in (before, after):
        match = Match(client, found.load(client, 0), found.goal)
        Executor(RtsPlayer(match, Experience(knowledge))).run()
        results.append(match.achieved and bool(match.state.ready("self")))
    return *results, any(command[0] in NAMES for command in match.commands)


def learned():
    with tempfile.TemporaryDirectory() as folder:
        kb = Path(folder, "a.kb")
        return [drillmaster.learn(name, kb).knowledge for name in ("combat", "tactics")]


def report(questions, before, after):
    basic = Exam(q for q in questions if any(q.outcomes[c] for c in q.outcomes if c[0] in BASIC))
    print(
        f"of {len(basic.solvable)} maps that a basic command wins, before and after `tactics`:",
        *(basic.marks(k).sum() for k in (before, after)),
    )
    picks = Counter()
    for q in (q for q in Exam(questions).solvable if q not in basic.solvable):
        [step] = Planner(after).plan(q.state, q.goal, 1).steps
        picks[step.command[0], q.outcomes.get(step.command)] += 1
    print(f"on {picks.total()} only a tactic wins; picks, and whether they won:", dict(picks))


if __name__ == "__main__":
    seed, (before, after) = sys.argv[1] if sys.argv[1:] else "held out", learned()
    with workers(agent := Agent("skirmish"), None) as spread:
        schema = after.schema
        generator = Generator.like(
            read_stages(Document.read(SHIPPED / "combat.yaml"), schema), schema
        )
        maps = islice((m for m in generator.maps(seed) if m["name"] != "reach"), DUELS)
        report(list(spread(partial(duel, after), maps)), before, after)
        dice = Random(seed)
        battles = [battle_map(dice) for _ in range(BATTLES)]
        results = Counter(spread(partial(battle, before, after), battles))
        print("battles, by (won before, won after, a tactic was picked):", dict(results))
