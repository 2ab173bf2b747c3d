"""Reads a whole PDDL domain as events, and a problem as a state and a goal.

That covers ADL, derived predicates, numeric fluents, action costs and PPDDL's chances. Costs are
effects on the function `total-cost`, as they are written.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from drillmaster.kb import terms as t
from drillmaster.kb.events import Knowledge
from drillmaster.kb.formulas import (
    COST,
    Formulas,
    chosen,
    is_of,
    keyed,
    operands,
    typed_list,
    word,
)
from drillmaster.kb.notation import expression
from drillmaster.kb.operators import Operator
from drillmaster.kb.pddl.files import PddlFile, opened
from drillmaster.kb.pddl.signature import declared_parameters, schema_of
from drillmaster.kb.relations import Expr, Relation, Value
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Ground, State
from drillmaster.kb.syntax import Node

DECLARATIONS = (":requirements", ":types", ":constants", ":predicates", ":functions")
PROBLEM_SECTIONS = (":domain", ":requirements", ":objects", ":init", ":goal", ":metric")


class Problem(NamedTuple):
    name: str
    state: State  # without the facts that axioms derive
    goal: Relation
    metric: Expr = None  # what to minimize, if that is a formula of the domain's functions


def read_domain(path: Path) -> Knowledge:
    schema, operators = read_operators(path)
    return Knowledge(schema, tuple(operator.event(schema) for operator in operators))


def read_operators(path: Path) -> tuple[Schema, list[Operator]]:
    with opened(path, "domain") as document:
        document.refuse_all_but(*DECLARATIONS, ":derived", ":action")
        schema, operators = schema_of(document), {}
        for node in document.sections[":action"]:
            if word(node, 1) in operators:
                raise node.error("an earlier action has this name; rename one")
            operators[word(node, 1)] = _operator(node, schema)
        return schema, list(operators.values())


def read_problem(path: Path, schema: Schema) -> Problem:
    with opened(path, "problem") as document:
        document.refuse_all_but(*PROBLEM_SECTIONS, ":goal-reward", ":length")
        objects = schema.constants | _objects(document, schema)
        formulas = Formulas(schema, objects)
        state = State.of(schema, ({"id": name, "type": kind} for name, kind in objects.items()))
        if schema.kinds.get(COST) == "number":
            state.facts[(COST,)] = 0
        state.facts.update(f for node in document.items(":init") for f in _facts(node, formulas))
        if not (goals := document.items(":goal")):
            raise document.root.error("the problem has no goal; add (:goal ...)")
        goal = expression(t.conjunction(map(formulas.condition, goals)))
        return Problem(document.name, state, goal, _metric(document, formulas))


def _operator(node: Node, schema: Schema) -> Operator:
    for at in range(2, len(node.parts), 2):
        if word(node, at) not in (":parameters", ":precondition", ":effect"):
            raise node.parts[at].error("expected :parameters, :precondition or :effect")
    parts, declared = keyed(node.parts), declared_parameters(node)
    formulas = Formulas(schema).within(declared)
    needs = [is_of(t.Var(each.name), each.types) for each in declared if len(each.types) > 1]
    if ":precondition" in parts:
        needs += t.conjuncts(formulas.condition(parts[":precondition"]))
    effects = formulas.effects(parts[":effect"]) if ":effect" in parts else ()
    return Operator(str(node.parts[1].atom), tuple(needs), (), effects, t.ONE)


def _objects(document: PddlFile, schema: Schema) -> dict[str, str]:
    known = [*schema.type_values, t.ANY]
    return {
        each.name: chosen(section, each.type, known, "type")
        for section in document.sections.get(":objects", ())
        for each in typed_list(section.parts[1:])
    }


def _facts(node: Node, formulas: Formulas) -> Iterator[tuple[Ground, Value]]:
    head = word(node)
    if head == "and":
        for part in node.parts[1:]:
            yield from _facts(part, formulas)
    elif head == "=":
        subject, value = operands(node, "FUNCTION", "NUMBER")
        if not isinstance(value.atom, int | float):
            raise value.error("expected a number")
        if word(subject) in formulas.schema.kinds or word(subject) not in ("reward", COST):
            yield expression(formulas.fluent(subject, numeric=True)), value.atom
    elif head != "not":
        yield expression(formulas.fluent(node, numeric=False)), 1


def _metric(document: PddlFile, formulas: Formulas) -> Expr:
    for section in document.sections.get(":metric", ()):
        _, measure = operands(section, "minimize", "NUMBER")
        if word(section, 1) == "minimize" and _is_declared(measure, formulas.schema):
            return expression(formulas.number(measure))
    return None


def _is_declared(measure: Node, schema: Schema) -> bool:
    """False for what planners build in, such as (total-time)."""
    if word(measure) in ("+", "-", "*", "/"):
        return all(_is_declared(part, schema) for part in measure.parts[1:])
    return isinstance(measure.atom, int | float) or word(measure) in schema.kinds
