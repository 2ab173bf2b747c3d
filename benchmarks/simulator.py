"""A small PDDL simulator, for ADL with axioms and numbers. It shares no code with Drillmaster.

A state is a dict from (symbol, *objects) to True or a number.
"""

import math
import operator
import re
from collections import defaultdict
from functools import reduce
from itertools import product

ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
COMPARISONS = {
    "=": lambda lead: abs(lead) <= 1e-6,
    "<=": lambda lead: lead <= 1e-6,
    ">=": lambda lead: lead >= -1e-6,
    "<": lambda lead: lead < -1e-6,
    ">": lambda lead: lead > 1e-6,
}
MAX_TRIES = 20_000  # partial bindings, in the search for one step of an action


def parse(path):
    stack = [[]]
    source = re.sub(r";.*", "", path.read_text(errors="replace").lower())
    for token in re.findall(r"[()]|\?[^\s()?]+|[^\s()?]+", source):
        if token == "(":
            stack.append([])
        elif token == ")":
            done = tuple(stack.pop())
            stack[-1].append(done)
        else:
            stack[-1].append(
                float(token) if re.fullmatch(r"-?\.?\d[\d.]*(e[-+]?\d+)?", token) else token
            )
    return stack[0][0] if stack[0] else ()


def written(expr):
    if isinstance(expr, tuple):
        return f"({' '.join(map(written, expr))})"
    return f"{expr:.12g}" if isinstance(expr, float) else expr


def signature(domain):
    """The domain without the bodies of its actions."""

    def emptied(action):
        return (*action[:2], ":parameters", keyed(action).get(":parameters", ()))

    parts = (emptied(part) if part[0] == ":action" else part for part in parse(domain)[1:])
    return "(define " + "\n  ".join(map(written, parts)) + ")\n"


def keyed(action):
    return dict(zip(action[2::2], action[3::2], strict=True))


def typed(words):
    """Pairs of a name and its types."""
    pairs, names, words = [], [], iter(words)
    for word in words:
        if word.startswith("-"):
            kind = word[1:] or next(words)
            pairs += [(name, kind[1:] if isinstance(kind, tuple) else (kind,)) for name in names]
            names = []
        else:
            names.append(word)
    return pairs + [(name, ("object",)) for name in names]


def conjuncts(expr):
    if expr and expr[0] != "and":
        return [expr]
    return [each for part in expr[1:] for each in conjuncts(part)]


def words_in(expr):
    return set().union(*map(words_in, expr)) if isinstance(expr, tuple) else {expr}


class Task:
    def __init__(self, domain, problem):
        sections = defaultdict(list)
        for part in (*parse(domain)[2:], *parse(problem)[2:]):
            sections[part[0]] += [part] if part[0] in (":action", ":derived") else part[1:]
        self.predicates = {each[0]: typed(each[1:]) for each in sections[":predicates"]}
        self.actions = {action[1]: keyed(action) for action in sections[":action"]}
        self.axioms, self.goal = sections[":derived"], ("and", *sections[":goal"])
        parents, self.members = defaultdict(set), defaultdict(dict)
        for kind, above in typed(sections[":types"]):
            parents[kind].update(above)
        for name, kinds in typed(sections[":constants"]) + typed(sections[":objects"]):
            kinds = [*kinds, "object"]
            for kind in kinds:
                self.members[kind][name] = None
                kinds += sorted(parents[kind].difference(kinds))
        start = {("total-cost",): 0.0} if ("total-cost",) in sections[":functions"] else {}
        functions = {each[0] for each in sections[":functions"] if isinstance(each, tuple)}
        for fact in sections[":init"]:
            if fact[0] == "=" and fact[1][0] in functions:
                start[fact[1]] = fact[2]
            elif fact[0] in self.predicates:
                start[fact] = True
        self.start = self._derived(start)

    def objects(self, kinds):
        if len(kinds) == 1:
            return self.members[kinds[0]]
        return {name: None for kind in kinds for name in self.members[kind]}

    def bindings(self, declared, env):
        pairs = typed(declared)
        for names in product(*(self.objects(kinds) for _, kinds in pairs)):
            yield env | {variable: name for (variable, _), name in zip(pairs, names, strict=True)}

    def holds(self, expr, state, env):
        head, *parts = expr or ("and",)
        if head in self.predicates:
            return (head, *[env.get(part, part) for part in parts]) in state
        if head in ("and", "or"):
            return (all if head == "and" else any)(self.holds(p, state, env) for p in parts)
        if head == "not":
            return not self.holds(parts[0], state, env)
        if head == "imply":
            return not self.holds(parts[0], state, env) or self.holds(parts[1], state, env)
        if head in ("forall", "exists"):
            each = (self.holds(parts[1], state, inner) for inner in self.bindings(parts[0], env))
            return (all if head == "forall" else any)(each)
        if all(isinstance(part, str) for part in parts):
            return env.get(parts[0], parts[0]) == env.get(parts[1], parts[1])
        return COMPARISONS[head](self.value(("-", *parts), state, env))

    def value(self, expr, state, env):
        if not isinstance(expr, tuple):
            return expr
        if expr[0] not in ARITHMETIC:
            return state.get(tuple(env.get(word, word) for word in expr), math.nan)
        values = [self.value(part, state, env) for part in expr[1:]]
        return -values[0] if len(values) == 1 else reduce(ARITHMETIC[expr[0]], values)

    def after(self, step, state):
        """The next state; None if the step is not legal."""
        action = self.actions.get(step[0], {})
        pairs = typed(action.get(":parameters", ()))
        if not action or len(pairs) != len(step) - 1:
            return None
        env = {variable: name for (variable, _), name in zip(pairs, step[1:], strict=True)}
        fits = all(env[variable] in self.objects(kinds) for variable, kinds in pairs)
        if not (fits and self.holds(action.get(":precondition", ()), state, env)):
            return None
        writes, after = list(self._writes(action.get(":effect", ()), state, env)), dict(state)
        for how, key, value in sorted(writes, key=lambda write: write[0] != "not"):
            if how == "not":
                after.pop(key, None)
            elif how in ("increase", "decrease"):
                after[key] = after.get(key, math.nan) + (value if how == "increase" else -value)
            else:
                after[key] = value
        return (
            None
            if any(after.get(w[1]) != after.get(w[1]) for w in writes)
            else self._derived(after)
        )

    def fault(self, plan):
        """Why the plan is invalid; None if it is valid."""
        state = self.start
        for number, step in enumerate(plan, 1):
            if (state := self.after(step, state)) is None:
                return f"step {number}, {written(step)}, is not legal"
        return None if self.holds(self.goal, state, {}) else "the goal is not reached"

    def walk(self, state, length, rng):
        """Steps drawn at random: first an action that is possible, then its arguments."""
        for _ in range(length):
            facts = defaultdict(list)
            for fact in state:
                facts[fact[0]].append(fact)
            names = rng.sample(list(self.actions), len(self.actions))
            step = next(filter(None, (self._step(name, state, facts, rng) for name in names)), None)
            if step is None or (state := self.after(step, state)) is None:
                return
            yield step

    def _step(self, name, state, facts, rng):
        action, tries = self.actions[name], iter(range(MAX_TRIES))
        domains = {v: self.objects(kinds) for v, kinds in typed(action.get(":parameters", ()))}
        needs = [
            (n, words_in(n) & domains.keys()) for n in conjuncts(action.get(":precondition", ()))
        ]

        def search(env, needs):
            if not all(self.holds(need, state, env) for need, used in needs if used <= env.keys()):
                return None
            if len(env) == len(domains):
                return (name, *map(env.get, domains))
            needs = [(need, used) for need, used in needs if not used <= env.keys()]
            options = self._options(env, [n for n, _ in needs], domains, facts)
            rng.shuffle(options)
            found = (search(env | more, needs) for more, _ in zip(options, tries, strict=False))
            return next(filter(None, found), None)

        return search({}, needs)

    def _options(self, env, needs, domains, facts):
        """Values for more of the variables: from the facts that one need can match, if any can."""
        atoms = [need for need in needs if need[0] in self.predicates]
        if not atoms:
            variable = next(v for v in domains if v not in env)
            return [{variable: name} for name in domains[variable]]
        atom = min(atoms, key=lambda a: len(facts[a[0]]) / 5 ** len(env.keys() & a))
        free = [(at, word) for at, word in enumerate(atom) if word in domains and word not in env]
        fixed = [
            (at, env.get(word, word)) for at, word in enumerate(atom) if (at, word) not in free
        ]
        return [
            {word: fact[at] for at, word in free}
            for fact in facts[atom[0]]
            if all(fact[at] == name for at, name in fixed)
            and all(fact[at] in domains[word] for at, word in free)
        ]

    def _writes(self, expr, state, env):
        for head, *parts in conjuncts(expr):
            if head in self.predicates:
                yield "add", (head, *[env.get(word, word) for word in parts]), True
            elif head == "forall":
                for inner in self.bindings(parts[0], env):
                    yield from self._writes(parts[1], state, inner)
            elif head == "when":
                if self.holds(parts[0], state, env):
                    yield from self._writes(parts[1], state, env)
            else:
                key = tuple(env.get(word, word) for word in parts[0])
                yield head, key, head == "not" or self.value(parts[1], state, env)

    def _derived(self, state):
        """An axiom must come after those that it negates."""
        if not self.axioms:
            return state
        derived = {head[0] for _, head, _ in self.axioms}
        state, size = {key: value for key, value in state.items() if key[0] not in derived}, -1
        while size < (size := len(state)):
            for _, head, body in self.axioms:
                for env in self.bindings(head[1:], {}):
                    if (fact := (head[0], *env.values())) not in state and self.holds(
                        body, state, env
                    ):
                        state[fact] = True
        return state

    def trajectory(self, steps):
        """In AMLGym's form."""

        def listed(state):
            facts = (
                key if value is True else ("=", key, value) for key, value in sorted(state.items())
            )
            return written((":state", *facts))

        state, lines = self.start, ["(:trajectory", listed(self.start)]
        for step in steps:
            state = self.after(step, state)
            lines += [written((":action", step)), listed(state)]
        return "\n".join([*lines, ")", ""])
