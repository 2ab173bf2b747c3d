"""Where knowledge is thin, and what a further stage or recording should contain."""

from collections.abc import Iterable, Iterator

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD, Event, Knowledge, Precondition
from drillmaster.kb.notation import expression
from drillmaster.kb.operators import Operator
from drillmaster.kb.relations import text
from drillmaster.kb.store import Entry
from drillmaster.priors.rts import is_rts
from drillmaster.render.english import phrases, rts
from drillmaster.render.english.sentences import gist

FEW = 3
WIDE = 0.18
LISTED = 5
WITHOUT_FAILURES = ("microrts-replay",)  # games whose files leave out what came to nothing


def gaps(knowledge: Knowledge, entries: Iterable[Entry] = ()) -> list[str]:
    """The bank's `entries` show whether the game is played, or only watched."""
    watched = {entry.purpose for entry in entries} == {"watch"}
    adviser = Adviser(knowledge, watched or any(event.steps for event in knowledge.events))
    found = (
        f"{name or phrases.ANY_COMMAND}: {gap}"
        for name in (*knowledge.by_command, WORLD)
        for gap in adviser.gaps(name)
    )
    return list(dict.fromkeys(found))


class Adviser:
    def __init__(self, knowledge: Knowledge, watched: bool) -> None:
        self.knowledge, self.schema, self.watched = knowledge, knowledge.schema, watched
        self.add = "Watch a recording" if watched else "Add a stage"
        self.can_fail = self.schema.game not in WITHOUT_FAILURES

    def gaps(self, command: str) -> Iterator[str]:
        events = [event for event in self.knowledge.events if event.command == command]
        if command != WORLD:
            yield from self._extremes(command, events)
            yield from self._unpredicted(command, events)
        for event in events:
            yield from self._scant(event)
            yield from self._of_prior(event) if is_rts(self.schema) else self._unknown(event)

    def _extremes(self, command: str, events: list[Event]) -> Iterator[str]:
        if not events and not self.knowledge.executions.get(command):
            tried = "seen" if self.watched else "tried"
            if not self.schema.command[command].tactic:
                yield f"it has never been {tried}. {self.add} that uses it."
        elif not any(event.success for event in events):
            advice = self.add if self.watched else "Add an easier stage,"
            yield f"it has never worked. {advice} with all that it might need."
        elif not self.can_fail:
            return
        elif all(event.success for event in events) and not any(self._misses(events)):
            advice = f"{self.add} in which it should fail."
            yield f"it has never failed, so its limits are unknown. {advice}"
        elif presumed := self._presumed(command, events):
            needs = _listed([str(need) for need in presumed])
            yield f"no failure shows that it needs {needs}. {self.add} that lacks one alone."

    def _presumed(self, command: str, events: list[Event]) -> list[Precondition]:
        """Less what is as good as certain: that its entities exist, and the actor's type."""
        signature, existence = self.schema.command[command], self.schema.role.get("existence")
        plain = [(existence, parameter.variable) for parameter in signature.parameters]
        plain.append((t.TYPE, signature.variable("actor") or ""))
        needs = dict.fromkeys(p for event in events if event.tried for p in event.preconditions)
        return [need for need in needs if not need.confirmed and need.quantity not in plain]

    def _unpredicted(self, command: str, events: list[Event]) -> Iterator[str]:
        executions = self.knowledge.executions.get(command, 0)
        advice = f"Unless that is chance, {self.add.lower()} that sets those cases apart."
        if misses := list(self._misses([event for event in events if event.formula is None])):
            missed, tried = max(misses)
            yield (
                f"it fails for no known cause: {missed:,} of the {tried:,} executions that met "
                f"an event's preconditions did not have its effects. {advice}"
            )
        elif (predicted := self.knowledge.predicted.get(command, executions)) < executions:
            counts = f"{predicted:,} of {phrases.counted(executions, 'execution')}"
            yield f"its events predict only {counts}. {advice}"

    def _misses(self, events: list[Event]) -> Iterator[tuple[int, int]]:
        """For each draw, the executions that had none of its outcomes, and all that made it."""
        draws: dict[object, list[Event]] = {}
        for event in (event for event in events if event.success):
            # The RTS prior's events are not alternatives: several may occur at once.
            draws.setdefault(event if is_rts(self.schema) else event.preconditions, []).append(
                event
            )
        for outcomes in draws.values():
            if (missed := outcomes[0].tried - sum(event.matched for event in outcomes)) > 0:
                yield missed, outcomes[0].tried

    def _scant(self, event: Event) -> Iterator[str]:
        kinds = list(event.arguments.values())
        if kinds and not event.success and not event.effects:
            yield f"it has never worked for {kinds[0]}. {self.add} with other makers and buildings."
        elif event.support < FEW and event.effects:
            can_edit = is_rts(self.schema) and not self.watched
            advice = (
                "Give its stage `experiments`." if can_edit else f"{self.add} that shows it again."
            )
            result = gist(event, self.schema)
            yield f'"{result}" rests on {phrases.counted(event.support, "execution")}. {advice}'

    def _unknown(self, event: Event) -> Iterator[str]:
        for node in t.nodes(Operator.of(event, self.schema).effects):
            if isinstance(node, t.Vary):
                fluent = text(expression(node.fluent))
                yield f"no rule is known for how {fluent} changes. {self.add} with other values."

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
