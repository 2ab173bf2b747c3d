"""Where knowledge is thin, and what a further stage or recording should contain."""

from collections.abc import Iterable, Iterator

from msgspec.structs import astuple

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD, Event, Knowledge, Precondition
from drillmaster.kb.notation import expression
from drillmaster.kb.operators import Operator
from drillmaster.kb.relations import text
from drillmaster.kb.state import THE
from drillmaster.kb.store import Entry
from drillmaster.priors.rts import is_order
from drillmaster.render.english import phrases, rts
from drillmaster.render.english.sentences import gist

FEW = 3
WIDE = 0.18
LISTED = 5
ADVICE = {"stage": "Add a stage", "explore": "Explore a map", "watch": "Watch a recording"}


def gaps(knowledge: Knowledge, entries: Iterable[Entry] = ()) -> list[str]:
    """The bank's `entries` show whether the game is taught, explored or only watched."""
    ways = {e.purpose if e.purpose in ("watch", e.stage) else "stage" for e in entries}
    if any(event.steps for event in knowledge.events) and "stage" not in ways:
        ways = {"watch"}
    adviser = Adviser(knowledge, next((w for w in ADVICE if w in ways), "stage"))
    found = (
        f"{name or phrases.ANY_COMMAND}: {gap}"
        for name in (*knowledge.by_command, WORLD)
        for gap in adviser.gaps(name)
    )
    return list(dict.fromkeys([*adviser.general(), *found]))


class Adviser:
    def __init__(self, knowledge: Knowledge, way: str) -> None:
        self.knowledge, self.schema, self.watched = knowledge, knowledge.schema, way == "watch"
        self.add = ADVICE[way]
        # Recordings seldom hold failures, and some formats cannot.
        has_failed = any(not event.success for event in knowledge.events)
        self.can_fail = not self.watched or has_failed or any(self._misses(knowledge.events))

    def general(self) -> Iterator[str]:
        if self.knowledge.events and not self.can_fail:
            yield (
                "No recording shows a command failing, so a precondition is only what always held. "
                "If the game can be played, `explore` tests them."
            )
        for kind in self._only_ones():
            yield (
                f"Some events speak of the only {kind}, and do not apply where there are more. "
                f"If there can be, {self.add.lower()} with two."
            )

    def gaps(self, command: str) -> Iterator[str]:
        events = [event for event in self.knowledge.events if event.command == command]
        if command != WORLD:
            yield from self._whole(command, events)
        yield from self._scant(events)
        for event in events:
            yield from (self._of_prior if is_order(command, self.schema) else self._unknown)(event)

    def _only_ones(self) -> list[str]:
        if THE in self.schema.kinds:  # the game's own word
            return []
        events = (e for e in self.knowledge.events if not is_order(e.command, self.schema))
        operators = (Operator.of(event, self.schema) for event in events)
        nodes = t.nodes(tuple(astuple(operator) for operator in operators))
        terms = (expression(n) for n in nodes if isinstance(n, t.Fluent) and n.symbol == THE)
        return sorted({str(term[1]) for term in terms})

    def _whole(self, command: str, events: list[Event]) -> Iterator[str]:
        """At most one line, so that none contradicts another."""
        executions, add = self.knowledge.executions.get(command, 0), self.add.lower()
        counted = phrases.counted(executions, "execution")
        apart = f"Unless that is chance, {add} that sets those cases apart."
        if not executions and not events:
            if not self.schema.command[command].tactic:
                tried = "seen" if self.watched else "tried"
                yield f"it has never been {tried}. {self.add} that has a use for it."
        elif not any(event.success for event in events):
            yield f"it has never worked, in {counted}. If it can, {add} with all that it might need."
        elif misses := list(self._misses([event for event in events if event.formula is None])):
            missed, event = max(misses, key=lambda miss: miss[0])
            yield (
                f'"{gist(event, self.schema)}" did not come about in {missed:,} of the '
                f"{event.tried:,} executions that met its preconditions, for no known cause. {apart}"
            )
        elif (predicted := self.knowledge.predicted.get(command, executions)) < executions:
            yield f"its events predict only {predicted:,} of {counted}. {apart}"
        elif self.can_fail and all(event.success for event in events):
            yield f"it has never failed, in {counted}. If it can, {add} in which it does."
        elif self.can_fail and (presumed := self._presumed(command, events)):
            needs = _listed([str(need) for need in presumed])
            which = "one of them" if presumed[1:] else "that"
            yield f"no failure shows that it needs {needs}. {self.add} that lacks only {which}."

    def _presumed(self, command: str, events: list[Event]) -> list[Precondition]:
        """Less what is as good as certain: that its entities exist, and the actor's type."""
        signature, existence = self.schema.command[command], self.schema.role.get("existence")
        plain = [(existence, parameter.variable) for parameter in signature.parameters]
        plain.append((t.TYPE, signature.variable("actor") or ""))
        needs = dict.fromkeys(p for event in events if event.tried for p in event.preconditions)
        return [need for need in needs if not need.confirmed and need.quantity not in plain]

    def _misses(self, events: Iterable[Event]) -> Iterator[tuple[int, Event]]:
        """For each draw, the executions that had none of its outcomes, and one of those."""
        draws: dict[object, list[Event]] = {}
        for event in (event for event in events if event.success):
            # The RTS prior's events are not alternatives: several may occur at once.
            is_own = is_order(event.command, self.schema)
            draw = event if is_own else (event.command, event.preconditions)
            draws.setdefault(draw, []).append(event)
        for outcomes in draws.values():
            if (missed := outcomes[0].tried - sum(event.matched for event in outcomes)) > 0:
                yield missed, outcomes[0]

    def _scant(self, events: list[Event]) -> Iterator[str]:
        idle = [e for e in events if e.arguments and not e.success and not e.effects]
        if idle and any(event.success for event in events):
            kinds = _listed([str(next(iter(event.arguments.values()))) for event in idle])
            yield f"it has never worked for {kinds}. If it can, {self.add.lower()} with other makers and buildings."
        if few := [event for event in events if event.support < FEW and event.effects]:
            results = _listed([f'"{gist(event, self.schema)}"' for event in few])
            can_edit = is_order(few[0].command, self.schema) and self.add == ADVICE["stage"]
            advice = (
                "Give its stage `experiments`." if can_edit else f"{self.add} with more of that."
            )
            yield f"fewer than {FEW} executions show {results}. {advice}"

    def _unknown(self, event: Event) -> Iterator[str]:
        for node in t.nodes(Operator.of(event, self.schema).effects):
            if isinstance(node, t.Vary):
                fluent = text(expression(node.fluent))
                advice = f"Unless its cause is hidden, {self.add.lower()} with other values."
                yield f"no rule is known for what {fluent} becomes. {advice}"

    def _of_prior(self, event: Event) -> Iterator[str]:
        for need in (p for p in event.preconditions if p.spread >= WIDE):
            quantity = rts.phrase(need.quantity, self.schema).rstrip(",")
            yield f"a bound is vague. {self.add} in which {quantity} is near {need.bound:g}."
        narrowed = {p.quantity for p in event.preconditions if p.op == "in"}
        for variable, seen in event.entities if event.success else ():
            unmet = [kind for kind in self.schema.type_values if kind not in seen]
            if len(seen) < FEW and unmet and ("type", variable) not in narrowed:
                yield f"{variable} has only been {' or '.join(seen)}. {self.add} with {_listed(unmet)}"


def _listed(names: list[str]) -> str:
    return ", ".join(names[:LISTED]) + " ..." * (len(names) > LISTED)
