"""Serves a Python game over the protocol. Each connection gets a game of its own."""

import os
import socketserver
from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext, suppress
from itertools import count
from typing import Any
from weakref import WeakSet

from drillmaster.agent_bridge import protocol as p
from drillmaster.agent_bridge.game import Game, described
from drillmaster.kb.errors import GameError, InputError, pick
from drillmaster.kb.language import Reader
from drillmaster.kb.scenario import checked_resources, checked_units, number
from drillmaster.kb.state import State

MAX_SNAPSHOTS = 64
MAX_RUN = 1_000_000


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = os.name == "posix"  # on Windows it would share a port that is in use
    daemon_threads = True
    closes_games = True

    def __init__(self, make_game: Callable[[], Game], host: str = "127.0.0.1", port: int = 0):
        self.make_game = make_game
        self._games: WeakSet[Game] = WeakSet()
        try:
            super().__init__((host, port), socketserver.BaseRequestHandler)
        except (OSError, OverflowError) as fault:
            raise InputError(f"cannot listen on {host}:{port} ({fault}); choose another") from None

    @property
    def address(self) -> str:
        return "{}:{}".format(*self.socket.getsockname())

    def finish_request(self, request: Any, client_address: Any) -> None:
        with closing(p.Channel(request, p.Request)) as channel, suppress(OSError):
            try:
                self._converse(channel)
            except ValueError as fault:
                channel.send(p.Error(f"not a request of protocol {p.VERSION}: {fault}"))
            except TypeError as fault:  # a reply that JSON cannot hold
                channel.send(p.Error(str(fault)))

    def _converse(self, channel: p.Channel) -> None:
        if channel.receive() != p.Hello(p.VERSION):
            raise ValueError(f'start with {{"op":"hello","version":{p.VERSION}}}')
        try:
            game = self.make_game()
            welcome = p.Welcome(p.VERSION, game.schema, list(game.capabilities))
        except Exception as fault:
            return channel.send(p.Error(_error(fault).message))
        self._games.add(game)
        with closing(game) if self.closes_games else nullcontext():
            channel.send(welcome)
            host = Host(game)
            while True:
                for reply in host.replies(channel.receive()):
                    channel.send(reply)

    def server_close(self) -> None:
        super().server_close()
        for game in list(self._games) if self.closes_games else ():
            game.close()


def _error(fault: Exception) -> p.Error:
    if isinstance(fault, InputError):
        return p.Error(str(fault), "input", fault.place)
    return p.Error(str(fault) if isinstance(fault, GameError) else described(fault))


class Host:
    """Checks requests and passes them to one game."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._size: tuple[float, ...] | None = None
        self._frame = 0
        self._snapshots: dict[int, Any] = {}
        self._numbers = count(1)

    def replies(self, request: p.Request) -> Iterator[p.Message]:
        try:
            if self._size is None and not isinstance(request, p.Load):
                raise InputError("load a scenario first")
            if isinstance(request, p.Run):
                yield from self._run(number(request.frames, "frames", (), 1, MAX_RUN))
            else:
                yield self._reply(request)
        except Exception as fault:  # a game's bug reaches the user as an error, not a hang
            yield _error(fault)

    def _reply(self, request: p.Request) -> p.Message:
        game, schema = self.game, self.game.schema
        match request:
            case p.Load(data, seed):
                scenario = game.checked_scenario(data)
                if scenario.fog and "fog" not in game.capabilities:
                    raise InputError(f"{schema.game} has no fog; remove this key", ("fog",))
                game.load(scenario, seed)
            case p.Query(entity, attribute):
                state = State.of(schema, game.observe().entities)
                return p.Answer(state.get(entity, pick(attribute, schema.attribute, "attribute")))
            case p.Order(commands):
                reader = Reader(schema, None, self._size or ())
                for command in [reader.checked(tuple(words)) for words in commands]:
                    game.order(command)
                return p.Ordered()
            case p.Say(words):
                game.say(words)
                return p.Ordered()
            case p.Snapshot():
                return self._snapshot()
            case p.Restore(key):
                if key not in self._snapshots:
                    raise InputError(f"no snapshot {key}; the latest {MAX_SNAPSHOTS} are kept")
                game.restore(self._snapshots[key])
            case p.Edit():
                game.edit(self._checked(request))
        view = game.observe()
        self._size, self._frame = view.size, view.frame
        return view

    def _run(self, frames: int) -> Iterator[p.Frames]:
        last, more = self._frame + frames, True
        while more:
            chunk = self.game.run(last - self._frame)
            self._frame = chunk.frame
            more = chunk.more = chunk.more and chunk.frame < last
            yield chunk

    def _snapshot(self) -> p.Saved:
        key = next(self._numbers)
        self._snapshots[key] = self.game.snapshot()
        self._snapshots.pop(key - MAX_SNAPSHOTS, None)
        return p.Saved(key)

    def _checked(self, edit: p.Edit) -> p.Edit:
        schema = self.game.schema
        units = checked_units(edit.place, schema, self._size or (), "place")
        return p.Edit(edit.remove, units, checked_resources(edit.resources, schema))
