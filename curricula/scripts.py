"""All that a game was told since its map was loaded, from which the same play can be had again."""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.protocol import Edit, Frames, Order, Run
from drillmaster.kb.errors import GameError, InputError
from drillmaster.kb.relations import Command
from drillmaster.kb.scenario import Scenario
from drillmaster.kb.state import State

R = TypeVar("R", State, Frames)


class Script(Struct, omit_defaults=True):
    scenario: dict[str, Any]
    seed: int
    steps: list[Edit | Order | Run]
    after: int = 0  # steps that are left out, with the scenario, since earlier scripts have them

    def copy(self) -> "Script":
        return Script(self.scenario, self.seed, list(self.steps), self.after)


class Take(Struct):
    """A script, and a checksum of the game's replies to it."""

    script: Script
    checksum: int = 0

    def copy(self) -> "Take":
        return Take(self.script.copy(), self.checksum)


class Recorder(Client):
    """Takes over a client's connection, and notes each take. Without `keep`, only the latest."""

    def __init__(self, client: Client, keep: bool = False) -> None:
        vars(self).update(vars(client))
        self.takes: list[Take] = []
        self._keep, self._snapshots = keep, dict[int, Take]()
        self._told = 0  # of the latest take's steps, those that `news` has given

    def script(self) -> Script:
        return self.takes[-1].script

    def news(self) -> Script:
        """The script, less what the last call gave of it. So a long play is stored only once."""
        script, told = self.script(), self._told
        self._told = len(script.steps)
        return Script({}, script.seed, script.steps[told:], told) if told else script

    def load(self, scenario: Scenario, seed: int = 0) -> State:
        self._begin(Take(Script(msgspec.to_builtins(scenario), seed, [])))
        return self._heard(super().load(scenario, seed))

    def edit(self, edit: Edit) -> State:
        self.script().steps.append(edit)
        return self._heard(super().edit(edit))

    def order(self, commands: Iterable[Command]) -> None:
        commands = list(commands)
        self.script().steps.append(Order([list(command) for command in commands]))
        super().order(commands)

    def run(self, frames: int) -> Frames:
        self.script().steps.append(Run(frames))
        return self._heard(super().run(frames))

    def snapshot(self) -> int:
        self._snapshots[key := super().snapshot()] = self.takes[-1].copy()
        return key

    def restore(self, snapshot: int) -> State:
        self._begin(self._snapshots[snapshot].copy())
        return super().restore(snapshot)

    def _begin(self, take: Take) -> None:
        self.takes[len(self.takes) if self._keep else 0 :] = [take]
        self._told = 0

    def _heard(self, reply: R) -> R:
        data = list(reply.entities.values()) if isinstance(reply, State) else reply
        self.takes[-1].checksum = zlib.crc32(msgspec.json.encode(data), self.takes[-1].checksum)
        return reply


class Replayer:
    """Plays scripts. One that goes on from the last is not played from its start."""

    def __init__(self, client: Client) -> None:
        self._client, self._done = client, Script({}, -1, [])
        self._replies: list[State | Frames] = []
        self._last, self._played = self._done, 0

    def replies(self, script: Script, until: int = 0) -> list[State | Frames] | None:
        """The game's replies, up to that frame at least; None if it does not take the script.

        They start with the latest whole state. The list grows for as long as scripts go on from it.
        """
        if script is self._last and not self._replies:
            return None
        try:
            self._play(script)
            while (frame := self._replies[-1].frame) < until:
                self._step(Run(until - frame))
                if self._replies[-1].frame <= frame:
                    break
        except (InputError, GameError):
            self._replies = []
            with suppress(InputError):
                self._client.order([])  # raises if it is the connection that failed
            return None
        return self._replies

    def _play(self, script: Script) -> None:
        has_grown = script is self._last
        done = self._played if has_grown else len(self._done.steps)
        self._last, self._played = script, len(script.steps)
        if not has_grown and not (
            self._replies
            and self._done == Script(script.scenario, script.seed, script.steps[:done])
        ):
            self._done, done = Script(script.scenario, script.seed, []), 0
            self._replies = [self._client.load(Scenario(**script.scenario), script.seed)]
        for step in script.steps[done:]:
            self._step(step)

    def _step(self, step: Edit | Order | Run) -> None:
        self._done.steps.append(step)
        if isinstance(step, Order):
            self._client.order((str(name), *arguments) for name, *arguments in step.commands)
        elif isinstance(step, Edit):
            self._replies = [self._client.edit(step)]
        else:
            self._replies.append(self._client.run(step.frames))


def go_the_same(client: Client, takes: list[Take]) -> bool:
    """Whether the game still gives every reply that it gave."""
    recorder = Recorder(client)
    return all(
        Replayer(recorder).replies(take.script) and recorder.takes[-1].checksum == take.checksum
        for take in takes
    )
