"""Lets a knowledge base and a plan display themselves in a notebook.

Their classes live below this package and cannot import its templates, so the method is added here.
"""

from drillmaster.kb.events import Knowledge
from drillmaster.planner.plan import Plan


def _knowledge_html(knowledge: Knowledge) -> str:
    from drillmaster.report.page import rendered

    return rendered("notebook.html", knowledge=knowledge, plan=None)


def _plan_html(plan: Plan) -> str:
    from drillmaster.report.page import rendered

    return rendered("notebook.html", knowledge=None, plan=plan)


def install() -> None:
    for kind, method in ((Knowledge, _knowledge_html), (Plan, _plan_html)):
        setattr(kind, "_repr_html_", method)  # noqa: B010
