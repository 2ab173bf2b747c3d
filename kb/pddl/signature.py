"""Reads a PDDL domain's signature as a schema. Action bodies are ignored."""

from collections.abc import Iterator
from pathlib import Path

from drillmaster.kb.errors import InputError
from drillmaster.kb.schema import EntityType, Parameter, Predicate, Schema, Signature
from drillmaster.kb.syntax import Node, parse, read_text

ROOT_TYPE = "object"


def read_signature(path: Path) -> Schema:
    if not (source := read_text(path)).strip():
        raise InputError(f"{path}: the file is empty; give --domain a domain file")
    try:
        return _schema(parse(source))
    except InputError as fault:
        raise InputError(f"{path}: {fault}") from None


def _schema(root: Node) -> Schema:
    if _word(root, 0) != "define" or len(root.parts) < 2 or _word(root.parts[1], 0) != "domain":
        raise root.error("expected (define (domain NAME) ...); give --domain a domain file")
    sections: dict[str, list[Node]] = {}
    for section in root.parts[2:]:
        if not section.parts:
            raise section.error("expected a section such as (:predicates ...)")
        sections.setdefault(_word(section, 0), []).append(section)

    def items(name: str) -> list[Node]:
        return [item for section in sections.get(name, ()) for item in section.parts[1:]]

    parents = dict(_typed(items(":types")))
    parents |= {parent: ROOT_TYPE for parent in parents.values() if parent not in parents}
    declared = [(node, False) for node in items(":predicates")]
    declared += [(node, True) for node in items(":functions") if node.parts]
    if not sections.get(":action"):
        raise root.error("the domain declares no (:action ...); add each with its :parameters")
    return Schema(
        game=_word(root.parts[1], 1),
        types=tuple(
            EntityType(name, parent=up) for name, up in parents.items() if name != ROOT_TYPE
        ),
        attributes=(),
        commands=tuple(map(_action, sections[":action"])),
        predicates=tuple(
            Predicate(_word(n, 0), _parameters(n.parts[1:]), numeric) for n, numeric in declared
        ),
        constants=dict(_typed(items(":constants"))),
        negations=any(
            str(r.atom).lower() in (":negative-preconditions", ":adl")
            for r in items(":requirements")
        ),
    )


def _action(node: Node) -> Signature:
    words = [str(part.atom).lower() for part in node.parts]
    if len(words) < 2 or node.parts[1].atom is None:
        raise node.error("expected (:action NAME :parameters (...))")
    listed = node.parts[words.index(":parameters") + 1 :][:1] if ":parameters" in words else ()
    return Signature(str(node.parts[1].atom), _parameters(listed[0].parts if listed else ()))


def _parameters(nodes: tuple[Node, ...]) -> tuple[Parameter, ...]:
    return tuple(
        Parameter(name.removeprefix("?"), "entity", kind) for name, kind in _typed(list(nodes))
    )


def _typed(nodes: list[Node]) -> Iterator[tuple[str, str]]:
    """The pairs of a list such as `a b - block c`. An `either` type is read as the root type."""
    names: list[str] = []
    remaining = iter(nodes)
    for node in remaining:
        word = str(node.atom).lower()
        if node.atom is None:
            raise node.error("expected a name")
        if not word.startswith("-"):
            names.append(word)
            continue
        kind = word[1:] or str(next(remaining, node).atom or ROOT_TYPE).lower()
        yield from ((name, kind) for name in names)
        names = []
    yield from ((name, ROOT_TYPE) for name in names)


def _word(node: Node, at: int) -> str:
    return str(node.parts[at].atom).lower() if at < len(node.parts) else ""
