"""The language's conditions and effects in plain words."""

from collections.abc import Iterable

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import AHEAD, FACED, METRICS, NEARBY, OCCUPANT
from drillmaster.kb.events import Event
from drillmaster.kb.notation import effects_of, expression
from drillmaster.kb.relations import text
from drillmaster.kb.schema import HEADINGS, SIDES, TERRAIN, Schema
from drillmaster.kb.state import THE

COMPARISONS = {"=": "is", "<": "is below", "<=": "is at most", ">": "is above", ">=": "is at least"}
PREPOSITIONS = ("at", "in", "on", "under", "above", "below", "inside", "near", "with")


def listed(phrases: list[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, (", ".join(phrases[:-1]), *phrases[-1:])))


class Wording:
    """Brackets keep a nested condition or effect apart from what follows it."""

    def __init__(self, schema: Schema, event: Event) -> None:
        signature = schema.command.get(event.command)
        variables = [p.variable for p in signature.parameters] if signature else []
        self.schema, self._effects = schema, effects_of(event.effects, schema)
        self.names = {v: f"the {v[1:]}" for v in variables if len(v) > 2}  # not "the a"
        axes = [signature.variable(axis) for axis in "xy"] if signature else []
        self._point = tuple(t.Var(axis) for axis in axes if axis)  # at which the command aims

    def effects(self, effects: Iterable[t.Effect]) -> str:
        return listed(list(map(self._effect, effects))) or "nothing happens"

    def noun(self, fluent: t.Fluent) -> str:
        if fluent.symbol == self.schema.role.get("existence"):
            return f"whether {self._term(fluent.args[0])} is there"
        return self._term(fluent)

    def _flag(self, fluent: t.Term, holds: bool) -> str | None:
        """An attribute of one word reads as an adjective."""
        match fluent:
            case t.Fluent(symbol, (_,)) if symbol == self.schema.role.get("over"):
                return f"the game is {'' if holds else 'not '}over"
            case t.Fluent(symbol, (owner,)) if symbol in self.schema.attribute and symbol.isalpha():
                return f"{self._owner(owner)} is {'' if holds else 'not '}{symbol}"
            case t.Fluent(symbol, (owner, kind)) if self._is_word(symbol, NEARBY):
                return f"{self._owner(owner)} is {'' if holds else 'not '}by a {self._term(kind)}"
        return None

    def _destination(self, effect: t.Effect, owner: t.Term) -> str | None:
        """If it is one of two that put the owner in front of the player, or at the command's point."""
        ahead = [t.Fluent(symbol, (t.Const(self.schema.player),)) for symbol in AHEAD]
        places: dict[str, Iterable[t.Term]] = {"the cell ahead": ahead, "the point": self._point}
        for name, place in places.items():
            axes = zip(self.schema.position, place, strict=False)
            pair = [t.Assign(t.Fluent(axis, (owner,)), value) for axis, value in axes]
            if effect in pair and all(each in self._effects for each in pair):
                return name
        return None

    def _gap(self, term: t.Term) -> str | None:
        """If it is the sum of the distances, along x and along y, from an entity to the point."""
        for owner in (
            node.args[0] for node in t.nodes(term) if isinstance(node, t.Fluent) and node.args
        ):
            axes = zip(self.schema.position, self._point, strict=False)
            sides = (t.Arithmetic("-", (t.Fluent(axis, (owner,)), value)) for axis, value in axes)
            if term == t.Arithmetic("+", tuple(t.Arithmetic("abs", (side,)) for side in sides)):
                return f"the manhattan distance from {self._owner(owner)} to the point"
        return None

    def _is_tie(self, symbol: str, value: t.Term | None = None) -> bool:
        """Whether it reads as "the van is at the depot", or "the player is carrying the key"."""
        is_word = symbol in PREPOSITIONS or symbol.endswith("ing")
        is_same = isinstance(value, t.Fluent) and value.symbol == symbol
        return is_word and not is_same and self.schema.kinds.get(symbol) == "entity"

    def _heading(self, x: t.Term, y: t.Term) -> str | None:
        """Where the cell is, if it is an entity's own or next to that."""
        owners = (node.args[0] for node in t.nodes(x) if isinstance(node, t.Fluent) and node.args)
        if (owner := next(owners, None)) is None:
            return None
        axes = [t.Fluent(axis, (owner,)) for axis in self.schema.position]
        if axes == [x, y]:
            return f"under {self._owner(owner)}"
        whose = "" if owner == t.Const(self.schema.player) else f" of {self._term(owner)}"
        for name, steps in HEADINGS.items():
            ends = (
                t.Arithmetic("+" if step > 0 else "-", (axis, t.ONE)) if step else axis
                for axis, step in zip(axes, steps, strict=False)
            )
            if tuple(ends) == (x, y):
                return f"to the {name}{whose}"
        return None

    def _is_word(self, symbol: str, *words: str) -> bool:
        """The game's own symbols come before those of the language."""
        return symbol in words and symbol not in self.schema.kinds

    def _effect(self, effect: t.Effect) -> str:
        match effect:
            case t.Assign(fluent, value) if self.schema.kinds.get(fluent.symbol) == "flag":
                if fluent.symbol == self.schema.role.get("existence") and value != t.ONE:
                    return f"{self._term(fluent.args[0])} is gone"
                if state := self._flag(fluent, value == t.ONE):
                    return state.replace(" is ", " is now ", 1).replace(" now not ", " no longer ")
                return f"{_text(fluent)} {'comes to hold' if value == t.ONE else 'no longer holds'}"
            case t.Assign(t.Fluent(_, (owner,))) if place := self._destination(effect, owner):
                return f"{self._owner(owner)} gets to {place}"
            case t.Assign(t.Fluent(symbol, (owner,)), value) if self._is_tie(symbol, value):
                return f"{self._owner(owner)} is now {symbol} {self._term(value)}"
            case t.Assign(fluent, value):
                return f"{self._term(fluent)} becomes {self._term(value)}"
            case t.Increase(fluent, amount, sign, limit):
                verb, way = ("rises", "up") if sign > 0 else ("falls", "down")
                stop = "" if limit is None else f" ({way} to {self._term(limit)})"
                return f"{self._term(fluent)} {verb} by {self._term(amount)}{stop}"
            case t.Vary(fluent):
                return f"{self._term(fluent)} may change"
            case t.Create(variable, t.Const(name)):
                return f"a {name} {variable.name} appears"
            case t.Create(variable, kind):
                return f"an entity {variable.name} appears whose type is {self._term(kind)}"
            case t.When(condition, effects):
                return f"[when {self.condition(condition)}, {self.effects(effects)}]"
            case t.Each(variable, kind, effects):
                self.names[variable.name] = f"that {kind}"
                return f"[for each {kind}, {self.effects(effects)}]"
            case t.Chance(branches):
                ways = (
                    f"with probability {self._term(b.probability)}, {self.effects(b.effects)}"
                    for b in branches
                )
                return f"[{'; or '.join(ways)}]"

    def part(self, term: t.Term) -> str:
        inner = term.part if isinstance(term, t.Not) else term
        nested = isinstance(inner, t.And | t.Or | t.Exists | t.ForAll)
        return f"[{self.condition(term)}]" if nested else self.condition(term)

    def condition(self, term: t.Term) -> str:
        match term:
            case t.Compare("=", t.Fluent(t.TYPE, (owner,)), t.Const(kind)):
                return f"{self._term(owner)} is a {kind}"
            case t.Compare(
                "=", t.Fluent(symbol, (t.Const(self.schema.player),)), t.Const(t.NOTHING)
            ) if self._is_word(symbol, FACED):
                return "nothing stands ahead"
            case t.Compare("=", t.Fluent(symbol, place), t.Const(t.NOTHING)) if (
                self._is_word(symbol, OCCUPANT) and place == self._point
            ):
                return "the point is free"
            case t.Compare("=", t.Fluent(symbol, (owner,)), value) if self._is_tie(symbol, value):
                return f"{self._owner(owner)} is {symbol} {self._term(value)}"
            case t.Compare(op, left, right):
                return f"{self._term(left)} {COMPARISONS[op]} {self._term(right)}"
            case t.Not(t.Compare("=", left, right)):
                return f"{self._term(left)} is not {self._term(right)}"
            case t.Or((t.Compare("=", left, _), *_) as parts) if all(
                isinstance(p, t.Compare) and (p.op, p.left) == ("=", left) for p in parts
            ):
                values = [self._term(p.right) for p in parts if isinstance(p, t.Compare)]
                return f"{self._term(left)} is {listed(values, 'or')}"
            case t.And(parts) | t.Or(parts) if parts:
                return (" and " if isinstance(term, t.And) else " or ").join(map(self.part, parts))
            case t.Exists(variable, kind, body) | t.Not(t.Exists(variable, kind, body)):
                which = "" if body == t.TRUE else f" {variable.name} where {self.condition(body)}"
                return f"there is {'no' if isinstance(term, t.Not) else 'some'} {kind}{which}"
            case t.ForAll(variable, kind, given, body):
                which = "" if given == t.TRUE else f" where {self.part(given)}"
                return f"for every {kind} {variable.name}{which}, {self.condition(body)}"
            case t.Not(t.And() | t.Or() | t.ForAll() as part):
                return f"it is not so that {self.condition(part)}"
            case t.Not(part):
                return self._flag(part, False) or f"{_text(part)} does not hold"
        return self._flag(term, True) or f"{_text(term)} holds"

    def _term(self, term: t.Term) -> str:
        player = t.Const(self.schema.player)
        match term:
            case t.Var(name):
                return self.names.get(name, name)
            case t.Fluent(symbol, (t.Const(self.schema.player),)) if self._is_word(symbol, FACED):
                return "the thing ahead"
            case t.Fluent(symbol, (owner,)) if self._is_word(symbol, *AHEAD):
                return f"the {symbol[-1]} ahead" + f" of {self._term(owner)}" * (owner != player)
            case t.Fluent(symbol, (t.Fluent(x, (a,)), t.Fluent(y, (b,)))) if (
                symbol == TERRAIN and (x, y) == AHEAD and a == b == player
            ):
                return "the cell ahead"
            case t.Fluent(symbol, (a, b)) if self._is_word(symbol, *METRICS):
                kind = "" if symbol == "distance" else f"{symbol} "
                return f"the {kind}distance from {self._owner(a)} to {self._owner(b)}"
            case t.Fluent(symbol, (x, y)) if (
                symbol == TERRAIN or self._is_word(symbol, OCCUPANT)
            ) and (side := self._heading(x, y)):
                return f"{'the cell' if symbol == TERRAIN else 'what stands'} {side}"
            case t.Fluent(symbol, ()) if self._is_word(symbol, *SIDES):
                return symbol.replace("map_", "the map's ")
            case t.Fluent(symbol, place) if symbol == TERRAIN and place == self._point:
                return "the point's ground"
            case t.Arithmetic() if gap := self._gap(term):
                return gap
            case t.Arithmetic("+" | "-" as op, (a, t.Const() | t.Fluent() as b)):
                return f"{self._term(a)} {'plus' if op == '+' else 'less'} {self._term(b)}"
            case t.About(inner, tolerance):
                return f"{self._term(inner)}, give or take {tolerance:g}"
            case t.Fluent(symbol, (t.Const(self.schema.player),)) if symbol in self.schema.stocks:
                return f"the stock of {symbol}"
            case t.Fluent(symbol, (owner,)) if self._is_tie(symbol):
                return f"what {self._owner(owner)} is {symbol}"
            case t.Fluent(symbol, (owner,)) if symbol in (t.TYPE, *self.schema.attribute):
                whose = self._owner(owner)
                return f"the {symbol} of {whose}" if whose.count(" ") > 1 else f"{whose}'s {symbol}"
            case t.Fluent(symbol, (kind,)) if symbol == THE and THE not in self.schema.kinds:
                return f"the only {_text(kind)}"
        return _text(term)

    def _owner(self, term: t.Term) -> str:
        return "the player" if term == t.Const(self.schema.player) else self._term(term)


def _text(term: t.Term) -> str:
    return text(expression(term))
