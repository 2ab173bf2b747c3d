"""How a schema opts into a prior, and the words that the prior then adds to the language.

They stand here because a schema is checked as it arrives, by code that may not import a prior.
"""

from typing import NamedTuple

from msgspec.structs import asdict

from drillmaster.kb.schema import Schema


class Unaided(Schema, frozen=True, omit_defaults=True, dict=True):
    """A schema with the priors turned off. It is sent and stored as the game's own."""


class _LearnedUnaided(Unaided, frozen=True, omit_defaults=True, dict=True):
    """Of a game that a prior would learn. The field gives its events a stamp of their own."""

    priors: bool = False


class Genre(NamedTuple):
    roles: frozenset[str]
    words: frozenset[str]

    def covers(self, schema: Schema) -> bool:
        return schema.role.keys() >= self.roles and not isinstance(schema, Unaided)


RTS = Genre(
    roles=frozenset({"x", "speed", "owner", "existence"}),
    words=frozenset(
        {"nearest", "path_gap", "end_gap", "path_length", "possible", "frames", "harm"}
    ),
)


def without_priors(schema: Schema) -> Schema:
    if isinstance(schema, Unaided):
        return schema
    return (_LearnedUnaided if RTS.covers(schema) else Unaided)(**asdict(schema))


def prior_words(schema: Schema) -> frozenset[str]:
    return RTS.words if RTS.covers(schema) else frozenset()
