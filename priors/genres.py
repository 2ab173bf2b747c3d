"""How a schema opts into a prior, and how the priors are turned off."""

from msgspec.structs import asdict

from drillmaster.kb.schema import Schema

RTS_ROLES = frozenset({"x", "speed", "owner", "existence"})


class Unaided(Schema, frozen=True, omit_defaults=True, dict=True):
    """A schema with the priors turned off. It is sent and stored as the game's own."""


class _LearnedUnaided(Unaided, frozen=True, omit_defaults=True, dict=True):
    """Of a game that a prior would learn. The field gives its events a stamp of their own."""

    priors: bool = False


def is_rts(schema: Schema) -> bool:
    """Whether the game opts into the RTS prior: its entities are owned, walk over time and die."""
    return schema.role.keys() >= RTS_ROLES and not isinstance(schema, Unaided)


def without_priors(schema: Schema) -> Schema:
    if isinstance(schema, Unaided):
        return schema
    return (_LearnedUnaided if is_rts(schema) else Unaided)(**asdict(schema))
