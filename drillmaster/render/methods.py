"""Lets results print themselves, turn into plain dicts, and show in a notebook.

Some of their classes live below this package and cannot import it, so the methods are added here.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from importlib import import_module
from typing import Any

from drillmaster.kb.events import WORLD, Knowledge
from drillmaster.planner.plan import Plan, Prediction
from drillmaster.results import Evaluation, Exploration, Lesson, Outcome, Viewing

# Each has `NAME_lines` in `as_text`, and `NAME_json` in `as_json`.
NAMES = {
    Knowledge: "knowledge",
    Plan: "plan",
    Lesson: "lesson",
    Exploration: "exploration",
    Viewing: "viewing",
    Outcome: "outcome",
    Prediction: "prediction",
}


def _rendered(result: Any, module: str, suffix: str) -> Any:
    render: Callable[..., Any] = getattr(
        import_module(f"drillmaster.render.{module}"), f"{NAMES[type(result)]}_{suffix}"
    )
    if isinstance(result, Knowledge):
        return render(result, [*result.executions, *[WORLD] * bool(result.world)])
    return render(result)


def _text(result: Any) -> str:
    lines: Iterable[str] = _rendered(result, "as_text", "lines")
    return "\n".join(lines)


def _to_dict(result: Any) -> Any:
    """What `--json` prints."""
    data = (
        asdict(result) if isinstance(result, Evaluation) else _rendered(result, "as_json", "json")
    )
    return json.loads(json.dumps(data))


def _html(result: Knowledge | Plan) -> str:
    from drillmaster.render.report.page import rendered

    return rendered(
        "notebook.html", **{"knowledge": None, "plan": None, NAMES[type(result)]: result}
    )


def install() -> None:
    _add("__str__", _text, NAMES)
    _add("to_dict", _to_dict, (*NAMES, Evaluation))
    _add("_repr_html_", _html, (Knowledge, Plan))


def _add(name: str, method: Callable[[Any], Any], kinds: Iterable[type]) -> None:
    for kind in kinds:
        setattr(kind, name, method)
