"""Real-time strategy: units that walk, fight, gather and build."""

from drillmaster.kb.genres import RTS
from drillmaster.kb.schema import Schema


def is_rts(schema: Schema) -> bool:
    """Whether the game opts into this prior: its entities are owned, walk over time and die."""
    return RTS.covers(schema)
