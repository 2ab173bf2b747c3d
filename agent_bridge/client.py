"""Drillmaster's end of the protocol. Every fault of the agent becomes a GameError."""

import socket
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from operator import itemgetter
from typing import Any, TypeVar

import msgspec

from drillmaster.agent_bridge import protocol as p
from drillmaster.agent_bridge.dialects import standardised
from drillmaster.agent_bridge.facts import cells_of, facts_of
from drillmaster.kb.errors import GameError, InputError
from drillmaster.kb.facts import fact_problems
from drillmaster.kb.relations import Command, Id, Value
from drillmaster.kb.scenario import Scenario
from drillmaster.kb.soundness import schema_problems, value_problems
from drillmaster.kb.state import State, by_fluent

R = TypeVar("R", bound=p.Message)

MAX_CHANGES = 3_000_000


class Client:
    def __init__(self, address: str, timeout: float = p.TIMEOUT, name: str = "") -> None:
        """Errors call the agent by `name`, if Drillmaster started it, and else by its address."""
        host, _, port = address.rpartition(":")
        if not (host and port.isdecimal() and int(port) < 65536):
            raise InputError(f"{address!r} is no address; write HOST:PORT, such as 127.0.0.1:7654")
        self.address, self._timeout = address, timeout
        self._name = name or f"the game's agent at {address}"
        with self._explained():
            link = socket.create_connection((host.strip("[]"), int(port)), timeout)
        self._channel = p.Channel(link, p.Reply, timeout)
        self._standardised = partial(standardised, kinds={})
        try:
            welcome = self._ask(p.Hello(p.VERSION), p.Welcome)
            if welcome.version != p.VERSION:
                raise self._fault(f"speaks protocol {welcome.version}, not {p.VERSION}")
            self._refuse(schema_problems(welcome.schema))
        except BaseException:
            self.close()
            raise
        self.schema, self.capabilities = welcome.schema, welcome.capabilities
        self._standardised = partial(standardised, kinds=self.schema.kinds)

    def close(self) -> None:
        self._channel.close()

    def load(self, scenario: Scenario, seed: int = 0) -> State:
        data: dict[str, Any] = msgspec.to_builtins(scenario)
        data |= data.pop("settings", {})
        return self._state(p.Load(data, seed))

    def observe(self) -> State:
        return self._state(p.Observe())

    def query(self, entity: Id, attribute: str) -> Value | None:
        return self._ask(p.Query(entity, attribute), p.Answer).value

    def order(self, commands: Iterable[Command]) -> None:
        self._ask(p.Order([list(command) for command in commands]), p.Ordered)

    def say(self, text: str) -> None:
        self._ask(p.Say(text), p.Ordered)

    def run(self, frames: int) -> p.Frames:
        """The whole run, its chunks joined."""
        run = self._ask(p.Run(frames), p.Frames)
        for _ in range(frames):
            if len(run.changes) + len(run.facts) + len(run.terrain) > MAX_CHANGES:
                raise self._fault(f"sent over {MAX_CHANGES:,} changes in one run")
            if not run.more:
                self._refuse(value_problems(self.schema, map(itemgetter(2, 3), run.changes)))
                self._refuse(fact_problems(self.schema, run.facts + cells_of(run)))
                return run
            chunk = self._reply(p.Frames)
            run.frame, run.ended, run.more = chunk.frame, chunk.ended, chunk.more
            run.changes += chunk.changes
            run.heard += chunk.heard
            run.facts += chunk.facts
            run.terrain += chunk.terrain
        raise self._fault("sent more chunks than frames")

    def snapshot(self) -> int:
        return self._ask(p.Snapshot(), p.Saved).snapshot

    def restore(self, snapshot: int) -> State:
        return self._state(p.Restore(snapshot))

    def edit(self, edit: p.Edit) -> State:
        return self._state(edit)

    def _state(self, request: p.Message) -> State:
        view = self._ask(request, p.View)
        if not all("id" in entity for entity in view.entities):
            raise self._fault("sent an entity without an id")
        self._refuse(
            value_problems(self.schema, (pair for e in view.entities for pair in e.items()))
        )
        self._refuse(fact_problems(self.schema, view.facts + cells_of(view)))
        state = State.of(self.schema, view.entities, view.size, view.frame)
        state.fog = view.fog
        state.facts = by_fluent(facts_of(self.schema, view))
        return state

    def _ask(self, request: p.Message, kind: type[R]) -> R:
        with self._explained():
            self._channel.send(request)
        return self._reply(kind)

    def _reply(self, kind: type[R]) -> R:
        with self._explained():
            reply = self._channel.receive(self._standardised)
        if isinstance(reply, p.Error):
            if reply.kind == "input":
                raise InputError(reply.message, reply.place)
            raise self._fault(f"failed: {reply.message}")
        if not isinstance(reply, kind):
            raise self._fault(f"sent {type(reply).__name__} where {kind.__name__} was due")
        return reply

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            problem = f"gave no answer in {self._timeout:g} s; restart it, or raise --timeout"
            raise self._fault(problem) from None
        except OSError as fault:
            raise self._fault(f"is not there ({fault}); start it, then run this again") from None
        except ValueError as fault:
            raise self._fault(f"broke the protocol ({fault})") from None

    def _refuse(self, problems: Iterator[str]) -> None:
        for problem in problems:
            raise self._fault(f"broke the protocol: {problem}")

    def _fault(self, problem: str) -> GameError:
        return GameError(f"{self._name} {problem}")
