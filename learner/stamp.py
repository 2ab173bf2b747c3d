"""Names what derived data was made by, so that it is rebuilt when the learner or schema changes."""

import zlib

from msgspec.structs import asdict

from drillmaster.kb.schema import Schema

# Raise this with any change to what the learner derives.
LEARNER_VERSION = 15


def stamp(schema: Schema) -> str:
    # Not of its JSON, which may or may not spell a default out. The learner does not read `rules`.
    fields = ", ".join(f"{k}={v!r}" for k, v in asdict(schema).items() if k != "rules")
    return f"{LEARNER_VERSION}-{zlib.crc32(f'Schema({fields})'.encode()):08x}"
