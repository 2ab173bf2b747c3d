"""A game's operators as a domain, a map as a problem, and a plan for it as commands.

Entities and names are all objects of one type. The operators of a command that never apply together
are separate actions, named for the arguments that they fix, as in `craft-pick`. Entity 3 is `u3`.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.events import Knowledge
from drillmaster.kb.notation import term_of
from drillmaster.kb.operators import Operator
from drillmaster.kb.pddl.domain import Domain, problem_text
from drillmaster.kb.pddl.export import world
from drillmaster.kb.pddl.export.cells import cell_facts
from drillmaster.kb.pddl.export.creation import NEXT, UNUSED, creations, with_spare_objects
from drillmaster.kb.pddl.export.doubts import Doubts
from drillmaster.kb.pddl.export.drafting import Drafting, Known
from drillmaster.kb.pddl.export.logic import THING, Draft, Unsayable, all_of, fluents, shown
from drillmaster.kb.pddl.export.outcomes import separated
from drillmaster.kb.pddl.export.plain import ENTITY
from drillmaster.kb.pddl.export.references import References
from drillmaster.kb.pddl.export.writing import Writer
from drillmaster.kb.pddl.names import KEYWORDS, Names, identifier
from drillmaster.kb.relations import Command, Relation, Value
from drillmaster.kb.schema import TERRAIN, Parameter, Signature
from drillmaster.kb.state import THE, State

SPARE = 24  # entities that a plan may create
NUMBERED = re.compile(r"u(-?\d{1,18})", re.IGNORECASE)


class Meaning(NamedTuple):
    """The command that an action stands for. Its variables are the action's first parameters."""

    command: str
    arguments: tuple[t.Term, ...]


class Translation:
    def __init__(self, knowledge: Knowledge, ppddl: bool = False) -> None:
        self.schema, self._drafting = knowledge.schema, Drafting(knowledge, live=True, ppddl=ppddl)
        self._plain, self._names = self._drafting.plain, Names([*KEYWORDS, THING, "map"])
        self._objects: dict[Value, str] = {}
        self._meanings: dict[str, Meaning] = {}
        drafts = self._with_world(list(self._drafts()))
        self._doubts = Doubts(drafts, self._plain.kinds, ppddl)
        self._writer = Writer(self._plain.kinds, self._symbol, self._object, self._names.of, THING)
        actions = [
            self._writer.action(References(self._plain.is_thing, tuple(d)).lowered(d))
            for d in self._drafting.resolved(drafts, self._doubts)
        ]
        self.domain = Domain(
            identifier(self.schema.game),
            [(THING, t.ANY)],
            [(name, THING) for name in self._objects.values()],
            actions=actions,
            omissions=self._drafting.omissions,
        )
        self._declare()

    def problem(self, state: State, goal: Relation) -> str:
        """Adds to the domain the symbols that only the goal has."""
        facts = self._name_objects(state)
        wanted = list(map(self._writer.condition, t.conjuncts(self._goal(goal))))
        self._declare()
        written = [self._fact(*fact) for fact in facts if fact[0].symbol in self._writer.arities]
        constants = dict(self.domain.constants)
        objects = [(name, THING) for name in self._objects.values() if name not in constants]
        return problem_text(self.domain.name, objects, written, wanted)

    def commands(self, words: Sequence[str], state: State) -> list[Command]:
        """What a step of a plan stands for: one command, or none if it is the world's turn."""
        actions = {action.name: action for action in self.domain.actions}
        name = pick(words[0], actions, "action")
        if len(words) - 1 > len(actions[name].parameters):
            raise InputError(f"{name} has too many arguments; give one step a line")
        if name not in self._meanings:
            return []
        command, arguments = self._meanings[name]
        if len(words) - 1 < sum(isinstance(each, t.Var) for each in arguments):
            raise InputError(f"{name} lacks an argument; copy the planner's line whole")
        self._name_objects(state)
        values = {word: value for value, word in self._objects.items()}
        given = (
            int(unit[1]) if (unit := NUMBERED.fullmatch(w)) else values[pick(w, values, "object")]
            for w in words[1:]
        )
        return [(command, *(a.value if isinstance(a, t.Const) else next(given) for a in arguments))]

    def _drafts(self) -> Iterator[Draft]:
        has_world = bool(self._drafting.knowledge.world)
        for name, signature in self.schema.command.items():
            known = self._drafting.known[name]
            if not known and has_world and not signature.parameters:
                self._meanings[action := self._name(name, "action")] = Meaning(name, ())
                yield Draft(action, {}, t.TRUE, ())  # it lets the world go on
            elif not known:
                self._drafting.note_idle(name)
            sets = [
                [known[at] for at in each] for each in separated([o.condition for _, o in known])
            ]
            fixed = [_fixed(signature, each) for each in sets]
            titles = ["-".join([name, *(str(c.value) for c in each.values())]) for each in fixed]
            for at, title in enumerate(titles):
                number = f"-{titles[: at + 1].count(title)}" if titles.count(title) > 1 else ""
                action = self._name(title + number, "action", name)
                with self._drafting.or_left_out(action):
                    yield self._draft(action, signature, fixed[at], sets[at])

    def _draft(
        self, name: str, signature: Signature, fixed: dict[t.Var, t.Const], known: list[Known]
    ) -> Draft:
        variables = {t.Var(p.variable): p for p in signature.parameters}
        free = {v: p for v, p in variables.items() if v not in fixed}
        ranges = [self._range(variable, parameter) for variable, parameter in free.items()]
        known = [(event, _given(operator, fixed)) for event, operator in known]
        draft = self._drafting.draft(name, dict.fromkeys(free, THING), known)
        for only in (f for f in fluents(tuple(draft)) if f.symbol == THE):
            if only.args[0] in self._created():
                raise Unsayable(f"{shown(only)} may come to be one of several")
        needs = t.conjuncts(draft.condition)
        typed = {n.left for n in needs if isinstance(n, t.Compare) and isinstance(n.right, t.Const)}
        implied = {t.Fluent(ENTITY, (v,)) for v in free if t.Fluent(t.TYPE, (v,)) in typed}
        ranges = [each for each in ranges if each not in implied]
        self._meanings[name] = Meaning(signature.name, tuple(fixed.get(v, v) for v in variables))
        return with_spare_objects(
            draft._replace(condition=all_of([*ranges, draft.condition])), self.schema
        )

    def _created(self) -> set[t.Term]:
        effects = tuple(o.effects for known in self._drafting.known.values() for _, o in known)
        return {creation.type for creation in creations(effects)}

    def _range(self, variable: t.Var, parameter: Parameter) -> t.Term:
        if parameter.kind in ("actor", "entity"):
            return self._plain.member(variable, parameter.type)
        if parameter.kind not in ("choice", "type"):
            raise Unsayable(f"its {parameter.name} is a number")
        names = parameter.choices if parameter.kind == "choice" else self.schema.type_values
        return t.disjunction(t.Compare("=", variable, t.Const(name)) for name in names)

    def _with_world(self, drafts: list[Draft]) -> list[Draft]:
        effects: tuple[t.Effect, ...] = ()
        with self._drafting.or_left_out("the world's events"):
            effects = self._drafting.world()
        if all(world.is_independent(draft, effects) for draft in drafts):
            return [world.with_world(draft, effects) for draft in drafts]
        return [*map(world.before_turn, drafts), world.turn(self._name("world", "turn"), effects)]

    def _goal(self, goal: Relation) -> t.Term:
        try:
            wanted = self._doubts.surely(self._plain.condition(term_of(goal, self.schema)))
        except Unsayable as reason:
            raise InputError(f"{reason}; give another --goal") from None
        if world.PENDING.symbol in self._writer.arities:
            wanted = all_of([wanted, t.Not(world.PENDING)])
        return References(self._plain.is_thing, wanted).condition(wanted)

    def _declare(self) -> None:
        self.domain.axioms = list(self._writer.axioms.values())
        for symbol, arity in self._writer.arities.items():
            numeric = self._plain.kinds.get(symbol) == "number"
            table = self.domain.functions if numeric else self.domain.predicates
            table[self._symbol(symbol)] = [(f"?x{n + 1}", THING) for n in range(arity)]

    def _name_objects(self, state: State) -> list[tuple[t.Fluent, Value]]:
        """Names them in one order, so that a plan is read as its problem was written.

        Returns the facts and numbers of the state.
        """
        facts = list(self._facts(state))
        for value in (a.value for f, _ in facts for a in f.args if isinstance(a, t.Const)):
            self._object(value)
        return facts

    def _facts(self, state: State) -> Iterator[tuple[t.Fluent, Value]]:
        values = {(ENTITY, entity): 1 for entity in state.entities} | state.fluents()
        if alive := self.schema.role.get("existence"):
            values = {(alive, entity): 1 for entity in state.entities} | values
        for cell in [f for f in values if f[0] == TERRAIN and self.schema.terrain]:
            values |= cell_facts(cell, values.pop(cell))
        if UNUSED in self._writer.arities:
            last = max((each for each in state.entities if isinstance(each, int)), default=0)
            spare = range(last + 1, last + SPARE + 2)
            values |= {(UNUSED, spare[0]): 1} | {(NEXT, *pair): 1 for pair in pairwise(spare)}
        for (symbol, *arguments), value in values.items():
            kind = self._plain.kinds.get(str(symbol), "flag" if " " in str(symbol) else None)
            arguments += [value] if kind in ("name", "entity") else []
            if kind and value is not None and (value or kind != "flag"):
                yield t.Fluent(str(symbol), tuple(map(t.Const, arguments))), value

    def _fact(self, fluent: t.Fluent, value: Value) -> Relation:
        fact = self._writer.fluent(fluent)
        return ("=", fact, value) if self._plain.kinds.get(fluent.symbol) == "number" else fact

    def _name(self, name: str, *thing: object) -> str:
        """Not one that a numbered entity could have."""
        name = identifier(name).replace("?", "x")
        return self._names.of(f"{name}_" if NUMBERED.fullmatch(name) else name, thing)

    def _symbol(self, symbol: str) -> str:
        return self._name(symbol.replace(" ", "-"), "symbol", symbol)

    def _object(self, value: Value) -> str:
        if value not in self._objects:
            whole = not isinstance(value, str) and value == int(value)
            self._objects[value] = (
                f"u{int(value)}" if whole else self._name(str(value), "object", value)
            )
        return self._objects[value]


def _fixed(signature: Signature, known: list[Known]) -> dict[t.Var, t.Const]:
    """The parameters that all of the operators hold for one value of."""
    variables = [t.Var(parameter.variable) for parameter in signature.parameters]
    needs = [t.conjuncts(operator.condition) for _, operator in known]
    return {
        variable: part.right
        for variable in variables
        for part in needs[0]
        if isinstance(part, t.Compare) and isinstance(part.right, t.Const)
        if (part.op, part.left) == ("=", variable) and all(part in other for other in needs)
    }


def _given(operator: Operator, values: dict[t.Var, t.Const]) -> Operator:
    effects = tuple(t.replaced(effect, values) for effect in operator.effects)
    needs = (t.replaced(operator.condition, values),)
    return replace(operator, preconditions=needs, presumptions=(), effects=effects)
