"""Learns the laws of a fight from all traces. A pure function of their footage.

Numbers that can be read off the frames are pooled (`numbers`). Each choice, and each number that
only shows in what units go on to do, is then settled by replay: one after another, it takes the value
with which the model strays least from the traces. A change must gain enough to pay for itself.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from drillmaster.kb.events import Law
from drillmaster.kb.relations import Command
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import State
from drillmaster.learner.evidence import mixture
from drillmaster.priors.rts.fights import form as f
from drillmaster.priors.rts.fights import kernel
from drillmaster.priors.rts.fights.footage import Footage
from drillmaster.priors.rts.fights.form import Key, Rows
from drillmaster.priors.rts.fights.laws import RIVAL, UNNAMED, WAITS, Stance, opponent_in
from drillmaster.priors.rts.fights.model import FightModel, bodies, cast, give
from drillmaster.priors.rts.fights.numbers import Readings, like, measured, shares

T = TypeVar("T")

MANY, FEW = 160, 40  # traces, for a rule of all units and for one of a type, command or opponent
PRICE, SHARE = 0.15, 0.02  # of the misfit, that a change must save
SLIGHT, STEADY = 0.1, 2  # losses as a share of the gains; standard errors
ROUNDS = 3
SHARPNESS = 10  # nats for each unit of misfit, in weighing an opponent's stances
RARE = 0.05  # the chance below which a stance is dropped
LEAST_CLIPS, LEAST_ERROR = 5, 0.05
MAX_GLANCE = 240
STANCES = [WAITS, *(Stance(onset, quarry) for onset in f.ONSETS[1:] for quarry in f.CHOICES)]
OPTIONS: dict[str, Sequence[Any]] = {
    "delay": (0, 1, 2, 3, 4, 6, 8, 10, 12, 15, 20, 25, 30, 40, 60),
    "wind_up": (0, 0.25, 0.5, 0.75, 1, 1.5),
    "follows_through": (0, 1),
    "choice": [choice for choice in f.CHOICES if choice != "central"],
    "their_choice": [choice for choice in ("", *f.CHOICES) if choice != "central"],
    "leash": (0.5, 1, 1.5, 100),
    "on_the_move": (1, 0.75, 0.5, 0.25),
    "scatter": (0, 2),
} | dict.fromkeys(("alert", "armed_first", "steady", "retaliates", "solid"), (0, 1))
OF_CHANCE = ("accuracy", "scatter", "on_the_move", "period")  # these show only in mean losses
DERIVED = ("period", *f.SHARED)  # these go on following other laws, until a replay says otherwise
REPLAYED = ("reach", "notice", "temper", "period", "accuracy", *f.SHARED, "splash", "spares")


class Take(NamedTuple):
    start: State
    command: Command
    footage: Footage


class _Clip:
    """A take to replay. Its arrays are made when they are first needed."""

    def __init__(self, take: Take, fit: "_Fit") -> None:
        self.take, self._fit, self.stance = take, fit, WAITS
        self.opponent, self.kinds = opponent_in(take.start), frozenset(_kinds(take.start))
        self._units: dict[str, Rows] = {}  # by the actor's conduct
        self._misfits: dict[object, float] = {}  # the same laws come up again and again

    def misfit(self, model: FightModel, stance: Stance, by_wounds: bool) -> float:
        (start, command, _), fit = self.take, self._fit
        if (conduct := model.conduct(command[0])) not in self._units:
            row = {entity: at for at, entity in enumerate(cast(start))}
            self._units[conduct] = bodies(start, list(row), fit.kinds)
            if (at := row.get(start.schema.actor(command))) is not None:
                give(model.order(command, start), self._units[conduct], at, row)
        rules = model.rules(stance, start.size)
        key = conduct, by_wounds, rules.tobytes(), model.traits(fit.kinds)[self._rows].tobytes()
        if key not in self._misfits:
            units = model.fitted_out(self._units[conduct], fit.kinds)
            self._misfits[key] = kernel.misfit(units, fit.blows, rules, *self.stills, by_wounds)
        return self._misfits[key]

    @cached_property
    def _rows(self) -> Any:
        return np.flatnonzero([kind in self.kinds for kind in self._fit.kinds])

    @cached_property
    def stills(self) -> tuple[Rows, Rows]:
        return np.array(self.take.footage.frames, float), self.take.footage.seen()


def laws_from(schema: Schema, takes: Sequence[Take]) -> tuple[Law, ...]:
    readings = Readings(reading for take in takes for reading in take.footage.readings)
    fit = _Fit(schema, takes, readings)
    for _ in range(ROUNDS):
        fit.conducts()
        fit.stances()
        before = [fit.model.rule(name) for name in f.RULES]
        fit.rules()
        fit.traits()
        if before == [fit.model.rule(name) for name in f.RULES]:
            break
    fit.error()
    values = fit.values | shares(FightModel(schema, fit.values))
    values = {key: v if isinstance(v, str) else float(v) for key, v in values.items()}
    seen = {key: fit.evidence.get(key) or readings.count(key) for key in values}
    return tuple(Law(key[0], key[1:], value, seen[key]) for key, value in values.items())


class _Fit:
    def __init__(self, schema: Schema, takes: Sequence[Take], readings: Readings) -> None:
        self.schema, self.readings, self.values = schema, readings, measured(schema, readings)
        self.evidence: dict[Key, int] = {}
        self.clips = [
            _Clip(take, self)
            for take in takes
            if take.footage.frames and not schema.command[take.command[0]].tactic
        ]
        self.fights = [c for c in self.clips if c.take.start.living(*schema.rivals)]
        self.kinds = tuple(dict.fromkeys(k for c in self.clips for k in _kinds(c.take.start)))
        self.model = FightModel(schema, self.values)
        self.blows = self.model.blows(self.kinds)

    def conducts(self) -> None:
        for name, signature in self.schema.command.items():
            if signature.variable("actor") and self.model.conduct(name) != "rests":
                clips = [clip for clip in self.clips if clip.take.command[0] == name]
                options = f.CONDUCTS[
                    f.WALKS : f.KITES if signature.variable("entity") else f.VISITS
                ]
                self._settle(("conduct", name), self.model.conduct(name), options, clips, FEW)

    def stances(self) -> None:
        """Each opponent gets a chance for each stance, and each of its traces the one that fits."""
        self.values = {key: value for key, value in self.values.items() if key[0] != "stance"}
        for name in dict.fromkeys(clip.opponent for clip in self.fights):
            clips = [clip for clip in self.fights if clip.opponent == name]
            sample = _spread(clips, FEW)
            errors = np.array([list(self._misfits(self.model, sample, s)) for s in STANCES])
            errors += PRICE / len(sample) * np.array([_oddity(s) for s in STANCES])[:, None]
            # An opponent with a name keeps to one stance. Several may go without one.
            errors = errors if name in (UNNAMED, RIVAL) else errors.sum(axis=1, keepdims=True)
            fits = np.exp(SHARPNESS * (errors.min(axis=0) - errors))
            chances = mixture(fits) if fits.shape[1] > 1 else fits[:, 0] / fits.sum()
            kept = {s: p for s, p in zip(STANCES, chances.tolist(), strict=True) if p >= RARE}
            for stance, chance in kept.items():
                self.values["stance", name, *stance] = round(chance / sum(kept.values()), 2)
                self.evidence["stance", name, *stance] = len(clips)
            for clip in clips:
                clip.stance = next(iter(kept)) if len(kept) == 1 else self._fittest(clip, kept)
        self.model = FightModel(self.schema, self.values)

    def rules(self) -> None:
        options = {"glance": (1, *_glances(self.readings.values("glance")))} | OPTIONS
        for name, values in options.items():
            clips = self.fights
            if name == "their_choice":  # which shows only among several of ours
                clips = [c for c in clips if len(c.take.start.living(self.schema.player)) > 1]
            self._settle((name,), self.model.rule(name), values, clips, MANY)

    def traits(self) -> None:
        for kind in (kind for kind in self.kinds if self.model.trait("armed", kind)):
            clips = [clip for clip in self.fights if kind in clip.kinds]
            for name in REPLAYED:
                now, options = self.model.trait(name, kind), self._options(name, kind)
                self._settle((name, kind), now, options, clips, FEW, pins=name not in DERIVED)
        for name in ("reach", "notice"):
            found = {key[1]: value for key, value in self.values.items() if key[0] == name}
            self.values |= like(self.schema, name, found)
        self.model = FightModel(self.schema, self.values)

    def error(self) -> None:
        """How far the model is off for one unit, by the replays; with few, the assumption counts."""
        clips = _spread(self.fights, MANY)
        units = np.array([clip.stills[1].shape[1] for clip in clips])
        total = (np.fromiter(self._misfits(self.model, clips), float) / units).sum()
        error = (total + LEAST_CLIPS * f.RULES["error"]) / (len(clips) + LEAST_CLIPS)
        self.values["error",] = round(max(error, LEAST_ERROR), 3)
        self.evidence["error",] = len(clips)

    def _options(self, name: str, kind: str) -> Sequence[Any]:
        """The frames propose distances: the greatest at which the type was seen to act."""
        trait, splash = self.model.trait, self.model.declared("splash", kind)
        if name in ("reach", "notice"):
            seen = self.readings.values(name, kind)
            far = np.quantile(seen, (0.7, 0.9, 1)).round(1).tolist() if len(seen) else []
            others = (trait("reach", kind), trait("sight", kind)) if name == "notice" else ()
            return [d for d in (*far, *others) if abs(d - trait(name, kind)) > 0.02 * d]
        if name in f.SHARED:  # types can differ only in what the game has at all
            return OPTIONS[name] if self.model.rule(name) != f.RULES[name] else ()
        return {
            "temper": f.TEMPERS if trait("speed", kind) else (),
            # Blows that miss, or come in bursts, mislead a reading.
            "period": [self.model.declared(name, kind) or trait(name, kind)],
            "accuracy": (1, 0.85, 0.7, 0.5, 0.3),
            "splash": [times * splash for times in (0, 1.5, 2, 3, 4)],
            "spares": (0, 1) if splash else (),
        }[name]

    def _settle(
        self,
        key: Key,
        now: Any,
        options: Iterable[Any],
        clips: list[_Clip],
        most: int,
        pins: bool = True,
    ) -> None:
        """Unless it `pins`, a value that no option beats does not become a law."""
        if not clips:
            return
        by_wounds = key[0] in OF_CHANCE
        clips = _spread(clips, MANY if by_wounds else most)
        misfits = partial(self._misfits, clips=clips, by_wounds=by_wounds)
        others = [option for option in dict.fromkeys(options) if option != now]
        before = list(misfits(self.model)) if others else []
        best, least = now, (1 - SHARE) * sum(before) - PRICE
        for option in others:
            model = FightModel(self.schema, self.values | {key: option})
            model.inherit(self.model, key)
            after = _within(least, misfits(model))
            if after and _is_no_luck(np.subtract(before, after)):
                best, least, self.model = option, sum(after), model
        self.evidence[key] = len(clips)
        if pins or best != now:
            self.values[key] = best

    def _fittest(self, clip: _Clip, stances: Iterable[Stance]) -> Stance:
        return min(stances, key=lambda stance: sum(self._misfits(self.model, [clip], stance)))

    def _misfits(
        self,
        model: FightModel,
        clips: list[_Clip],
        stance: Stance | None = None,
        by_wounds: bool = False,
    ) -> Iterator[float]:
        return (clip.misfit(model, stance or clip.stance, by_wounds) for clip in clips)


def _within(total: float, misfits: Iterable[float]) -> list[float] | None:
    """None as soon as they add up to the total."""
    found = []
    for misfit in misfits:
        found.append(misfit)
        if (total := total - misfit) <= 0:
            return None
    return found


def _is_no_luck(gains: Rows) -> bool:
    """Any change sends some fights another way. It must lose little, or gain steadily."""
    is_clean = -gains[gains < 0].sum() <= SLIGHT * gains[gains > 0].sum()
    return bool(is_clean or gains.sum() >= STEADY * np.sqrt((gains**2).sum()))


def _kinds(state: State) -> Iterator[str]:
    return (str(state.get(entity, "type")) for entity in cast(state))


def _oddity(stance: Stance) -> int:
    return (stance != WAITS) + (f.CHOICES.index(stance.quarry) > f.CENTRAL)


def _glances(frames: Rows) -> Iterator[int]:
    """The two longest periods with which most of these frames are in step."""
    frames = np.unique(frames).astype(int)
    periods = range(MAX_GLANCE, 1, -1) if len(frames) > 2 else ()
    in_step = (p for p in periods if np.bincount(frames % p).max() > 0.5 * len(frames))
    return (period for period, _ in zip(in_step, range(2), strict=False))


def _spread(items: list[T], most: int) -> list[T]:
    return items if len(items) <= most else [items[n * len(items) // most] for n in range(most)]
