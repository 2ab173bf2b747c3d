"""How a schema opts into a prior, and the words that the prior then adds to the language.

They stand here because a schema is checked as it arrives, by code that may not import a prior.
"""

from typing import NamedTuple

from drillmaster.kb.schema import Schema


class Genre(NamedTuple):
    roles: frozenset[str]
    words: frozenset[str]

    def covers(self, schema: Schema) -> bool:
        return schema.role.keys() >= self.roles


RTS = Genre(
    roles=frozenset({"x", "speed", "owner", "existence"}),
    words=frozenset(
        {"nearest", "path_gap", "end_gap", "path_length", "possible", "frames"}
        | {"passing", "approaching", "clearing", "clearing_to_aim", "arriving"}
    ),
)


def prior_words(schema: Schema) -> frozenset[str]:
    return RTS.words if RTS.covers(schema) else frozenset()
