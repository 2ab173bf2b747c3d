"""Events in plain words."""

from collections.abc import Iterable

from drillmaster import rts_words
from drillmaster.kb import terms as t
from drillmaster.kb.events import OTHERWISE, WORLD, Event
from drillmaster.kb.notation import expression
from drillmaster.kb.operators import Operator
from drillmaster.kb.relations import text
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import THE
from drillmaster.priors.rts import is_rts

ANY_COMMAND = "(world)"  # stands where a world event has no command; no command can be called so
COMPARISONS = {"=": "is", "<": "is below", "<=": "is at most", ">": "is above", ">=": "is at least"}


def command_of(event: Event) -> str:
    return ANY_COMMAND if event.command == WORLD else event.command


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def evidence(event: Event) -> str:
    """The executions in which it occurred, of those that met its preconditions if that is known."""
    if not event.tried:
        return counted(event.support, "execution")
    return f"{event.matched:,} of {counted(event.tried, 'execution')}"


def share(part: int, whole: int) -> str:
    """Only all is 100%, and only none is 0%."""
    percent = round(100 * part / whole)
    return f"{min(99, max(1, percent)) if 0 < part < whole else percent}%"


def sentence(event: Event, schema: Schema) -> str:
    if is_rts(schema):
        whole = rts_words.clause(event, schema)
    elif OTHERWISE in event.preconditions:
        whole = "nothing comes of it if no success event applies"
    else:
        whole = Wording(schema, event).clause()
    return f"{whole[0].upper()}{whole[1:]}."


def results(event: Event, schema: Schema) -> str:
    """What the event does; in a game of the RTS prior, the chief part of that."""
    if is_rts(schema):
        return rts_words.effect(event.effects[-1], schema)
    wording = Wording(schema, event)
    return wording.effects(wording.operator.effects)


class Wording:
    """Brackets keep a nested condition or effect apart from what follows it."""

    def __init__(self, schema: Schema, event: Event) -> None:
        self.schema, self.operator = schema, Operator.of(event, schema)
        signature = schema.command.get(event.command)
        self._parameters = {p.variable for p in signature.parameters} if signature else set()

    def clause(self) -> str:
        result = self.effects(self.operator.effects)
        needs = " and ".join(map(self._part, t.conjuncts(self.operator.condition)))
        return f"{result} if {needs}" if needs else result

    def effects(self, effects: Iterable[t.Effect]) -> str:
        *first, last = [*map(self._effect, effects)] or ["nothing comes of it"]
        return f"{', '.join(first)} and {last}" if first else last

    def _effect(self, effect: t.Effect) -> str:
        match effect:
            case t.Assign(fluent, value) if self.schema.kinds.get(fluent.symbol) == "flag":
                if fluent.symbol == self.schema.role.get("existence") and value != t.ONE:
                    return f"{self._term(fluent.args[0])} is gone"
                return f"{_text(fluent)} {'comes to hold' if value == t.ONE else 'ends'}"
            case t.Assign(fluent, value):
                return f"{self._term(fluent)} becomes {self._term(value)}"
            case t.Increase(fluent, amount, sign, limit):
                verb, way = ("rises", "up") if sign > 0 else ("falls", "down")
                stop = "" if limit is None else f" ({way} to {self._term(limit)})"
                return f"{self._term(fluent)} {verb} by {self._term(amount)}{stop}"
            case t.Vary(fluent):
                return f"{self._term(fluent)} may change"
            case t.Create(variable, kind):
                return f"an entity {variable.name} appears whose type is {self._term(kind)}"
            case t.When(condition, effects):
                return f"[when {self._condition(condition)}, {self.effects(effects)}]"
            case t.Each(variable, kind, effects):
                return f"[for each {kind} {variable.name}, {self.effects(effects)}]"
            case t.Chance(branches):
                ways = (
                    f"with probability {self._term(b.probability)}, {self.effects(b.effects)}"
                    for b in branches
                )
                return f"[{'; or '.join(ways)}]"

    def _part(self, term: t.Term) -> str:
        inner = term.part if isinstance(term, t.Not) else term
        nested = isinstance(inner, t.And | t.Or | t.Exists | t.ForAll)
        return f"[{self._condition(term)}]" if nested else self._condition(term)

    def _condition(self, term: t.Term) -> str:
        match term:
            case t.Compare(op, left, right):
                return f"{self._term(left)} {COMPARISONS[op]} {self._term(right)}"
            case t.Not(t.Compare("=", left, right)):
                return f"{self._term(left)} is not {self._term(right)}"
            case t.And(parts) | t.Or(parts) if parts:
                return (" and " if isinstance(term, t.And) else " or ").join(map(self._part, parts))
            case t.Exists(variable, kind, body) | t.Not(t.Exists(variable, kind, body)):
                which = "" if body == t.TRUE else f" {variable.name} where {self._condition(body)}"
                return f"there is {'no' if isinstance(term, t.Not) else 'some'} {kind}{which}"
            case t.ForAll(variable, kind, given, body):
                which = "" if given == t.TRUE else f" where {self._part(given)}"
                return f"for every {kind} {variable.name}{which}, {self._condition(body)}"
            case t.Not(t.And() | t.Or() | t.ForAll() as part):
                return f"it is not so that {self._condition(part)}"
            case t.Not(part):
                return f"{_text(part)} does not hold"
        return f"{_text(term)} holds"

    def _term(self, term: t.Term) -> str:
        match term:
            case t.Var(name) if name in self._parameters and len(name) > 2:  # not "the a"
                return f"the {name[1:]}"
            case t.About(inner, tolerance):
                return f"{self._term(inner)}, give or take {tolerance:g}"
            case t.Fluent(symbol, (t.Const(self.schema.player),)) if symbol in self.schema.stocks:
                return f"the stock of {symbol}"
            case t.Fluent(symbol, (owner,)) if symbol in (t.TYPE, *self.schema.attribute):
                return f"{self._term(owner)}'s {symbol}"
            case t.Fluent(symbol, (kind,)) if symbol == THE and THE not in self.schema.kinds:
                return f"the only {_text(kind)}"
        return _text(term)


def _text(term: t.Term) -> str:
    return text(expression(term))
