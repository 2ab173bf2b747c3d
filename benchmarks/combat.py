"""The combat curriculum beside its baselines, on fresh maps.  Run: python benchmarks/combat.py

Needs the `benchmarks` extra. Nothing was tuned on these seeds.
"""

import sys
from itertools import islice
from random import Random

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

import drillmaster
from drillmaster.agent_bridge.launch import open_game
from drillmaster.api.scoring import rate
from drillmaster.curricula.curriculum import SHIPPED, read_stages
from drillmaster.curricula.documents import Document
from drillmaster.curricula.exam import Exam, Question
from drillmaster.curricula.generator import GOAL_KINDS, MAX_ENEMIES, Generator
from drillmaster.priors.rts.planning.selectors import thesis_score

MAPS = 6000
SEEDS = range(100, 100 + int(sys.argv[1]) if sys.argv[1:] else 110)


def raw_attributes(question, command):
    """The command, the goal's kind and point, and every number of every unit, the target second."""
    state, schema = question.state, question.state.schema
    names = [a.name for a in schema.attributes if a.kind != "name" and a.role != "stock"]
    point = command[2:] if len(command) == 4 else state.position(command[2])
    row = [list(schema.command).index(command[0]), GOAL_KINDS.index(question.kind), *point]
    return row + [
        state.get(unit, name) or 0 for unit in range(1, 2 + MAX_ENEMIES) for name in names
    ]


def boosting_marks(exam, client, generator, executions, seed):
    dice, rows, labels = Random(seed), [], []
    for found in islice(generator.checked_maps(f"boosting {seed}"), executions):
        question = Question.of(client, found, generator.commands, seed)
        command = dice.choice(list(question.outcomes))
        rows.append(raw_attributes(question, command))
        labels.append(question.outcomes[command])
    model = HistGradientBoostingClassifier(random_state=seed).fit(rows, labels)
    options = [raw_attributes(q, command) for q in exam.solvable for command in q.outcomes]
    chances = iter(model.predict_proba(options)[:, 1])
    return [
        max((next(chances), achieved) for achieved in q.outcomes.values())[1] for q in exam.solvable
    ]


with open_game("skirmish") as client:
    generator = Generator.like(
        read_stages(Document.read(SHIPPED / "combat.yaml"), client.schema), client.schema
    )
    exam = Exam(
        Question.of(client, m, generator.commands, 0)
        for m in islice(generator.checked_maps("benchmark"), MAPS)
    )
    print(f"{MAPS} maps, {len(exam.solvable)} solvable, commands differ on {exam.differ.sum()}")
    marks = {"Drillmaster": [], "thesis selector": [], "gradient boosting": []}
    for seed in SEEDS:
        lesson = drillmaster.learn("combat", seed=seed)
        known = lesson.knowledge
        marks["Drillmaster"].append(exam.marks(known))
        marks["thesis selector"].append(exam.marks(known, thesis_score))
        marks["gradient boosting"].append(
            boosting_marks(exam, client, generator, lesson.executions, seed)
        )
        print(
            f"seed {seed}: {lesson.executions} executions,",
            f"failures {[len(m[-1]) - int(sum(m[-1])) for m in marks.values()]},",
            f"calibration error {exam.calibration_error(known):.3f},",
            f"at most {max(map(len, known.by_command.values()))} events a command",
            f"and {max(len(event.preconditions) for event in known.events)} preconditions an event",
            flush=True,
        )
for name, rows in (marks | {"best fixed command": [exam.best_fixed_marks()]}).items():
    table = np.array(rows, float)
    rates = (rate(table), rate(table[:, exam.differ]))
    print(f"{name:<20}", *(f"{r.mean:.1%} [{r.low:.1%}, {r.high:.1%}]" for r in rates))
