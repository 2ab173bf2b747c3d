"""The zeroad curriculum on the real game, then the first command on fresh maps.

Run: python benchmarks/zeroad.py FOLDER [SOLVABLE]
The knowledge base and the maps' outcomes take minutes, so they are kept in FOLDER for the next run.
"""

import pickle
import sys
from pathlib import Path

import drillmaster
from drillmaster.agent_bridge.launch import open_game
from drillmaster.curricula.curriculum import SHIPPED, read_stages
from drillmaster.curricula.documents import Document
from drillmaster.curricula.exam import Exam, Question
from drillmaster.curricula.generator import Generator
from drillmaster.priors.rts.planning.selectors import thesis_score


def questions(solvable):
    with open_game("zeroad") as client:
        stages = read_stages(Document.read(SHIPPED / "zeroad.yaml"), client.schema)
        generator = Generator.like(stages, client.schema)
        for found in generator.checked_maps("benchmark"):
            yield (question := Question.of(client, found, generator.commands, 0))
            if not (solvable := solvable - any(question.outcomes.values())):
                return


kb, played = Path(sys.argv[1], "zeroad.kb"), Path(sys.argv[1], "zeroad.pickle")
if not kb.exists():
    lesson = drillmaster.learn("zeroad", kb)
    print(lesson.executions, "executions")
    for stage in lesson.stages:
        print(stage.name, [(each.command, each.achieved) for each in stage.attempts], flush=True)
if not played.exists():
    played.write_bytes(pickle.dumps(list(questions(int(sys.argv[2]) if sys.argv[2:] else 150))))
exam, known = Exam(pickle.loads(played.read_bytes())), drillmaster.load(kb)
print(f"{len(exam.questions)} maps, {len(exam.solvable)} solvable, {exam.differ.sum()} differ")
for name, marks in {
    "Drillmaster": exam.marks(known),
    "thesis selector": exam.marks(known, thesis_score),
    "best fixed command": exam.best_fixed_marks(),
}.items():
    print(f"{name:<20} fails {(~marks).sum()}")
print(f"calibration error {exam.calibration_error(known):.3f}")
