"""The zeroad curriculum on the real game, then the first command on fresh maps.

Run: python benchmarks/zeroad.py FOLDER [--solvable N] [--exam SEED] [--seed N]
The knowledge base and the maps' outcomes take minutes, so they are kept in FOLDER for the next run.
"""

import argparse
import pickle
from itertools import islice
from pathlib import Path

import drillmaster
from drillmaster.agent_bridge.launch import open_game
from drillmaster.curricula.curriculum import SHIPPED, read_stages
from drillmaster.curricula.documents import Document
from drillmaster.curricula.exam import Exam, Question
from drillmaster.curricula.generator import Generator
from drillmaster.priors.rts.planning.selectors import thesis_score

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("folder", type=Path)
parser.add_argument("--solvable", type=int, default=150)
parser.add_argument("--exam", default="held out", help="the seed of the maps")
parser.add_argument("--seed", type=int, default=0, help="of the lessons")
options = parser.parse_args()


def exam_kept_in(path):
    questions = pickle.loads(path.read_bytes()) if path.exists() else []
    if len(Exam(questions).solvable) >= options.solvable:
        return Exam(questions)
    with open_game("zeroad") as client:
        stages = read_stages(Document.read(SHIPPED / "zeroad.yaml"), client.schema)
        generator = Generator.like(stages, client.schema)
        maps = islice(generator.checked_maps(options.exam), len(questions), None)
        while len(Exam(questions).solvable) < options.solvable:
            questions.append(Question.of(client, next(maps), generator.commands, 0))
            if len(questions) % 10 == 0:
                path.write_bytes(pickle.dumps(questions))
    path.write_bytes(pickle.dumps(questions))
    return Exam(questions)


if not (kb := options.folder / f"zeroad-{options.seed}.kb").exists():
    lesson = drillmaster.learn("zeroad", kb, seed=options.seed)
    print(lesson.executions, "executions")
    for stage in lesson.stages:
        print(stage.name, [(each.command, each.achieved) for each in stage.attempts], flush=True)
exam, known = exam_kept_in(options.folder / f"{options.exam}.pickle"), drillmaster.load(kb)
print(f"{len(exam.questions)} maps, {len(exam.solvable)} solvable, {exam.differ.sum()} differ")
for name, marks in {
    "Drillmaster": exam.marks(known),
    "thesis selector": exam.marks(known, thesis_score),
    "best fixed command": exam.best_fixed_marks(),
}.items():
    print(f"{name:<20} fails {(~marks).sum()}")
print(f"calibration error {exam.calibration_error(known):.3f}")
