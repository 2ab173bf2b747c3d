"""How each entity and cell of a game looks, by its schema's roles. The page and the GIF share it."""

import base64
import io
import zlib
from dataclasses import dataclass
from functools import cache
from typing import Literal

from PIL import Image, ImageColor, ImageDraw, ImageFont

from drillmaster.kb.relations import Id
from drillmaster.kb.schema import HEADINGS, Schema
from drillmaster.kb.state import State
from drillmaster.render.english.phrases import initials
from drillmaster.render.report import icons
from drillmaster.render.report.icons import Stroke, box, oval, polygon

PIXELS, FINE = 64, 8  # a sprite's side; and pixels to a unit of an icon, before it is scaled down
OURS, ALLIED, RIVAL, NEUTRAL = "#1d4ed8", "#0e8fa3", "#d03b16", "#3f8f4f"
PALETTE = ("#7c3aed", "#b45309", "#0f766e", "#be185d", "#4d7c0f", "#475569", "#a21caf", "#0369a1")
SOFTER = {"yellow": "#e3b505", "green": "#22a04b", "red": "#dc2f2f", "blue": "#2f6fdc"}
SHAPES = {
    "disc": [oval(0, 0, 16, 16, colour="white"), oval(0.8, 0.8, 15.2, 15.2)],
    "square": [box(0, 0, 16, 16, colour="white"), box(0.7, 0.7, 15.3, 15.3)],
    "dart": [
        polygon(8, 0, 15.7, 15.5, 0.3, 15.5, colour="white"),
        polygon(8, 2, 14.2, 14.6, 1.8, 14.6),
    ],
    "tile": [box(0, 0, 16, 16)],
}
TURNS = dict(zip(HEADINGS, (0, -90, 180, 90), strict=True))


@dataclass(frozen=True)
class Look:
    caption: str
    name: str  # of the type or the terrain
    shape: Literal["disc", "square", "dart", "tile"]
    colour: str
    letters: str = ""
    flags: tuple[str, ...] = ()
    facing: str = ""
    size: float = 1  # across, in the map's units
    sight: float = 0  # within which it lifts our fog


class Cast:
    """Numbers the looks as they come up."""

    def __init__(self, schema: Schema) -> None:
        self.schema, self.looks = schema, dict[Look, int]()
        self._letters = initials(kind.name for kind in schema.types)
        self._cell_letters = initials(schema.terrain)
        self._flags = [a.name for a in schema.attributes if a.kind == "flag" and not a.role]
        self._names = [a.name for a in schema.attributes if a.kind == "name" and not a.role]

    def cell(self, kind: str) -> int:
        return self._number(Look(kind, kind, "tile", _tint(kind), self._cell_letters.get(kind, "")))

    def entity(self, state: State, entity: Id) -> int:
        schema, own = self.schema, state.entities[entity]
        kind, owner = str(own.get("type", entity)), state.by_role(entity, "owner", "")
        is_player = entity == schema.player
        flags = () if is_player else tuple(flag for flag in self._flags if own.get(flag))
        names = (str(own.get(name)) for name in self._names)
        paint = next((name for name in names if name in ImageColor.colormap), "")
        facing = state.by_role(entity, "facing", "")
        is_fixed = "speed" in schema.role and not state.by_role(entity, "speed")
        side = OURS if is_player else self._side(owner)
        caption = f"{paint} {kind}".strip()
        if remarks := ", ".join(filter(None, (owner, *flags))):
            caption += f" ({remarks})"
        look = Look(
            caption,
            kind,
            "dart" if facing in HEADINGS else "square" if is_fixed else "disc",
            SOFTER.get(paint, paint) or side or _tint(kind),
            self._letters.get(kind, ""),
            flags,
            facing,
            2 * state.by_role(entity, "radius", 0.5),
            state.by_role(entity, "sight") if side in (OURS, ALLIED) else 0,
        )
        return self._number(look)

    def _side(self, owner: str) -> str:
        sides = {self.schema.player: OURS, self.schema.ally: ALLIED, "": ""}
        return (dict.fromkeys(self.schema.rivals, RIVAL) | sides).get(owner, NEUTRAL)

    def _number(self, look: Look) -> int:
        return self.looks.setdefault(look, len(self.looks))


def _tint(name: str) -> str:
    return PALETTE[zlib.crc32(name.encode(errors="replace")) % len(PALETTE)]


@cache
def sprite(look: Look) -> Image.Image:
    side, (icon, unsaid) = icons.SIDE * FINE, _icon(look)
    image = Image.new("RGBA", (side, side))
    _draw(image, icon or SHAPES[look.shape], look.colour)
    if look.shape == "dart" and not icon:
        image = image.rotate(TURNS[look.facing])
    elif look.facing in HEADINGS:
        x, y = (7 + 6.5 * step for step in HEADINGS[look.facing])
        _draw(image, [oval(x, y, x + 2, y + 2)], icons.DARK)
    if look.letters and not icon:
        font = ImageFont.load_default(side * (0.3 if look.shape == "dart" else 0.52))
        middle = (side / 2, side / 2)
        ImageDraw.Draw(image).text(middle, look.letters, "white", font, "mm", stroke_width=1)
    for at in (4 * look.flags.index(flag) for flag in unsaid):
        badge = [oval(at, 0, at + 4.5, 4.5, colour=icons.DARK), oval(at + 0.7, 0.7, at + 3.8, 3.8)]
        _draw(image, badge, "#ffd83d")
    return image.resize((PIXELS, PIXELS), Image.Resampling.BOX)


def data_url(look: Look) -> str:
    sprite(look).save(file := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def _icon(look: Look) -> tuple[list[Stroke] | None, tuple[str, ...]]:
    """The drawing, if there is one, and the flags that it does not show."""
    name, drawings = look.name.lower(), icons.TERRAINS if look.shape == "tile" else icons.THINGS
    if look.colour in (ALLIED, RIVAL) or (look.colour == OURS and look.letters):
        return None, look.flags  # the side matters more
    for flag in look.flags:
        if icon := drawings.get(f"{name} {flag}"):
            return icon, tuple(other for other in look.flags if other != flag)
    return drawings.get(name), look.flags


def _draw(image: Image.Image, strokes: list[Stroke], own: str) -> None:
    pen = ImageDraw.Draw(image)
    for shape, points, colour in strokes:
        getattr(pen, shape)([FINE * point for point in points], fill=colour or own)
