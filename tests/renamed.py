"""Skirmish with other names for all its types, attributes, figures and commands."""

import re
from zlib import crc32

import msgspec

from drillmaster.agent_bridge.game import Game
from drillmaster.agent_bridge.games.skirmish.game import Skirmish
from drillmaster.agent_bridge.games.skirmish.schema import SCHEMA

NAMED = (*SCHEMA.types, *SCHEMA.attributes, *SCHEMA.figures, *SCHEMA.commands)
NEW = {each.name: f"n{crc32(each.name.encode()):x}" for each in NAMED}
OLD = {new: old for old, new in NEW.items()}


def rename(data, names=NEW):
    """Roles, kinds, parameters and the map's size belong to the protocol, and keep their names."""
    if isinstance(data, str):
        return re.sub(r"(?<![?\w])\w+", lambda word: names.get(word[0], word[0]), data)
    if isinstance(data, list | tuple):
        return [rename(part, names) for part in data]
    if isinstance(data, dict):
        fixed = ("role", "kind", "parameters")
        return {names.get(k, k): v if k in fixed else rename(v, names) for k, v in data.items()}
    return data


def translated(value, names=NEW):
    return msgspec.convert(rename(msgspec.to_builtins(value), names), type(value))


class Renamed(Game):
    schema = translated(SCHEMA)
    capabilities = Skirmish.capabilities

    def __init__(self):
        self.inner = Skirmish()
        self.snapshot, self.restore = self.inner.snapshot, self.inner.restore

    def load(self, scenario, seed):
        self.inner.load(translated(scenario, OLD), seed)

    def observe(self):
        return translated(self.inner.observe())

    def order(self, command):
        self.inner.order(translated(command, OLD))

    def run(self, frames):
        return translated(self.inner.run(frames))

    def edit(self, edit):
        self.inner.edit(translated(edit, OLD))
