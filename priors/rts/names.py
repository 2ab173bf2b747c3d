"""The words that this prior adds to the language, which its games may not use as names."""

from collections.abc import Iterator

from drillmaster.kb.schema import Schema
from drillmaster.priors.genres import is_rts

AIM = "?aim"  # the enemy that stands at a command's point
EACH = "?e"  # runs over the enemies of a sum
QUANTITIES = frozenset(
    {"nearest", "path_gap", "end_gap", "path_length", "possible", "frames", "harm"}
)


def clashes(schema: Schema) -> Iterator[str]:
    if not is_rts(schema):
        return
    for name in (*schema.kinds, *schema.figure):
        if name in QUANTITIES:
            yield f"{name!r} is a word of the RTS prior; rename it"
    for command in schema.commands:
        for parameter in (p for p in command.parameters if p.variable in (AIM, EACH)):
            yield f"{command.name}'s parameter {parameter.name!r} is a word of the RTS prior; rename it"
