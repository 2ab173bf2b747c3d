"""Lets results print themselves, turn into plain dicts, and show in a notebook.

Some of their classes live below this package and cannot import it, so the methods are added here.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import cache
from typing import Any, NamedTuple

from drillmaster.kb.events import WORLD, Knowledge
from drillmaster.planner.plan import Plan, Prediction
from drillmaster.results import Evaluation, Exploration, Lesson, Outcome, Viewing

RESULTS = (Knowledge, Plan, Lesson, Exploration, Viewing, Outcome, Prediction, Evaluation)


class Renderer(NamedTuple):
    lines: Callable[[Any], Iterable[str]]
    data: Callable[[Any], Any]


@cache
def _renderers() -> dict[type, Renderer]:
    from drillmaster.render import as_json, as_text, charts

    return {
        Knowledge: Renderer(
            lambda known: as_text.knowledge_lines(known, _names(known)),
            lambda known: as_json.knowledge_json(known, _names(known)),
        ),
        Plan: Renderer(as_text.plan_lines, as_json.plan_json),
        Lesson: Renderer(as_text.lesson_lines, as_json.lesson_json),
        Exploration: Renderer(as_text.exploration_lines, as_json.exploration_json),
        Viewing: Renderer(as_text.viewing_lines, as_json.viewing_json),
        Outcome: Renderer(as_text.outcome_lines, as_json.outcome_json),
        Prediction: Renderer(as_text.prediction_lines, as_json.prediction_json),
        Evaluation: Renderer(charts.table_lines, asdict),
    }


def _names(knowledge: Knowledge) -> list[str]:
    return [*knowledge.executions, *[WORLD] * bool(knowledge.world)]


def _text(result: object) -> str:
    return "\n".join(_renderers()[type(result)].lines(result))


def _to_dict(result: object) -> Any:
    """What `--json` prints."""
    return json.loads(json.dumps(_renderers()[type(result)].data(result), default=asdict))


def _html(result: Knowledge | Plan) -> str:
    from drillmaster.render.report.page import rendered

    knowledge, plan = (result, None) if isinstance(result, Knowledge) else (None, result)
    return rendered("notebook.html", knowledge=knowledge, plan=plan)


def install() -> None:
    _add("__str__", _text, RESULTS)
    _add("to_dict", _to_dict, RESULTS)
    _add("_repr_html_", _html, (Knowledge, Plan))


def _add(name: str, method: Callable[[Any], Any], kinds: Iterable[type]) -> None:
    for kind in kinds:
        setattr(kind, name, method)
