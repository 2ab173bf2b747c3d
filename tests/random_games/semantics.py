"""What the rules of a random game mean. As the judge, it shares no code with the product.

Rules are nested tuples. A state is a dict from (symbol, *arguments) to a value, and what is not in
it is 0. All effects of a command read the state before it. The world's events follow, whether or
not the command worked, and read the state that it led to.
"""

import operator
from collections import defaultdict
from dataclasses import dataclass
from itertools import product

IDS, SIZE = ("ids",), ("size",)  # a state's keys for every entity there has been, and its sides
OPERATIONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "not": operator.not_,
    "min": min,
    "max": max,
    "abs": abs,
}


@dataclass(frozen=True)
class Param:
    variable: str
    kind: str  # as in the protocol
    over: object = None  # the sort of an entity; the values of a type, a choice or a number


@dataclass(frozen=True)
class Rule:
    name: str
    params: tuple
    needs: tuple
    effects: tuple

    def bind(self, arguments):
        return {p.variable: a for p, a in zip(self.params, arguments, strict=True)}


class Situation:
    """A state, in which terms have values and effects have outcomes."""

    def __init__(self, words, state):
        self.words, self.state = words, state
        self._members, self._floods = {}, {}

    def members(self, sort):
        if sort not in self._members:
            types, state = self.words.sorts[sort], self.state
            self._members[sort] = [
                each
                for each in state[IDS]
                if state.get(("type", each), each) in types
                and state.get((self.words.existence, each), 1)
            ]
        return self._members[sort]

    def domain(self, param):
        if param.kind in ("actor", "entity"):
            return self.members(param.over)
        return range(self.state[SIZE]["xy".index(param.kind)]) if param.over is None else param.over

    def groundings(self, rule):
        return product(*map(self.domain, rule.params))

    def allows(self, rule, arguments):
        env = rule.bind(arguments)
        typed = all(env[p.variable] in self.domain(p) for p in rule.params if p.kind != "number")
        return typed and all(self.value(need, env) for need in rule.needs)

    def value(self, term, env):
        if not isinstance(term, tuple):
            return env.get(term, term)
        head, *parts = term
        if head in OPERATIONS:
            return OPERATIONS[head](*[self.value(part, env) for part in parts])
        if head in FORMS:
            return FORMS[head](self, env, *parts)
        return self.state.get(self.key(term, env), 0)

    def key(self, fluent, env):
        return (fluent[0], *[self.value(part, env) for part in fluent[1:]])

    def _and(self, env, *parts):
        return all(self.value(part, env) for part in parts)

    def _or(self, env, *parts):
        return any(self.value(part, env) for part in parts)

    def _in(self, env, term, *values):
        return self.value(term, env) in values

    def _table(self, env, term, *rows):
        return dict(rows).get(self.value(term, env), 0)

    def _count(self, env, variable, sort, *parts):
        return sum(self._and(env | {variable: each}, *parts) for each in self.members(sort))

    def _exists(self, env, variable, sort, *parts):
        return self._count(env, variable, sort, *parts) > 0

    def _forall(self, env, variable, sort, given, claim):
        return not self._exists(env, variable, sort, given, ("not", claim))

    def _reachable(self, env, start, goal, sort, link):
        """`link` is a condition on ?from and ?to."""
        seen = [self.value(start, env)]
        for here in seen:
            ahead = [each for each in self.members(sort) if each not in seen]
            seen += [each for each in ahead if self.value(link, env | {"?from": here, "?to": each})]
        return self.value(goal, env) in seen

    def _walkable(self, env, x, y, to_x, to_y, free):
        """`free` is a condition on ?cx and ?cy, which the cells between the two must meet."""
        start = self.value(x, env), self.value(y, env)
        if (start, free) not in self._floods:
            touched, frontier = {start}, [start]
            for cx, cy in frontier:
                for cell in (cx + 1, cy), (cx - 1, cy), (cx, cy + 1), (cx, cy - 1):
                    if cell not in touched and self.value(free, {"?cx": cell[0], "?cy": cell[1]}):
                        frontier.append(cell)
                    touched.add(cell)
            self._floods[start, free] = touched
        return (self.value(to_x, env), self.value(to_y, env)) in self._floods[start, free]

    def after(self, effects, env):
        """Each state that the effects may lead to, with its probability."""
        return [(p, self._written(writes)) for p, writes in self._all(effects, env) if p > 1e-9]

    def _all(self, effects, env):
        return _joint(self._writes(effect, env) for effect in effects)

    def _writes(self, effect, env):
        match effect:
            case ("set" | "add" | "take" as how, fluent, *terms):
                return [(1, [(how, self.key(fluent, env), *(self.value(t, env) for t in terms))])]
            case ("when", condition, *effects):
                return self._all(effects if self.value(condition, env) else (), env)
            case ("each", variable, sort, *effects):
                return _joint(self._all(effects, env | {variable: e}) for e in self.members(sort))
            case ("chance", *branches):
                taken = [
                    (self.value(chance, env) * p, writes)
                    for chance, *effects in branches
                    for p, writes in self._all(effects, env)
                ]
                return [*taken, (1 - sum(p for p, _ in taken), [])]
            case ("create", kind, *values):
                own = {name: self.value(term, env) for name, term in values}
                return [(1, [("create", self.value(kind, env), own)])]
        raise ValueError(effect)

    def _written(self, writes):
        state = dict(self.state)
        for write in writes:
            match write:
                case ("set", key, value):
                    state[key] = int(value) if isinstance(value, bool) else value
                case ("add", key, amount, *cap):
                    state[key] = min([state[key] + amount, *cap])
                case ("take", key, amount, *floor):
                    state[key] = max([state[key] - amount, *floor])
                case ("create", kind, own):
                    new = self.words.new_id(len(state[IDS]))
                    state[IDS] += (new,)
                    own = self.words.born(kind) | own
                    state |= {(name, new): value for name, value in own.items()}
        facts = self.words.facts
        return {key: value for key, value in state.items() if value or key[0] not in facts}


FORMS = {
    name: getattr(Situation, f"_{name}")
    for name in ("and", "or", "in", "table", "count", "exists", "forall", "reachable", "walkable")
}


def _joint(draws):
    """The outcomes of independent draws."""
    joint = [(1, [])]
    for draw in draws:
        joint = [(p * q, writes + more) for p, writes in joint for q, more in draw]
    return joint


@dataclass(frozen=True)
class Rules:
    seed: int
    words: object  # a Vocabulary
    commands: dict
    world: tuple  # effects

    def outcomes(self, state, command):
        """The true distribution over next states, as pairs of a probability and a state."""
        now, rule = Situation(self.words, state), self.commands[command[0]]
        works = now.allows(rule, command[1:])
        chances = defaultdict(float)
        states = {}
        for p, middle in now.after(rule.effects if works else (), rule.bind(command[1:])):
            for q, end in Situation(self.words, middle).after(self.world, {}):
                key = frozenset(end.items())
                chances[key] += p * q
                states[key] = end
        return [(chances[key], end) for key, end in states.items()]

    def sample(self, state, command, rng):
        chances, states = zip(*self.outcomes(state, command), strict=True)
        return rng.choices(states, chances)[0]

    def moves(self, state):
        """The commands whose preconditions hold."""
        now = Situation(self.words, state)
        return [
            (rule.name, *arguments)
            for rule in self.commands.values()
            for arguments in now.groundings(rule)
            if now.allows(rule, arguments)
        ]

    def __str__(self):
        lines = [f"game {self.seed}", str(self.words)]
        for rule in self.commands.values():
            params = [f"{p.variable}:{written(p.over or p.kind)}" for p in rule.params]
            lines.append(written((rule.name, *params)))
            lines += [f"    needs {written(need)}" for need in rule.needs]
            lines += [f"    does  {written(effect)}" for effect in rule.effects]
        return "\n".join(lines + [f"world {written(effect)}" for effect in self.world])


def written(term):
    return f"({' '.join(map(written, term))})" if isinstance(term, tuple) else str(term)
