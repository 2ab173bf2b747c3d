"""Reads the predicates and the terrain of a message into the facts of a state."""

from drillmaster.agent_bridge.protocol import Frames, View
from drillmaster.kb.facts import completed
from drillmaster.kb.schema import TERRAIN, Schema
from drillmaster.kb.state import Fact


def facts_of(schema: Schema, message: View | Frames) -> list[Fact]:
    """Each with its value."""
    return completed(schema, message.facts) + cells_of(message)


def cells_of(message: View | Frames) -> list[Fact]:
    if isinstance(message, Frames):
        return [(TERRAIN, *cell) for cell in message.terrain]
    rows = enumerate(message.terrain)
    return [
        (TERRAIN, x, y, kind) for y, row in rows for x, kind in enumerate(row) if kind is not None
    ]
