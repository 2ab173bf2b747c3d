"""The game's own commands that a tactic gives, each found by the effect that it was seen to have."""

from collections.abc import Callable

from drillmaster.kb.errors import InputError
from drillmaster.kb.events import Event, Knowledge
from drillmaster.kb.relations import Command, Id, is_variable
from drillmaster.kb.state import Point, State
from drillmaster.priors.rts.chance import applicability
from drillmaster.priors.rts.fights.model import model_of
from drillmaster.priors.rts.outlook import Outlook


class Basics:
    def __init__(self, knowledge: Knowledge | None) -> None:
        events = knowledge.events if knowledge else ()
        self._known = [
            (e, knowledge.schema.command[e.command]) for e in events if knowledge and e.success
        ]
        self._walk = self._first(_arrives)
        self._kill = self._first(lambda event: event.effects[0][0] == "not", "entity")
        self._menders: dict[str, list[Event]] = {}
        for event, signature in self._known:
            actors = dict(event.entities).get(signature.variable("actor") or "", ())
            for kind in actors if _restores(event) else ():
                self._menders.setdefault(kind, []).append(event)
        if not (knowledge and self._walk and self._kill):
            raise InputError(
                "a tactic needs a knowledge base that knows how to walk and to attack; learn those first"
            )
        self._knowledge, self.model = knowledge, model_of(knowledge)
        conduct = self.model.conduct
        self._march = self._first(lambda e: _arrives(e) and conduct(e.command) == "marches")

    def command(self, unit: Id, aim: Id | Point, state: State) -> Command:
        """Walks to a point, or goes for an enemy."""
        if isinstance(aim, tuple):
            return state.schema.order(self._walk, unit, point=aim)
        return state.schema.order(self._kill, unit, aim)

    def march(self, unit: Id, point: Point, state: State) -> Command:
        """Walks to a point and, if a command is known that does, fights on the way."""
        return state.schema.order(self._march or self._walk, unit, point=point)

    def mend(self, unit: Id, patient: Id, state: State) -> Command | None:
        """The command by which the unit is known to restore all of the patient's life."""
        for event in self._menders.get(state.get(unit, "type"), ()):
            command = state.schema.order(event.command, unit, patient)
            if applicability(event, Outlook(self._knowledge, state, command)) > 0.5:
                return command
        return None

    def is_mender(self, kind: str) -> bool:
        return kind in self._menders

    def _first(self, serves: Callable[[Event], bool], kind: str = "x") -> str:
        """The first command with such a success event, and with a parameter of that kind."""
        for event, signature in self._known:
            if not signature.tactic and signature.variable(kind) and serves(event):
                return event.command
        return ""


def _restores(event: Event) -> bool:
    return any(effect[0] == "=" and isinstance(effect[2], tuple) for effect in event.effects)


def _arrives(event: Event) -> bool:
    return any(effect[0] == "=" and is_variable(effect[2]) for effect in event.effects)
