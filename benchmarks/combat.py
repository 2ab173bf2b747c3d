"""The combat curriculum beside its baselines, on fresh maps.

Run: python benchmarks/combat.py [--seeds N] [--maps N] [--changed]
Needs the `benchmarks` extra. Nothing was tuned on these seeds.
"""

import argparse
from itertools import islice
from random import Random

import numpy as np
from fights import combat_maps, skirmish
from sklearn.ensemble import HistGradientBoostingClassifier

import drillmaster
from drillmaster.api.scoring import rate
from drillmaster.curricula.exam import Exam, Question
from drillmaster.curricula.generator import GOAL_KINDS
from drillmaster.priors.rts.battlefield import hostiles_in, life_of
from drillmaster.priors.rts.planning.selectors import thesis_score
from drillmaster.priors.rts.route import Leg

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--seeds", type=int, default=10)
parser.add_argument("--maps", type=int, default=6000)
parser.add_argument("--exam", default="benchmark", help="the seed of the maps")
parser.add_argument("--changed", action="store_true", help="other rules, the same schema")
options = parser.parse_args()


def features(question, command):
    """The command, the goal, and the unit beside the target and the enemies near its path.

    Harm is a share of the unit's life, by the declared damage after armor and size.
    """
    state, get = question.state, question.state.get
    end = command[2:] if len(command) == 4 else state.position(command[2])
    path, life = Leg.between(state.position(1), end), life_of(state, 1)

    def rate(a, b):
        versus = sum(
            get(a, f"versus_{size}") * get(b, size) for size in ("small", "medium", "large")
        )
        return (get(a, "damage") - get(b, "armor")) * get(a, "hits") * versus / get(a, "cooldown")

    def against(enemy):
        touch, at = get(1, "radius") + get(enemy, "radius"), state.position(enemy)
        first, last = path.within(at, get(enemy, "seek_range") + touch) or (0, 0)
        harm, kill = rate(enemy, 1) / life, life_of(state, enemy) / rate(1, enemy)
        gap, met = path.distance(at) - touch, last > first
        chases = met and get(enemy, "speed") >= get(1, "speed")
        exposure = ((path.length if chases else last) - first) / (get(1, "speed") or 0.01)
        lead = get(1, "range") - get(enemy, "range")
        fought = met or gap < get(1, "seek_range")
        return (
            met,
            harm * met,
            harm * exposure,
            harm * kill * fought,
            kill,
            lead,
            gap - get(enemy, "range"),
        )

    table = np.array([against(enemy) for enemy in hostiles_in(state)], float)
    kinds = [list(state.schema.command).index(command[0]), GOAL_KINDS.index(question.kind)]
    own = [path.length, life, get(1, "speed"), get(1, "range"), path.length - get(1, "range")]
    return [
        *kinds,
        *own,
        *table[0],
        *table.sum(axis=0)[:4],
        table[0, 4] * table[:, 1].sum(),
        *table.min(axis=0)[5:],
    ]


def boosting_marks(exam, client, generator, executions, seed):
    dice, rows, labels = Random(seed), [], []
    for found in islice(generator.checked_maps(f"boosting {seed}"), executions):
        question = Question.of(client, found, generator.commands, seed)
        command = dice.choice(list(question.outcomes))
        rows.append(features(question, command))
        labels.append(question.outcomes[command])
    model = HistGradientBoostingClassifier(random_state=seed).fit(rows, labels)
    options = [features(q, command) for q in exam.solvable for command in q.outcomes]
    chances = iter(model.predict_proba(options)[:, 1])
    return [
        max((next(chances), achieved) for achieved in q.outcomes.values())[1] for q in exam.solvable
    ]


with skirmish(options.changed) as (address, client):
    generator = combat_maps(client.schema)
    exam = Exam(
        Question.of(client, m, generator.commands, 0)
        for m in islice(generator.checked_maps(options.exam), options.maps)
    )
    print(
        f"{options.maps} maps, {len(exam.solvable)} solvable, commands differ on {exam.differ.sum()}"
    )
    marks = {"Drillmaster": [], "thesis selector": [], "gradient boosting": []}
    for seed in range(100, 100 + options.seeds):
        lesson = drillmaster.learn("combat", seed=seed, connect=address)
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
