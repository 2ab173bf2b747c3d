"""Seeded random games, which judge the learner and the planner.

rules = generate(7)              # print(rules) shows them
steps = practise(rules, 1000)    # each with a `trace` and its true `probability`
schema = schema_of(rules)
job = task(rules, 3)             # on map 3: a `goal_text`, and a `plan` that reaches it

with connected(RandomGame(rules)) as client:
    state = client.load(Scenario(settings={"map": job.map}))
"""

from .goals import task
from .grammar import generate
from .maps import random_map
from .practice import practise
from .serving import RandomGame, connected, schema_of

__all__ = [
    "RandomGame",
    "connected",
    "generate",
    "practise",
    "random_map",
    "schema_of",
    "task",
]
