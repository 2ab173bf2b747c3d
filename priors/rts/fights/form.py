"""The form of a fight: the choices that the model has, and the layout of its arrays."""

from typing import TYPE_CHECKING, Any

from drillmaster.kb.events import Law

if TYPE_CHECKING:  # `show` reads the laws, and does without numpy
    import numpy as np
    from numpy.typing import NDArray

    Rows = NDArray[np.float64]
else:
    Rows = Any
Key = tuple[str, ...]  # a law's name, then what it is about
Values = dict[Key, Any]

# What a unit does under a command. The last two are the tactics' own.
CONDUCTS = ("rests", "walks", "marches", "visits", "pursues", "kites", "focuses")
RESTS, WALKS, MARCHES, VISITS, PURSUES, KITES, FOCUSES = range(7)
TACTICS = {"kite": "kites", "focus": "focuses"}
# What an armed unit does without one.
TEMPERS = ("fights", "stands", "flees", "endures")
FIGHTS, STANDS, FLEES, ENDURES = range(4)
# Whom a unit goes for.
CHOICES = ("nearest", "weakest", "central", "farthest", "strongest", "fiercest", "first")
NEAREST, WEAKEST, CENTRAL, FARTHEST, STRONGEST, FIERCEST, FIRST = range(7)
# When an opponent sends all its units at ours.
ONSETS = ("never", "alarmed", "always")
NEVER, ALARMED, ALWAYS = range(3)

OURS, THEIRS, NEUTRAL = range(3)
NOBODY = -1

# A unit's row. First come the columns that its type fixes.
SHARED = ("wind_up", "on_the_move")  # a rule gives these, unless the type has its own
TRAITS = (
    *("speed", "period", "reach", "notice", "dead_zone", "sight", "splash", "spares"),
    *("accuracy", "temper", "healing", "recharge", "armed", "radius", "width", "height"),
    *SHARED,
)
SPEED, PERIOD, REACH, NOTICE, DEAD_ZONE, SIGHT, SPLASH, SPARES = range(8)
ACCURACY, TEMPER, HEALING, RECHARGE, ARMED, RADIUS, WIDTH, HEIGHT = range(8, 16)
WIND_UP, ON_THE_MOVE = 16, 17
X, Y, LIFE, SHIELD, ALIVE, KIND, SIDE, FULL_LIFE, FULL_SHIELD, FORCE = range(18, 28)
CONDUCT, GOAL_X, GOAL_Y, AIM, TARGET, RELOAD, STIRRED, STRUCK_BY = range(28, 36)
PAUSE, MOVED, HAND, CLOSEST, STALLED, DUE = range(36, 42)
RESERVE = 42  # life that it has beyond its own, for a forecast to use up
BEFORE, DEALT = 43, 44  # its life as the frame began, and the damage that it has done to foes
SWINGING = 45  # it has begun a blow that will land however far its target goes
COLUMNS = 46

# The rules that hold for all units, with what is assumed until the frames say otherwise.
RULES: dict[str, Any] = {
    "glance": 1,  # a unit at rest looks around on the frames that are multiples of this
    "delay": 0,  # and then takes so many frames to act
    "alert": 1,  # a unit on the march looks on every frame, and acts at once
    "choice": "nearest",
    "their_choice": "",  # if it differs from ours
    "armed_first": 1,
    "steady": 1,  # it keeps to an armed target that is within reach
    "retaliates": 1,
    "leash": 1,  # times its sight, at which it gives up a chase
    "follows_through": 1,  # a blow that has a wind-up lands, even if the target has left its reach
    "scatter": 2,  # the power of the distance with which blows miss
    "solid": 1,
    "error": 0.1,  # of a forecast of damage, as a share of it
    "wind_up": 0,  # of its period, from coming within reach to a first blow
    "on_the_move": 1,  # the share of the damage that a moving target takes
}
GLANCE, DELAY, ALERT, CHOICE, THEIR_CHOICE, ARMED_FIRST = range(6)
STEADY, RETALIATES, LEASH, FOLLOWS_THROUGH, SCATTER, SOLID = range(6, 12)
ONSET, QUARRY, MAP_WIDTH, MAP_HEIGHT = range(len(RULES), len(RULES) + 4)


def values_of(laws: tuple[Law, ...]) -> Values:
    return {(law.name, *law.about): law.value for law in laws}
