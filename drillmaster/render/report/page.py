"""Fills in the templates. Users' text is escaped by Jinja, or set as text by the script."""

from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from msgspec import to_builtins

from drillmaster.kb.relations import text
from drillmaster.render.english import laws, phrases, sentences
from drillmaster.render.escaping import visible_lines
from drillmaster.render.indenting import laid_out
from drillmaster.render.report import graphs
from drillmaster.render.report.looks import Cast, data_url
from drillmaster.render.report.reel import BARS, FOG, GROUND, VEIL, WINDOW, Reel
from drillmaster.render.report.strips import PLOT_WIDTH

COLUMNS = 64  # of a relation on a card


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("drillmaster.render.report", "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    assets = files("drillmaster.render.report") / "templates"
    css, *scripts = (
        (assets / name).read_text(encoding="utf-8")
        for name in ("report.css", "painter.js", "player.js", "filters.js")
    )
    environment.globals |= {"css": css, "js": "\n".join(scripts), "sentences": sentences}
    environment.globals |= {"phrases": phrases, "LINE": graphs.LINE, "PLOT_WIDTH": PLOT_WIDTH}
    environment.globals["laws"] = laws
    environment.filters["counted"] = phrases.counted
    environment.filters["relation"] = text
    environment.filters["laid_out"] = lambda expr: "\n".join(laid_out(expr, COLUMNS))
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment


def rendered(template: str, **values: Any) -> str:
    return visible_lines(_templates().get_template(template).render(**values))


def script_data(cast: Cast, reels: dict[str, Reel]) -> dict[str, Any]:
    """Call it last, when the reels have brought in every look."""
    looks = [
        {"caption": look.caption, "image": data_url(look), "size": look.size, "sight": look.sight}
        for look in cast.looks
    ]
    style = {"ground": GROUND, "fog": FOG, "veil": VEIL, "bars": BARS, "span": WINDOW}
    return {"looks": looks, "lives": cast.schema.lives, "style": style, "reels": to_builtins(reels)}
