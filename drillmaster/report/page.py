"""Fills in the templates. Users' text is escaped by Jinja, or set as text by the script."""

from functools import cache
from importlib.resources import files
from typing import Any

import jinja2

from drillmaster import words
from drillmaster.escaping import visible_lines
from drillmaster.indenting import laid_out
from drillmaster.kb.relations import text
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Trace
from drillmaster.report.drawing import BOX, PLOT_WIDTH

COLUMNS = 64  # of a relation on a card
MAX_CHANGES = 1500  # in one replay; beyond that, some frames are merged


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("drillmaster.report", "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    assets = files("drillmaster.report") / "templates"
    environment.globals |= {
        name: (assets / f"report.{name}").read_text(encoding="utf-8") for name in ("css", "js")
    }
    environment.globals |= {"words": words, "BOX": BOX, "PLOT_WIDTH": PLOT_WIDTH}
    environment.filters["relation"] = text
    environment.filters["laid_out"] = lambda expr: "\n".join(laid_out(expr, COLUMNS))
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def rendered(template: str, **values: Any) -> str:
    return visible_lines(_templates().get_template(template).render(**values))


def scene(schema: Schema) -> dict[str, Any]:
    """What the script needs to draw any of the game's states."""
    shown = [schema.role.get(role, "") for role in ("radius", "life")]
    shown += [schema.attribute[name].limit or "" for name in shown[1:] if name]
    types = {
        kind: {k: v for k, v in values.items() if k in shown}
        for kind, values in schema.type_values.items()
    }
    return {
        "role": schema.role,
        "limit": shown[-1],
        "types": types,
        "player": schema.player,
        "rivals": schema.rivals,
    }


def replay(
    trace: Trace, schema: Schema, orders: list[Any] | None = None, limit: int = MAX_CHANGES
) -> dict[str, Any]:
    """`orders` holds each command with its first and last frame; by default, the trace's own."""
    step = 1 + len(trace.changes) // limit
    merged = {(-((trace.frame - f) // step) * step, e, a): v for f, e, a, v in trace.changes}
    listed = orders if orders is not None else [(trace.command, 0, trace.frames)]
    return {
        "size": trace.size,
        "entities": trace.entities,
        "changes": [
            [min(frame, trace.frames), *key, value] for (frame, *key), value in merged.items()
        ],
        "frames": trace.frames,
        "orders": [
            {"text": text(command), "from": start, "to": end}
            | {
                p.kind: value
                for p, value in zip(schema.command[command[0]].parameters, command[1:], strict=True)
            }
            for command, start, end in listed
        ],
    }
