"""Keeps plans from resting on what is uncertain.

An effect that may or may not happen marks its fluent as unknown, and a sure assignment clears the
mark. No condition on a marked fluent is met. A fact that may have ended is also deleted, so a fact
that holds is always sure, and a goal that asks for it needs no mark.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

from drillmaster.kb import terms as t
from drillmaster.kb.pddl.export.logic import (
    Draft,
    Simple,
    Unsayable,
    all_of,
    fluents,
    literal,
    rewritten,
    shown,
    when,
    writes,
)
from drillmaster.kb.schema import Kind

MARK = "unknown "


def mark(fluent: t.Fluent) -> t.Fluent:
    return t.Fluent(MARK + fluent.symbol, fluent.args)


def marked(draft: Draft) -> list[t.Fluent]:
    """The fluents that the action may leave unknown."""
    marks = (e.fluent for e in writes(draft.effects) if e == t.Assign(e.fluent, t.ONE))
    return [
        t.Fluent(each.symbol.removeprefix(MARK), each.args)
        for each in dict.fromkeys(marks)
        if each.symbol.startswith(MARK)
    ]


class Doubts:
    """An action is unsayable if it would have to mark a symbol that is not `markable`."""

    def __init__(
        self,
        drafts: Sequence[Draft],
        kinds: Mapping[str, Kind],
        ppddl: bool,
        markable: Callable[[str], bool] = lambda _: True,
    ) -> None:
        self.kinds, self.ppddl, self.markable = kinds, ppddl, markable
        self.symbols: set[str] = set()
        chancy = (t.Chance, t.Vary)
        spreading = any(isinstance(node, chancy) for d in drafts for node in t.nodes(d.effects))
        while spreading:  # doubt spreads through the conditions and the values of effects
            found = set(self.symbols)
            for draft in drafts:
                with suppress(Unsayable):
                    found.update(fluent.symbol for fluent in marked(self.resolved(draft)))
            spreading, self.symbols = found != self.symbols, found

    def resolved(self, draft: Draft) -> Draft:
        effects = self._effects(draft.effects, sure=True)
        return draft._replace(condition=self.surely(draft.condition), effects=effects)

    def surely(self, condition: t.Term) -> t.Term:
        return rewritten(condition, self._literal) if self._marks(condition) else condition

    def _marks(self, tree: object) -> list[t.Term]:
        return [mark(f) for f in fluents(tree) if f.symbol in self.symbols] if self.symbols else []

    def _literal(self, atom: t.Term, positive: bool) -> t.Term:
        if isinstance(atom, t.Reachable) and self._marks(atom.link):
            if not positive:
                raise Unsayable(f"it is not sure when {shown(atom)} fails")
            ends = atom.start, atom.goal
            sure = t.Reachable(*ends, atom.source, atom.target, atom.type, self.surely(atom.link))
            return all_of([sure, *map(t.Not, self._marks(ends))])
        marks = self._marks(atom.args if positive and isinstance(atom, t.Fluent) else atom)
        return all_of([literal(atom, positive), *map(t.Not, marks)])

    def _effects(self, effects: Iterable[t.Effect], sure: bool) -> tuple[t.Effect, ...]:
        return tuple(each for effect in effects for each in self._effect(effect, sure))

    def _effect(self, effect: t.Effect, sure: bool) -> tuple[t.Effect, ...]:
        match effect:
            case t.When(condition, inner) if self._marks(condition):
                known = self.surely(condition) if sure else t.FALSE
                possible = t.negation(self.surely(t.Not(condition)))
                unsure = when(all_of([possible, t.negation(known)]), self._effects(inner, False))
                return when(known, self._effects(inner, sure)) + unsure
            case t.When(condition, inner):
                return when(condition, self._effects(inner, sure))
            case t.Each(variable, kind, inner):
                return (t.Each(variable, kind, self._effects(inner, sure)),)
            case t.Chance(branches):
                if (
                    sure
                    and self.ppddl
                    and all(isinstance(b.probability, t.Const) for b in branches)
                ):
                    kept = (
                        t.Branch(b.probability, self._effects(b.effects, True)) for b in branches
                    )
                    return (t.Chance(tuple(kept)),)
                return self._effects((e for branch in branches for e in branch.effects), False)
            case t.Create():
                raise Unsayable("it is not sure how many entities it creates")
        return self._simple(effect, sure)

    def _simple(self, effect: Simple, sure: bool) -> tuple[t.Effect, ...]:
        fluent = effect.fluent
        if self._marks(fluent.args):
            raise Unsayable(f"it is not sure which {shown(fluent)} is")
        if not sure or isinstance(effect, t.Vary):
            return self._doubted(effect)
        assigns = isinstance(effect, t.Assign)
        done = (
            effect,
            *[t.Assign(mark(fluent), t.ZERO)] * (assigns and fluent.symbol in self.symbols),
        )
        marks = self._marks(effect.value if isinstance(effect, t.Assign) else effect.amount)
        if not marks:
            return done
        return when(all_of(map(t.Not, marks)), done) + when(
            t.disjunction(marks), self._doubted(effect)
        )

    def _doubted(self, effect: Simple) -> tuple[t.Effect, ...]:
        fluent = effect.fluent
        if not self.markable(fluent.symbol):
            raise Unsayable(f"it is not sure what becomes of {shown(fluent)}")
        may_end = self.kinds.get(fluent.symbol, "flag") == "flag" and effect != t.Assign(
            fluent, t.ONE
        )
        return (t.Assign(mark(fluent), t.ONE), *[t.Assign(fluent, t.ZERO)] * may_end)
