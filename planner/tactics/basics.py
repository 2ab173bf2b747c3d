"""The game's own commands that a tactic gives, each found by the effect that it was seen to have."""

from collections.abc import Callable

from kb.errors import InputError
from kb.events import Event, Knowledge
from kb.relations import Command, Id, is_variable
from kb.situation import CLEARS
from kb.state import Point, State


class Basics:
    def __init__(self, knowledge: Knowledge | None) -> None:
        events = knowledge.events if knowledge else ()
        self._known = [
            (e, knowledge.schema.command[e.command]) for e in events if knowledge and e.success
        ]
        self._walk = self._first(_arrives)
        self._march = self._first(lambda event: _arrives(event) and CLEARS in event.side_effects)
        self._kill = self._first(lambda event: event.effects[0][0] == "not", "entity")
        if not (self._walk and self._kill):
            raise InputError(
                "a tactic needs a knowledge base that knows how to walk and to attack; learn those first"
            )

    def command(self, unit: Id, aim: Id | Point, state: State) -> Command:
        """Walks to a point, or goes for an enemy."""
        if isinstance(aim, tuple):
            return state.schema.order(self._walk, unit, point=aim)
        return state.schema.order(self._kill, unit, aim)

    def march(self, unit: Id, point: Point, state: State) -> Command:
        """Walks to a point and, if a command is known that does, fights on the way."""
        return state.schema.order(self._march or self._walk, unit, point=point)

    def _first(self, serves: Callable[[Event], bool], kind: str = "x") -> str:
        """The first command with such a success event, and with a parameter of that kind."""
        for event, signature in self._known:
            if not signature.tactic and signature.variable(kind) and serves(event):
                return event.command
        return ""


def _arrives(event: Event) -> bool:
    return any(effect[0] == "=" and is_variable(effect[2]) for effect in event.effects)
