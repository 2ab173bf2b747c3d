"""Plans for a PDDL problem, which needs no game."""

from pathlib import Path

from drillmaster.files import File
from drillmaster.kb.errors import InputError
from drillmaster.kb.events import Knowledge
from drillmaster.kb.language import Reader
from drillmaster.kb.pddl.reading import read_problem
from drillmaster.knowledge import knowledge_for
from drillmaster.planner.plan import Plan
from drillmaster.planner.planner import WORK, Planner
from drillmaster.priors.rts import is_rts

PATIENCE = 5  # times the work of a search in play, where the game is waiting


def plan_problem(path: Path, kb: File | Knowledge, goal: str | None, max_steps: int) -> Plan:
    knowledge = knowledge_for(kb)
    if is_rts(knowledge.schema):
        raise InputError(
            f"{path}: {knowledge.schema.game} is planned on its maps; give a scenario file"
        )
    problem = read_problem(path, knowledge.schema)
    objects = {name: own["type"] for name, own in problem.state.entities.items()}
    try:
        wanted = problem.goal if goal is None else Reader(knowledge.schema, objects).goal(goal)
    except InputError as fault:
        raise InputError(f"the goal given for {path}, {fault}") from None
    # A plan that leaves out a presumption may be invalid, and no game would show it.
    return Planner(knowledge, True, PATIENCE * WORK).plan(problem.state, wanted, max_steps)
