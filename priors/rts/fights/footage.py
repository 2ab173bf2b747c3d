"""What the frames of one trace show: readings of the units' numbers, and stills to replay against.

A trace does not say whose blow a loss of life was. A loss is read only if one striker alone fits.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from drillmaster.kb.events import Law
from drillmaster.kb.relations import Id
from drillmaster.kb.state import State, Trace
from drillmaster.priors.rts.fights import form as f
from drillmaster.priors.rts.fights.damage import POOLS, declared_blow
from drillmaster.priors.rts.fights.form import Rows
from drillmaster.priors.rts.fights.model import FightModel, bodies, cast

MAX_UNITS = 40  # on a map whose frames are read
MAX_FRAMES = 1500
STILLS, STILL_FRAMES = 16, 800
STRIDES = 12  # changes of place, over which a speed is read
STRAY = 1.5  # times its declared reach, beyond which a unit is not taken for the striker
X, Y, LIFE, SHIELD, ALIVE, LOADED, RESTING = range(7)


class Footage(Struct, array_like=True):
    readings: list[Law] = []
    frames: list[int] = []  # of the stills; none if the trace cannot be replayed
    stills: bytes = b""  # by still and unit: x, y and life

    def seen(self) -> Rows:
        return np.frombuffer(self.stills, np.float32).reshape(len(self.frames), -1, 3).astype(float)


def footage_of(trace: Trace, start: State) -> Footage:
    ids, schema = cast(start), start.schema
    if not 0 < len(ids) <= MAX_UNITS or not trace.frames:
        return Footage()
    film = _Film(trace, start, ids)
    appeared = {c[1] for c in trace.changes if c[2] == "type"}
    has_strangers = any(
        c[1] in appeared and c[2] == schema.role["owner"] and c[3] in schema.rivals
        for c in trace.changes
    )
    seen = Counter([*film.paces(), *([] if has_strangers else film.blows()), *film.stirs()])
    readings = [Law(name, about, value, n) for (name, about, value), n in seen.items()]
    readings += film.recoveries()
    if trace.shared or has_strangers or start.fog:
        return Footage(readings)
    times = np.unique(np.linspace(0, min(len(film.tracks) - 1, STILL_FRAMES), STILLS + 1).round())
    stills = film.tracks[times.astype(int)]
    stills[..., LIFE] = (stills[..., LIFE] + stills[..., SHIELD]) * stills[..., ALIVE]
    frames = (times.astype(int) + trace.frame).tolist()
    return Footage(readings, frames, stills[..., :3].astype(np.float32).tobytes())


Reading = tuple[str, tuple[str, ...], float]


class _Film:
    def __init__(self, trace: Trace, start: State, ids: list[Id]) -> None:
        self.trace, self.schema, self.ids = trace, start.schema, ids
        self.kinds = [str(start.get(entity, "type")) for entity in ids]
        kinds = tuple(dict.fromkeys(self.kinds))
        self.units = FightModel(self.schema, {}).fitted_out(bodies(start, ids, kinds), kinds)
        self.tracks = _tracks(trace, start, ids)
        self.losses = -np.diff(self.tracks[..., LIFE : SHIELD + 1], axis=0)
        self.foes = self.units[:, None, f.SIDE] + self.units[:, f.SIDE] == f.OURS + f.THEIRS

    def gaps(self, time: int, unit: int) -> Rows:
        units, places = self.units, self.tracks[time, :, :2]
        boxes = (units[:, [f.WIDTH, f.HEIGHT]] + units[unit, [f.WIDTH, f.HEIGHT]]) / 2
        apart = np.hypot(*np.maximum(0, np.abs(places - places[unit]) - boxes).T)
        return np.asarray(np.maximum(0, apart - units[:, f.RADIUS] - units[unit, f.RADIUS]))

    def paces(self) -> Iterator[Reading]:
        """Over stretches in which a unit went straight on without a stop."""
        for unit, kind in enumerate(self.kinds):
            places = self.tracks[:, unit, :2]
            times = np.flatnonzero(np.diff(places, axis=0).any(axis=1)) + 1
            strides = min(STRIDES, len(times) - 1)
            speeds = []
            for at in range(0, len(times) - strides, strides) if strides >= 3 else ():
                stretch = times[at : at + strides + 1]
                net = np.hypot(*(places[stretch[-1]] - places[stretch[0]]))
                way = np.hypot(*np.diff(places[stretch], axis=0).T).sum()
                if net > 0.95 * way and np.ptp(np.diff(stretch)) == 0:
                    speeds.append(net / np.ptp(stretch))
            if speeds:
                yield "speed", (kind,), round(float(np.median(speeds)), 4)

    def blows(self) -> Iterator[Reading]:
        tracks, latest, farthest = self.tracks, dict[int, int](), dict[str, float]()
        found = [
            (time, striker, victim)
            for time, victim in np.argwhere(self.losses.sum(axis=2) > 0).tolist()
            if (striker := self._striker(time, victim)) is not None
        ]
        victims = Counter(blow[:2] for blow in found)
        for time, striker, victim in (blow for blow in found if victims[blow[:2]] == 1):
            pair, (life, shield) = (
                (self.kinds[striker], self.kinds[victim]),
                self.losses[time, victim].tolist(),
            )
            if not tracks[time + 1, victim, ALIVE]:
                yield "at_least", pair, life - 1 if life > 1 else life
            elif life > 0 and shield <= 0.15 * (
                blow := declared_blow(self.schema, pair[0]) or life
            ):
                blows = self._blows_since(latest.get(striker), time, striker) if life == 1 else 1
                yield POOLS[0], pair, round(life / blows / (1 - max(0, shield) / blow), 2)
            elif life <= 0 and tracks[time + 1, victim, SHIELD]:
                yield POOLS[1], pair, shield
            if (
                tracks[time, victim, LIFE] == tracks[0, victim, LIFE]
                and life > 0
                and tracks[time + 1, victim, ALIVE]
            ):
                yield "first_wounds", pair, 1
            if striker in latest:
                yield "period", pair[:1], time - latest[striker]
            latest[striker] = time
            farthest[pair[0]] = max(farthest.get(pair[0], 0), self.gaps(time, victim)[striker])
        yield from (("reach", (kind,), round(float(far), 1)) for kind, far in farthest.items())

    def stirs(self) -> Iterator[Reading]:
        """The frames at which enemies that were unharmed first did something."""
        acts = np.abs(np.diff(self.tracks[..., [X, Y, LOADED, RESTING]], axis=0)).sum(axis=2) > 0
        for unit in np.flatnonzero((self.units[:, f.SIDE] == f.THEIRS) & acts.any(axis=0)).tolist():
            time = int(acts[:, unit].argmax())
            if time and self.foes[unit].any() and (self.losses[: time + 1, unit] <= 0).all():
                yield "glance", (), self.trace.frame + time
                far = float(self.gaps(time, unit)[self.foes[unit]].min())
                yield "notice", (self.kinds[unit],), round(far, 1)

    def recoveries(self) -> Iterator[Law]:
        """Gains a frame, while short of the full value. A unit that is being mended is left out."""
        for unit, kind in enumerate(self.kinds):
            if self.units[unit, f.SIDE] == f.OURS and self.ids[unit] in self.trace.command[2:]:
                continue
            for pool, name in enumerate(("healing", "recharge")):
                track, loss = self.tracks[:-1, unit], self.losses[:, unit, pool]
                short = track[:, LIFE + pool] < self.units[unit, f.FULL_LIFE + pool]
                if frames := int((short := short & (track[:, ALIVE] > 0) & (loss <= 0)).sum()):
                    yield Law(name, (kind,), abs(float(loss[short].mean())), frames)

    def _blows_since(self, earlier: int | None, time: int, striker: int) -> int:
        """Life is shown in whole points, so that one lost point may be the sum of several blows."""
        stretch, period = self.tracks[earlier:time, striker], self.units[striker, f.PERIOD]
        if earlier is None or "period" not in self.schema.role or not len(stretch):
            return 1
        is_steady = (stretch[:, [X, Y, RESTING]] == (*stretch[0, [X, Y]], 0)).all()
        return max(1, round((time - earlier) / period)) if is_steady else 1

    def _striker(self, time: int, victim: int) -> int | None:
        tracks, units = self.tracks, self.units
        able = self.foes[victim] & (tracks[time, :, ALIVE] > 0)
        if "loaded" in self.schema.role:
            able &= tracks[time, :, LOADED] > tracks[time + 1, :, LOADED]
        elif able.sum() > 1:
            able &= [declared_blow(self.schema, kind) != 0 for kind in self.kinds]
            able &= self.gaps(time, victim) <= STRAY * units[:, f.REACH] + 2 * units[:, f.RADIUS]
        return int(able.argmax()) if able.sum() == 1 else None


def _tracks(trace: Trace, start: State, ids: list[Id]) -> Rows:
    """By frame, unit and column."""
    schema, frames = start.schema, min(trace.frames, MAX_FRAMES)
    flags = [schema.role.get(role, "") for role in ("existence", "loaded", "resting")]
    names = [*schema.position, *[*schema.lives, "", ""][:2], *flags]
    column, row = ({name: at for at, name in enumerate(each)} for each in (names, ids))
    tracks = np.full((frames + 1, len(ids), len(names)), np.nan)
    tracks[0] = [[start.get(entity, name) or 0 for name in names] for entity in ids]
    tracks[0, :, ALIVE] = 1
    changes = [
        (frame - trace.frame, row[entity], column[name], value)
        for frame, entity, name, value in trace.changes
        if name in column and entity in row and frame - trace.frame <= frames
    ]
    *places, values = np.array(changes, float).reshape(-1, 4).T
    tracks[tuple(np.array(places, int))] = values
    latest = np.where(np.isnan(tracks), 0, np.arange(frames + 1)[:, None, None])
    return np.take_along_axis(tracks, np.maximum.accumulate(latest), axis=0)
