"""Real-time strategy: units that walk, fight, gather and build."""

from drillmaster.kb.schema import Schema

ROLES = frozenset({"x", "speed", "owner", "existence"})


def is_rts(schema: Schema) -> bool:
    """Whether the game opts into this prior: its entities are owned, walk over time and die."""
    return schema.role.keys() >= ROLES
