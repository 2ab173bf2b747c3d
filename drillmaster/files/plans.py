"""Writes a plan file, and reads another planner's plan: its plan file, or all that it printed.

The forms are those of Metric-FF, Fast Downward, ENHSP, pyperplan, LPG and unified-planning. Between
a planner's heading and its statistics every line must be a step, so that none is dropped unseen.
"""

import re
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import text as written
from drillmaster.kb.syntax import read_text
from drillmaster.planner.plan import Plan

_HEADING = re.compile(
    r"ff: found legal plan as follows|ff: goal can be simplified to TRUE.*"
    r"|(\[t=.*\] )?Solution found!"  # Fast Downward
    r"|Found Plan:"  # ENHSP
    r"|Plan computed:"  # LPG
    r"|(plan: )?(Sequential|TimeTriggered)Plan:",  # unified-planning
    re.IGNORECASE,
)
_STATISTICS = re.compile(
    r"(plan cost|total cost|time spent|plan.length|solution number) ?:|metric_value =|\[t=",
    re.IGNORECASE,
)
# REACH-GOAL is the step that Metric-FF adds for a goal with `or`.
_ASIDE = re.compile(
    r"(\[t=.*\] )?Actual search time:.*|Time: \(ACTION\).*|(step +)?\d+: REACH-GOAL|"
)
_COMMENT = re.compile(r"(?<![\d.]);.*|;(?! C:).*")  # LPG writes [D:1.00; C:1.00]
_STEP = re.compile(
    r"(?:(?:step )?(?P<time>\d+(?:\.\d*)?) ?: ?)?"
    r"(?:\((?P<lisp>[^()]+)\)"
    r"|(?P<call>[\w-]+\([^()]*\))"
    r"|(?P<bare>[\w-]+(?: [\w-]+)*)(?: \(\d+\))?)"  # Fast Downward prints the cost
    r" ?(?P<duration>\[[\d.DC:; ]*\]\)?)?",
    re.IGNORECASE,
)

Line = tuple[int, str]


@dataclass(frozen=True)
class PlanStep:
    line: int
    words: list[str]  # the action, then its arguments
    start: float | None  # in a temporal plan


def plan_file(plan: Plan) -> str:
    lines = [f"{written(command)}\n" for step in plan.steps for command in step.commands]
    return f"{''.join(lines)}; cost = {len(lines)} (unit cost)\n"


def read_steps(path: Path) -> list[PlanStep]:
    texts = (" ".join(_COMMENT.sub("", line).split()) for line in read_text(path).split("\n"))
    lines = [(number, text) for number, text in enumerate(texts, 1) if not _ASIDE.fullmatch(text)]
    steps = [_step(path, *line) for line in _last_plan(lines)]
    if all(step.start is not None for step in steps):
        steps.sort(key=lambda step: step.start or 0)  # LPG does not list them in order
    return steps


def _last_plan(lines: list[Line]) -> list[Line]:
    """A planner that goes on searching prints its best plan last."""
    plans: list[list[Line]] = [[]]
    for line in lines:
        if _HEADING.fullmatch(line[1]):
            plans.append([])
        else:
            plans[-1].append(line)
    for plan in reversed(plans[1:] or plans):
        if steps := list(takewhile(lambda line: not _STATISTICS.match(line[1]), plan)):
            return steps
    return []


def _step(path: Path, number: int, text: str) -> PlanStep:
    found = _STEP.fullmatch(text)
    words = (
        re.findall(r"[^ ,()]+", found["lisp"] or found["call"] or found["bare"]) if found else []
    )
    if not (found and words):
        raise InputError(
            f"{path}:{number}: expected one step, such as (attack u1 u2), found {text[:60]!r}; "
            "give the plan file, or the whole output of a planner that found a plan"
        )
    is_timed = found["time"] and found["duration"]
    return PlanStep(number, words, float(found["time"]) if is_timed else None)
