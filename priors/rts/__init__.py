"""Real-time strategy: units that walk, fight, gather and build."""

from msgspec.structs import replace

from drillmaster.kb.events import Knowledge
from drillmaster.kb.schema import Schema
from drillmaster.priors.genres import is_rts


def is_order(command: str, schema: Schema) -> bool:
    """Whether the command's events are this prior's. A primitive's are the general learner's."""
    return is_rts(schema) and not (command in schema.command and schema.command[command].primitive)


def orders_only(knowledge: Knowledge) -> Knowledge:
    """Without the primitive commands, which only a match is played with."""
    return _only(knowledge, primitive=False)


def primitives_only(knowledge: Knowledge) -> Knowledge:
    return _only(knowledge, primitive=True)


def _only(knowledge: Knowledge, primitive: bool) -> Knowledge:
    names = {c.name for c in knowledge.schema.commands if c.primitive}
    if not (primitive or names & knowledge.executions.keys()):
        return knowledge
    return replace(
        knowledge,
        events=tuple(
            e for e in knowledge.events if e.command and (e.command in names) == primitive
        ),
        executions={n: v for n, v in knowledge.executions.items() if (n in names) == primitive},
        predicted={n: v for n, v in knowledge.predicted.items() if (n in names) == primitive},
    )
