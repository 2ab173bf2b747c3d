"""What the events of a command say of given states."""

from collections.abc import Sequence

from drillmaster.kb.events import OTHERWISE, Event, Precondition
from drillmaster.kb.notation import term_of
from drillmaster.kb.operators import Operator, condition_of
from drillmaster.kb.relations import Expr, Value
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Trace
from drillmaster.learner.intake import timeline_of
from drillmaster.learner.replay import replay
from drillmaster.learner.timeline import Floats, Mask
from drillmaster.learner.transitions import Transitions


class Starts:
    """The states in which some traces of one command began. Each result has an item a trace."""

    def __init__(self, schema: Schema, traces: Sequence[Trace]) -> None:
        timeline, name = timeline_of(schema, enumerate(traces)), traces[0].command[0]
        self._schema, self._seen = schema, Transitions.of(timeline, name, timeline.steps[name])

    def values(self, expr: Expr) -> list[Value | None]:
        """None where it is not known."""
        decoded = self._seen.timeline.codes.decoded
        codes = self._seen.before.value(term_of(expr, self._schema))
        return [decoded(code) if code == code else None for code in codes]

    def holds(self, precondition: Precondition) -> Mask:
        return self._seen.before.holds(condition_of(precondition, self._schema))

    def chances(self, events: Sequence[Event]) -> list[Floats]:
        """Of each of the command's events. The fail event has what the others leave over."""
        acting = [event for event in events if OTHERWISE not in event.preconditions]
        operators = [Operator.of(event, self._schema) for event in acting]
        rows = replay(operators, [], self._seen).chances
        return [rows[acting.index(event) if event in acting else -1] for event in events]
