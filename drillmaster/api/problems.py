"""Plans for a PDDL problem, which needs no game."""

from pathlib import Path

from drillmaster.api.knowledge import knowledge_for
from drillmaster.files.paths import File
from drillmaster.kb.errors import InputError, prefixed
from drillmaster.kb.events import Knowledge
from drillmaster.kb.language import Reader
from drillmaster.kb.pddl.reading import Problem, read_problem
from drillmaster.planner.plan import Plan
from drillmaster.planner.planner import WORK, Planner
from drillmaster.priors.genres import is_rts

PATIENCE = 5  # times the work of a search in play, where the game is waiting


def opened_problem(path: Path, knowledge: Knowledge) -> tuple[Problem, Reader]:
    """With a reader of goals and commands that name its objects."""
    if is_rts(knowledge.schema):
        raise InputError(
            f"{path}: {knowledge.schema.game} is planned on its maps; give a scenario file"
        )
    problem = read_problem(path, knowledge.schema)
    objects = {name: own["type"] for name, own in problem.state.entities.items()}
    return problem, Reader(knowledge.schema, objects)


def plan_problem(path: Path, kb: File | Knowledge, goal: str | None, max_steps: int) -> Plan:
    knowledge = knowledge_for(kb)
    problem, reader = opened_problem(path, knowledge)
    with prefixed(f"the goal given for {path}, "):
        wanted = problem.goal if goal is None else reader.goal(goal)
    # A plan that leaves out a presumption may be invalid, and no game would show it.
    return Planner(knowledge, True, PATIENCE * WORK).plan(problem.state, wanted, max_steps)
