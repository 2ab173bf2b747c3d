"""Names what derived data was made by, so that it is rebuilt when the learner or schema changes."""

import zlib

from drillmaster.kb.schema import Schema

# Raise this with any change to what generate or generalize returns.
LEARNER_VERSION = 2


def stamp(schema: Schema) -> str:
    # Not of its JSON, which may or may not spell a default out.
    return f"{LEARNER_VERSION}-{zlib.crc32(repr(schema).encode()):08x}"
