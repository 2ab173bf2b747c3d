"""Commands in a row, as a stage's `setup` and `demonstration` give them."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from drillmaster.curricula.documents import Document
from drillmaster.curricula.maps import Map
from drillmaster.kb.errors import InputError, prefixed
from drillmaster.kb.relations import Command
from drillmaster.kb.scenario import single, whole

MAX_STEPS = 100_000

_COMMENT = re.compile(r"(;|(?<!\S)#).*")
# A command, a name or a stray character, then any count. The thesis's form nests one level.
_STEP = re.compile(
    r"(\((?:[^()]|\([^()]*\))*\)|[^\s(),*]+|[^\s,])(?:\s*[xX*\u00d7]\s*([-+.\d][^\s()]*?),?(?![^\s(]))?"
)


def read_sequence(document: Document, found: Map) -> tuple[Command, ...]:
    """From a text of commands, or a list of such texts. `(wait) x 300` repeats one."""
    commands: list[Command] = []
    read = cache(found.command)
    for place, source in _texts(document.data):
        with document.blamed(*place):
            for word, count in _STEP.findall(_COMMENT.sub("", single(source, "a command", ()))):
                with prefixed(f"in step {len(commands) + 1}, "):
                    command = read(word if word[0] in "()" else f"({word})")
                    commands += [command] * whole(count or 1, "the count", (), 1, MAX_STEPS)
                if len(commands) > MAX_STEPS:
                    raise InputError(f"over {MAX_STEPS:,} steps; split them among several stages")
    return tuple(commands)


def _texts(data: Any) -> Iterator[tuple[tuple[int, ...], Any]]:
    if isinstance(data, list):
        yield from (((at,), item) for at, item in enumerate(data))
    elif data is not None:
        yield (), data
