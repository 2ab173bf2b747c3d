"""Reads a PDDL domain's signature as a schema. Action bodies are ignored."""

from collections.abc import Iterable
from pathlib import Path

from drillmaster.kb.formulas import Declared, Formulas, keyed, typed_list, word
from drillmaster.kb.pddl.files import PddlFile, opened
from drillmaster.kb.relations import text
from drillmaster.kb.schema import EntityType, Parameter, Predicate, Schema, Signature
from drillmaster.kb.syntax import Node
from drillmaster.kb.terms import ANY


def read_signature(path: Path) -> Schema:
    with opened(path, "domain") as document:
        return schema_of(document)


def schema_of(document: PddlFile) -> Schema:
    if ":action" not in document.sections:
        raise document.root.error(
            "the domain declares no (:action ...); add each with its :parameters"
        )
    axioms = document.sections.get(":derived", [])
    derived = {word(axiom.parts[1]) for axiom in axioms if len(axiom.parts) > 1}
    # Some domains list a function among the predicates too.
    declared = {word(node): (node, False) for node in document.items(":predicates")}
    declared |= {word(node): (node, True) for node in document.items(":functions") if node.parts}
    requirements = tuple(str(node.atom).lower() for node in document.items(":requirements"))
    schema = Schema(
        game=document.name,
        types=_types(typed_list(document.items(":types"))),
        attributes=(),
        commands=tuple(map(_action, document.sections[":action"])),
        predicates=tuple(
            Predicate(word(n), _parameters(typed_list(n.parts[1:])), numeric, word(n) in derived)
            for n, numeric in declared.values()
        ),
        constants={each.name: each.type for each in typed_list(document.items(":constants"))},
        negations=":negative-preconditions" in requirements or ":adl" in requirements,
        requirements=requirements,
        axioms=tuple(text(axiom.expression()).lower() for axiom in axioms),
    )
    for axiom in axioms:
        Formulas(schema).axiom(axiom)  # here a fault still has its line
    return schema


def declared_parameters(action: Node) -> list[Declared]:
    listed = keyed(action.parts).get(":parameters")
    return list(typed_list(listed.parts if listed else ()))


def _types(declared: Iterable[Declared]) -> tuple[EntityType, ...]:
    parents: dict[str, str] = {}
    for each in declared:
        if each.type != ANY or each.name not in parents:
            parents[each.name] = each.type
    parents |= {parent: ANY for parent in parents.values() if parent not in parents}
    return tuple(EntityType(name, parent=up) for name, up in parents.items() if name != ANY)


def _action(node: Node) -> Signature:
    if not word(node, 1):
        raise node.error("expected (:action NAME :parameters (...))")
    return Signature(str(node.parts[1].atom), _parameters(declared_parameters(node)))


def _parameters(declared: Iterable[Declared]) -> tuple[Parameter, ...]:
    """An `either` type is read as the root type."""
    return tuple(Parameter(each.name.removeprefix("?"), "entity", each.type) for each in declared)
