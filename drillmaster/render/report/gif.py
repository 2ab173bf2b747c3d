"""A played map as an animated GIF."""

import io
import textwrap
from collections.abc import Iterator
from functools import cache

from PIL import Image, ImageDraw, ImageFont

from drillmaster.files.kinds import GIF_COMMENT
from drillmaster.kb.errors import InputError
from drillmaster.kb.schema import Schema
from drillmaster.render.report.looks import Cast, Look, sprite
from drillmaster.render.report.reel import BARS, FOG, GROUND, VEIL, WINDOW, Mark, Reel, Shot, reel
from drillmaster.results import Outcome

SIDE, FOOT = 528, 76  # pixels of the map's longer side, and of the text below it
SMALLEST = 18  # pixels of a unit
MAX_PICTURES = 300
SECONDS, QUICKEST, SLOWEST, LAST = 12, 80, 300, 2000  # of the whole; milliseconds of a picture


def animation(outcome: Outcome, schema: Schema) -> bytes:
    assert outcome.film
    cast = Cast(schema)
    played = reel(outcome.film, cast, (), len(outcome.film.changes) + 1)
    if not played.view:
        raise InputError(f"{outcome.map} has no size, so a GIF cannot show it; use --report")
    first, *rest = _pictures(played, list(cast.looks))
    each = min(SLOWEST, max(QUICKEST, 1000 * SECONDS // (len(rest) + 1)))
    times = [*[each] * len(rest), LAST]
    file = io.BytesIO()
    first.save(
        file, "GIF", save_all=True, append_images=rest, duration=times, loop=0, comment=GIF_COMMENT
    )
    return file.getvalue()


def _pictures(played: Reel, looks: list[Look]) -> Iterator[Image.Image]:
    step, shots, now = 1 + played.frames // MAX_PICTURES, played.shots[::-1], Shot(0)
    for frame in (*range(0, played.frames, step), played.frames):
        while shots and shots[-1].frame <= frame:
            shot = shots.pop()
            now = Shot(
                frame, now.marks | shot.marks, now.cells + shot.cells, now.values | shot.values
            )
        picture = Painter(played, looks, now).picture()
        yield _captioned(picture, f"frame {frame}", now).quantize(64, Image.Quantize.FASTOCTREE)


class Painter:
    def __init__(self, played: Reel, looks: list[Look], now: Shot) -> None:
        self.played, self.looks, self.now = played, looks, now
        self.left, self.top, width, height = played.view
        if (centre := now.marks.get(played.follows or "")) and max(width, height) > WINDOW[0] * 2:
            self.left = max(
                self.left, min(centre.x - WINDOW[0] // 2, self.left + width - WINDOW[0])
            )
            self.top = max(self.top, min(centre.y - WINDOW[1] // 2, self.top + height - WINDOW[1]))
            width, height = WINDOW
        self.scale = SIDE / max(width, height)
        self.scale = int(self.scale) if played.grid and self.scale > 1 else self.scale
        size = max(1, round(width * self.scale)), max(1, round(height * self.scale))
        self.image = Image.new("RGB", size, FOG if now.cells else GROUND)
        self.pen = ImageDraw.Draw(self.image, "RGBA")

    def picture(self) -> Image.Image:
        marks = [mark for mark in self.now.marks.values() if mark]
        for x, y, look in self.now.cells:
            self._paste(self.looks[look], x, y, self.scale)
        if self.played.grid:
            self._rule()
        if self.played.fog:
            self._veil(marks)
        for mark in sorted(marks, key=lambda mark: -self.looks[mark.look].size):
            self._mark(mark)
        return self.image

    def _place(self, x: float, y: float) -> tuple[float, float]:
        middle = 0.5 if self.played.grid else 0
        return (x + middle - self.left) * self.scale, (y + middle - self.top) * self.scale

    def _paste(self, look: Look, x: float, y: float, side: float, faint: int = 0) -> None:
        x, y = self._place(x, y)
        picture = _scaled(look, max(1, round(side)), bool(faint))
        self.image.paste(picture, (round(x - side / 2), round(y - side / 2)), picture)

    def _veil(self, marks: list[Mark]) -> None:
        mask = Image.new("L", self.image.size, round(255 * VEIL) if self.now.cells else 255)
        for mark in marks:
            if sight := self.looks[mark.look].sight * self.scale:
                x, y = self._place(mark.x, mark.y)
                ImageDraw.Draw(mask).ellipse((x - sight, y - sight, x + sight, y + sight), 0)
        self.image.paste(FOG, mask=mask)

    def _rule(self) -> None:
        for at in range(0, SIDE, max(1, int(self.scale))):
            self.pen.line((at, 0, at, SIDE), "#00000018")
            self.pen.line((0, at, SIDE, at), "#00000018")

    def _mark(self, mark: Mark) -> None:
        look, (x, y) = self.looks[mark.look], self._place(mark.x, mark.y)
        side = max(0 if self.played.grid else SMALLEST, look.size * self.scale)
        self._paste(look, mark.x, mark.y, side, mark.faint)
        for at, percent in enumerate(mark.bars):
            if 0 <= percent < 100:
                left, top = x - side / 2, y - side / 2 - 4 * at
                self.pen.rectangle((left, top - 3, left + side, top), "#c9ced6")
                self.pen.rectangle((left, top - 3, left + side * percent / 100, top), BARS[at % 2])
        if mark.stock:
            corner, held = (x + side / 2 - 2, y + side / 2 - 2), f"{mark.stock:g}"
            self.pen.text(corner, held, "black", _font(), "rs", stroke_width=2, stroke_fill="white")


def _captioned(picture: Image.Image, caption: str, now: Shot) -> Image.Image:
    """The flags come last, since they are the first to be cut."""
    whole = Image.new("RGB", (SIDE, picture.height + FOOT), "white")
    whole.paste(picture, ((SIDE - picture.width) // 2, 0))
    values = sorted(((v == n, v) for n, v in now.values.items() if v), key=lambda pair: pair[0])
    line = ", ".join([caption, *(value for _, value in values)])
    lines = textwrap.fill(line, 78, max_lines=4, placeholder=" ...")
    ImageDraw.Draw(whole).text((6, picture.height + 4), lines, "black", _font())
    return whole


@cache
def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(13)


@cache
def _scaled(look: Look, side: int, faint: bool) -> Image.Image:
    picture = sprite(look).resize((side, side), Image.Resampling.LANCZOS)
    if faint:
        picture.putalpha(picture.getchannel("A").point(lambda alpha: alpha // 2))
    return picture
