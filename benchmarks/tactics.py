"""On fresh maps that a tactic wins and the basic commands lose, what the planner picks.

Run: python benchmarks/tactics.py
"""

import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path

import drillmaster
from curricula.curriculum import SHIPPED, read_stages
from curricula.documents import Document
from curricula.exam import Exam, Question
from curricula.generator import Generator
from curricula.match import Match
from drillmaster.games import opened_game
from planner.planner import Planner

MAPS = 600

with tempfile.TemporaryDirectory() as folder:
    before = drillmaster.learn("combat", Path(folder, "a.kb")).knowledge
    knowledge = drillmaster.learn("tactics", Path(folder, "a.kb")).knowledge
document, picks, questions = Document.read(SHIPPED / "combat.yaml"), Counter(), []
with opened_game(document, None, 15) as client:
    generator = Generator.like(read_stages(document, client.schema), client.schema)
    for found in islice((m for m in generator.checked_maps("tactics") if m.name != "reach"), MAPS):
        questions.append(question := Question.of(client, found, generator.commands, 0))
        tactics = [(name, 1, 2) for name in ("kite", "focus")]
        for command in tactics:
            match = Match(client, found.load(client, 0), found.goal, knowledge)
            match.perform(command, 3000)
            question.outcomes[command] = match.achieved
        if {c for c, won in question.outcomes.items() if won} in (
            {tactics[0]},
            {tactics[1]},
            set(tactics),
        ):
            command = Planner(knowledge).plan(question.state, found.goal, 1).steps[0].command
            picks[command[0], question.outcomes[command]] += 1
print("only a tactic wins; picks, and whether they won:", dict(picks))
basic = Exam(
    q for q in questions if any(won for c, won in q.outcomes.items() if c[0] in generator.commands)
)
print(
    f"of {len(basic.solvable)} maps that a basic command wins:",
    *(basic.marks(k).sum() for k in (before, knowledge)),
)
