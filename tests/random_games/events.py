"""A random game's true rules as events, so that the planner can be judged apart from the learner."""

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD, Knowledge
from drillmaster.kb.operators import Operator

from .serving import schema_of
from .vocabulary import PLAYER


def true_knowledge(rules):
    schema, words = schema_of(rules), Translator(rules.words)
    operators = [
        Operator(
            rule.name,
            (*(need for p in rule.params for need in words.typed(p)), *words.terms(rule.needs)),
            (),
            words.effects(rule.effects),
            t.ONE,
        )
        for rule in rules.commands.values()
    ]
    operators += [Operator(WORLD, (), (), words.effects(rules.world), t.ONE)]
    events = tuple(operator.event(schema) for operator in operators)
    return Knowledge(schema, events, dict.fromkeys(rules.commands, 1))


def among(term, values):
    return t.disjunction(t.Compare("=", term, t.Const(value)) for value in values)


class Translator:
    def __init__(self, words):
        self.words = words

    def typed(self, param):
        variable = t.Var(param.variable)
        if param.kind in ("actor", "entity"):
            return [self.is_a(variable, param.over), t.Fluent(self.words.existence, (variable,))]
        return [among(variable, param.over)] if param.over else []

    def is_a(self, variable, sort):
        if sort == PLAYER:
            return among(variable, [PLAYER])
        return among(t.Fluent(t.TYPE, (variable,)), self.words.sorts[sort])

    def terms(self, terms):
        return tuple(map(self.term, terms))

    def some(self, name, sort, parts):
        """A quantifier's variable, type and condition."""
        return t.Var(name), t.ANY, t.And((self.is_a(t.Var(name), sort), *self.terms(parts)))

    def term(self, term):
        match term:
            case str() if term.startswith("?"):
                return t.Var(term)
            case str() | int() | float():
                return t.Const(term)
            case ("!=", *sides):
                return t.Not(t.Compare("=", *self.terms(sides)))
            case ("=" | "<" | "<=" | ">" | ">=" as op, *sides):
                return t.Compare(op, *self.terms(sides))
            case ("+" | "-" | "*" | "min" | "max" | "abs" as op, *parts):
                return t.Arithmetic(op, self.terms(parts))
            case ("not", part):
                return t.Not(self.term(part))
            case ("and" | "or" as op, *parts):
                return (t.And if op == "and" else t.Or)(self.terms(parts))
            case ("in", subject, *values):
                return among(self.term(subject), values)
            case ("table", subject, *rows):
                cases = ((among(self.term(subject), [key]), t.Const(n)) for key, n in rows)
                return t.Arithmetic("+", tuple(t.Arithmetic("*", case) for case in cases))
            case ("count", name, sort, *parts):
                return t.Aggregate("total", *self.some(name, sort, parts), t.ONE)
            case ("exists", name, sort, *parts):
                return t.Exists(*self.some(name, sort, parts))
            case ("forall", name, sort, given, claim):
                return t.ForAll(*self.some(name, sort, [given]), self.term(claim))
            case ("reachable", start, goal, sort, link):
                to, kind, linked = self.some("?to", sort, [link])
                return t.Reachable(*self.terms((start, goal)), t.Var("?from"), to, kind, linked)
            case ("walkable", x, y, to_x, to_y, _):
                sorts = (
                    kinds
                    for sort, kinds in self.words.sorts.items()
                    if sort not in self.words.blockers
                )
                through = (*self.words.passable, *(kind for kinds in sorts for kind in kinds))
                return t.Walkable(self.terms((x, y)), self.terms((to_x, to_y)), through)
        return t.Fluent(term[0], self.terms(term[1:]))

    def effects(self, effects):
        return tuple(each for effect in effects for each in self.effect(effect))

    def effect(self, effect):
        match effect:
            case ("set", fluent, value):
                yield t.Assign(self.term(fluent), self.term(value))
            case ("add" | "take" as how, fluent, amount, *limit):
                sign = 1 if how == "add" else -1
                yield t.Increase(self.term(fluent), self.term(amount), sign, *self.terms(limit))
            case ("when", condition, *inner):
                yield t.When(self.term(condition), self.effects(inner))
            case ("each", name, sort, *inner):
                variable, kind, given = self.some(name, sort, ())
                yield t.Each(variable, kind, (t.When(given, self.effects(inner)),))
            case ("chance", *branches):
                yield t.Chance(tuple(t.Branch(self.term(p), self.effects(e)) for p, *e in branches))
            case ("create", kind, *values):
                yield t.Create(new := t.Var("?new"), self.term(kind))
                yield from (t.Assign(t.Fluent(name, (new,)), self.term(v)) for name, v in values)
