"""What skirmish tells a player about itself."""

from drillmaster.agent_bridge.games.skirmish.units import (
    LOOK_EVERY,
    MULTIPLIERS,
    SIZES,
    TYPES,
    UnitType,
)
from drillmaster.kb.relations import Value
from drillmaster.kb.schema import Attribute, EntityType, Figure, Parameter, Schema, Signature

_ACTOR = Parameter("unit", "actor")
_POINT = (Parameter("x", "x"), Parameter("y", "y"))
_POWER = "(/ (* (+ (hp {0}) (shields {0})) (damage {0}) (hits {0})) (cooldown {0}))"


def _values(kind: UnitType) -> dict[str, Value]:
    versus = zip(SIZES, MULTIPLIERS[kind.damage_type], strict=True)
    plain = (
        "armor",
        "speed",
        "sight",
        "damage",
        "hits",
        "cooldown",
        "min_range",
        "range",
        "width",
        "height",
    )
    return {
        "max_hp": kind.hp,
        "max_shields": kind.shields,
        "radius": (kind.width + kind.height) / 4,
        "heals": int(kind.heals or kind.shields > 0),
        "splash": kind.splash_middle,
        "look_every": LOOK_EVERY,
        "seek_range": max(kind.range, kind.seek),
        **{name: getattr(kind, name) for name in plain},
        **{size: int(size == kind.size) for size in SIZES},
        **{f"versus_{size}": share for size, share in versus},
    }


SCHEMA = Schema(
    game="skirmish",
    types=tuple(EntityType(name, _values(kind)) for name, kind in TYPES.items()),
    attributes=(
        Attribute("x", role="x", aliases=("getX",), settable=True),
        Attribute("y", role="y", aliases=("getY",), settable=True),
        Attribute("owner", "name", "owner", settable=True),
        Attribute("hp", role="life", aliases=("getHitPoints",), limit="max_hp", settable=True),
        Attribute(
            "shields", role="life", aliases=("getShields",), limit="max_shields", settable=True
        ),
        Attribute("alive", "flag", "existence", ("isAlive",)),
        Attribute("stopped", "flag", "resting", ("isStopped",)),
        Attribute("completed", "flag", "ready", ("isCompleted",)),
        Attribute("loaded", "flag", "loaded"),
        Attribute("visible", "flag", "visible", ("isVisible",)),
        Attribute("minerals", role="stock"),
        Attribute("gas", role="stock"),
        Attribute("supply", role="stock"),
        Attribute("unopposed", "flag", "victory"),
        Attribute("opponent", "name", "opponent"),
        Attribute("sight", role="sight"),
        Attribute("speed", role="speed"),
        Attribute("radius", role="radius"),
        Attribute("width", role="width"),
        Attribute("height", role="height"),
        Attribute("look_every", role="glance"),
        Attribute("range", role="reach"),
        Attribute("min_range", role="dead_zone"),
        Attribute("seek_range", role="notice"),
        *map(Attribute, ("max_hp", "max_shields", "armor")),
        Attribute("damage", role="damage"),
        Attribute("hits", role="hits"),
        Attribute("cooldown", role="period"),
        Attribute("splash", role="splash"),
        *(Attribute(name, "flag") for name in (*SIZES, "heals")),
        *(Attribute(f"versus_{size}") for size in SIZES),
    ),
    commands=(
        Signature("move", (_ACTOR, *_POINT)),
        Signature("attack_move", (_ACTOR, *_POINT)),
        Signature("attack", (_ACTOR, Parameter("target", "entity"))),
        Signature("gather", (_ACTOR, Parameter("target", "entity"))),
        Signature("build", (_ACTOR, Parameter("type", "type"), *_POINT)),
        Signature("train", (_ACTOR, Parameter("type", "type"))),
        Signature("heal", (_ACTOR, Parameter("target", "entity"))),
        Signature("repair", (_ACTOR, Parameter("target", "entity"))),
    ),
    figures=(
        Figure(
            "powerDifferential",
            f"(- {_POWER.format('?a')} {_POWER.format('?b')})",
            meaning="?a's life times its damage a frame, less ?b's",
        ),
    ),
    goals={"won": "(= (count any enemy) 0)"},
    settings=("jitter", "opponent", "table", "team"),
    settle=48,
    patience=10_000,
    example={
        "size": [512, 512],
        "jitter": True,
        "units": [
            {"id": 1, "type": "Terran_Marine", "owner": "self", "x": 100, "y": 100},
            {"id": 2, "type": "Zerg_Zergling", "owner": "enemy", "x": 200, "y": 200},
        ],
    },
)
