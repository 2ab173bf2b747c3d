"""Goals for a random game, each with a plan that a search on the true rules found for it."""

from dataclasses import dataclass
from random import Random

from .maps import random_map
from .semantics import IDS, Situation, written

MAX_STATES = 1500
MAX_STEPS = 15
MAX_MOVES = 12  # of one command in a state, so that wide games are searched deeply too


@dataclass(frozen=True)
class Task:
    map: int
    goal: tuple  # a condition, which reads the same in the rules' language and in the product's
    plan: tuple
    probability: float  # that each step of the plan has the outcome that the search took

    @property
    def goal_text(self):
        return written(self.goal)

    def achieved(self, rules, state):
        return Situation(rules.words, state).value(self.goal, {})


def task(rules, number, sure=True):
    """A goal on the map with this number, or None if nothing can be changed there.

    With `sure`, the plan has no step of chance, so a planner with the true rules cannot fail.
    """
    rng, start = Random(f"task {rules.seed} {number}"), random_map(rules.words, number)
    reached = list(_search(rules, start, rng, sure))
    options = []
    for state, _, _ in rng.sample(reached, min(len(reached), 30)):
        if parts := _differences(rules.words, start, state):
            goal = ("and", *rng.sample(parts, min(len(parts), rng.randint(1, 3))))
            found = next(each for each in reached if _holds(rules, each[0], goal))
            options.append(Task(number, goal, *found[1:]))
    # The longest of a few, since most goals drawn at random take a single step.
    return max(options[:5], key=lambda option: len(option.plan), default=None)


def _holds(rules, state, goal):
    return Situation(rules.words, state).value(goal, {})


def _search(rules, start, rng, sure):
    """Breadth first, keeping only states that show a value not seen before, or are drawn by lot."""
    seen, values, queue = {frozenset(start.items())}, set(start.items()), [(start, (), 1.0)]
    for state, plan, probability in queue:
        if len(seen) > MAX_STATES or len(plan) == MAX_STEPS:
            return
        for command in _some(rules.moves(state), rng):
            outcomes = rules.outcomes(state, command)
            for p, end in outcomes if len(outcomes) == 1 or not sure else ():
                if (key := frozenset(end.items())) in seen:
                    continue
                seen.add(key)
                yield (found := (end, (*plan, command), probability * p))
                queue += [found] if not key <= values or rng.random() < 0.05 else []
                values |= key


def _some(moves, rng):
    for name in dict.fromkeys(command[0] for command in moves):
        own = [command for command in moves if command[0] == name]
        yield from rng.sample(own, min(len(own), MAX_MOVES))


def _differences(words, start, state):
    """What is true of the first map's entities in the state, and was not at the start."""
    kinds = {f.name: f.role if f.role in ("x", "y") else f.kind for f in words.fields}
    kinds[words.existence] = "flag"
    new = set(state[IDS]) - set(start[IDS])
    found = []
    for key in start | state:
        old, value = start.get(key, 0), state.get(key, 0)
        if old == value or key[0] not in kinds or new & {*key[1:], value}:
            continue
        if kinds[key[0]] == "flag":
            found.append(key if value else ("not", key))
        elif kinds[key[0]] == "number":
            found.append((">=" if value > old else "<=", key, value))
        else:
            found.append(("=", key, value))
    return found
