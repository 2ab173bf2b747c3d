"""Names what derived data was made by, so that it is rebuilt when the learner or schema changes."""

import zlib

import msgspec

from kb.schema import Schema

# Raise this with any change to what generate or generalize returns.
LEARNER_VERSION = 2


def stamp(schema: Schema) -> str:
    return f"{LEARNER_VERSION}-{zlib.crc32(msgspec.json.encode(schema)):08x}"
