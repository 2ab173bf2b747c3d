"""What microRTS tells a player about itself. Prices and production times are not among it."""

from typing import Any

from drillmaster.agent_bridge.games.microrts.view import KINDS, NONE
from drillmaster.kb.relations import Value
from drillmaster.kb.schema import Attribute, EntityType, Parameter, Schema, Signature

_ACTOR, _TARGET = Parameter("unit", "actor"), Parameter("target", "entity")
_TYPE, _POINT = Parameter("type", "type"), (Parameter("x", "x"), Parameter("y", "y"))


def type_values(table: Any) -> dict[str, dict[str, Value]]:
    """Each unit fills a cell, so with a radius of 1/2 the reach is one less than the range."""
    return {
        kind.name: {
            "max_hp": int(kind.hp),
            "radius": 0.5,
            "speed": round(1 / kind.moveTime, 4) if kind.canMove else 0,
            "reach": kind.attackRange - 1 if kind.canAttack else 0,
            "sight": int(kind.sightRadius),
            "damage": (kind.minDamage + kind.maxDamage) / 2 if kind.canAttack else 0,
            "attack_time": int(kind.attackTime),
        }
        for kind in table.getUnitTypes()
    }


def schema_for(table: Any) -> Schema:
    return Schema(
        game="microrts",
        types=tuple(EntityType(name, values) for name, values in type_values(table).items()),
        attributes=(
            Attribute("x", role="x", settable=True),
            Attribute("y", role="y", settable=True),
            Attribute("owner", "name", "owner", settable=True),
            Attribute("hp", role="life", limit="max_hp", capped=False, settable=True),
            Attribute("resources", role="stock", aliases=("minerals",), settable=True),
            Attribute("alive", "flag", "existence"),
            Attribute("visible", "flag", "visible"),
            Attribute("unopposed", "flag", "victory"),
            Attribute("contested", "flag", "contested"),
            Attribute("game_over", "flag", "over"),
            Attribute("radius", role="radius"),
            Attribute("speed", role="speed"),
            Attribute("reach", role="reach"),
            Attribute("sight", role="sight"),
            *map(Attribute, ("max_hp", "damage", "attack_time")),
            Attribute("load", role="load", settable=True),
            Attribute("by_forfeit", "flag", "forfeit"),
            Attribute("rival_resources", role="rival_stock"),
            Attribute("action", "name", "action"),
            Attribute("product", "name", "product"),
            Attribute("aim_x", role="aim_x"),
            Attribute("aim_y", role="aim_y"),
            Attribute("begun", role="begun"),
            Attribute("paused", role="paused"),
        ),
        commands=(
            Signature("move", (_ACTOR, *_POINT)),
            Signature("attack", (_ACTOR, _TARGET)),
            Signature("harvest", (_ACTOR, _TARGET)),
            Signature("train", (_ACTOR, _TYPE)),
            Signature("build", (_ACTOR, _TYPE, *_POINT)),
            Signature("step", (_ACTOR, *_POINT), primitive=True),
            Signature("strike", (_ACTOR, _TARGET), primitive=True),
            Signature("mine", (_ACTOR, _TARGET), primitive=True),
            Signature("deliver", (_ACTOR, _TARGET), primitive=True),
            Signature("produce", (_ACTOR, _TYPE, *_POINT), primitive=True),
        ),
        terrain=KINDS,
        goals={"won": "(= (count any enemy) 0)"},
        settings=("map", "side", "opponent", "table", "changes", "max_frames"),
        files=("map",),
        rules={"table": 1, "changes": NONE},
        patience=1500,
        example={"map": "8x8/basesWorkers8x8.xml", "opponent": "RandomBiasedAI"},
    )
