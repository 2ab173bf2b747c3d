"""What 0 A.D. tells a player about itself, in metres and turns of 200 ms."""

from drillmaster.kb.relations import Value
from drillmaster.kb.schema import Attribute, EntityType, Parameter, Schema, Signature

RESOURCES = ("food", "wood", "stone", "metal")
STOCKS = (*RESOURCES, "population")  # the room that is left for it
# There are over a thousand types; only these are weighed as requirements.
COUNTED = tuple(
    f"structures/athen/{name}"
    for name in ("civil_centre", "storehouse", "farmstead", "barracks", "house")
)

_ACTOR, _TARGET = Parameter("unit", "actor"), Parameter("target", "entity")
_TYPE, _POINT = Parameter("type", "type"), (Parameter("x", "x"), Parameter("y", "y"))
_KINDS = ("hack", "pierce", "crush")


def schema_for(types: dict[str, dict[str, Value]]) -> Schema:
    return Schema(
        game="zeroad",
        types=tuple(
            EntityType(name, values, counted=name in COUNTED) for name, values in types.items()
        ),
        attributes=(
            Attribute("x", role="x", settable=True),
            Attribute("y", role="y", aliases=("z",), settable=True),
            Attribute("owner", "name", "owner", settable=True),
            Attribute("hp", role="life", limit="max_hp", capped=False, settable=True),
            Attribute("alive", "flag", "existence"),
            Attribute("idle", "flag", "resting"),
            Attribute("completed", "flag", "ready"),
            Attribute("visible", "flag", "visible"),
            Attribute("unopposed", "flag", "victory"),
            *(Attribute(name, role="stock") for name in STOCKS),
            Attribute("speed", role="speed"),
            Attribute("radius", role="radius"),
            Attribute("range", role="reach"),
            Attribute("min_range", role="dead_zone"),
            Attribute("seek_range", role="notice"),
            Attribute("sight", role="sight"),
            Attribute("reload", role="period"),
            *map(
                Attribute,
                ("max_hp", "wind_up", *_KINDS, *(f"{kind}_taken" for kind in _KINDS)),
            ),
        ),
        commands=(
            Signature("move", (_ACTOR, *_POINT)),
            Signature("attack_move", (_ACTOR, *_POINT)),
            Signature("attack", (_ACTOR, _TARGET)),
            Signature("gather", (_ACTOR, _TARGET)),
            Signature("construct", (_ACTOR, _TYPE, *_POINT)),
            Signature("train", (_ACTOR, _TYPE)),
        ),
        goals={"won": "(= (count any enemy) 0)"},
        settle=12,
        patience=1500,
        example={
            "size": [128, 128],
            "units": [
                {
                    "id": 1,
                    "type": "units/athen/champion_infantry",
                    "owner": "self",
                    "x": 20,
                    "y": 20,
                },
                {
                    "id": 2,
                    "type": "units/athen/infantry_slinger_b",
                    "owner": "enemy",
                    "x": 80,
                    "y": 80,
                },
            ],
        },
    )
