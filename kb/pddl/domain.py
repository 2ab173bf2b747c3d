"""A PDDL domain as plain data, and its text."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from drillmaster.kb.pddl.names import Names, identifier
from drillmaster.kb.pddl.requirements import COSTS, ORDER, requirements
from drillmaster.kb.relations import COMPARISONS, Expr, Relation, substitute

Typed = list[tuple[str, str]]


@dataclass
class Action:
    name: str
    parameters: Typed
    preconditions: list[Relation]
    effects: list[Relation]


@dataclass
class Domain:
    name: str
    types: Typed = field(default_factory=list)
    constants: Typed = field(default_factory=list)
    predicates: dict[str, Typed] = field(default_factory=dict)
    functions: dict[str, Typed] = field(default_factory=dict)
    actions: list[Action] = field(default_factory=list)
    axioms: list[Relation] = field(default_factory=list)
    omissions: list[str] = field(default_factory=list)  # what PDDL could not say

    def text(self) -> str:
        conditions = [c for action in self.actions for c in action.preconditions]
        effects = (action.effects for action in self.actions)
        found = requirements([*conditions, *self.axioms], effects, self.functions)
        needs = [":strips", ":typing", *(need for need in ORDER if need in found)]
        lines = [
            f"; Left out: {omission.encode('unicode_escape').decode()}"
            for omission in self.omissions
        ]
        lines += [f"(define (domain {self.name})", f"  (:requirements {' '.join(needs)})"]
        lines += [
            f"  ({title} {typed(pairs)})"
            for title, pairs in ((":types", self.types), (":constants", self.constants))
            if pairs
        ]
        for title, declared in ((":predicates", self.predicates), (":functions", self.functions)):
            kind = " - number" * (declared is self.functions and COSTS in found)
            terms = "".join(
                f"\n    ({f'{name} {typed(pairs)}'.strip()}){kind}"
                for name, pairs in declared.items()
            )
            lines += [f"  ({title}{terms})"] if declared else []
        lines += [f"  {_plain(axiom)}" for axiom in self.axioms]
        for action in self.actions:
            lines += [
                f"\n  (:action {action.name}",
                f"    :parameters ({typed(action.parameters)})",
                f"    :precondition {conjunction(action.preconditions)}",
                f"    :effect {conjunction(action.effects)})",
            ]
        return "\n".join([*lines, ")", ""])


def typed(pairs: Typed) -> str:
    return " ".join(f"{name} - {kind}" for name, kind in pairs)


def conjunction(relations: Iterable[Relation]) -> str:
    return "(and" + "".join(f"\n      {_plain(relation)}" for relation in relations) + ")"


def _plain(expr: Expr) -> str:
    """PDDL has no exponents."""
    if isinstance(expr, tuple):
        return f"({' '.join(map(_plain, expr))})"
    return f"{expr:.9f}".rstrip("0").rstrip(".") if isinstance(expr, float) else str(expr)


def with_identifiers(domain: Domain) -> Domain:
    """Renames what is not legal in PDDL, and lists each such name."""
    declared = domain.predicates | domain.functions
    lists = [domain.types, domain.constants, *declared.values()]
    lists += [action.parameters for action in domain.actions]
    words = [*declared, *(word for pairs in lists for pair in pairs for word in pair)]
    names = Names(["object"]).of_all(w for w in words if w not in ("object", *COMPARISONS))
    actions = Names().of_all(action.name for action in domain.actions)
    for pairs in lists:
        pairs[:] = [(names.get(name, name), names.get(kind, kind)) for name, kind in pairs]
    domain.name = identifier(domain.name)
    domain.predicates, domain.functions = (
        {names.get(name, name): pairs for name, pairs in table.items()}
        for table in (domain.predicates, domain.functions)
    )
    for action in domain.actions:
        action.name = actions[action.name]
        for relations in (action.preconditions, action.effects):
            relations[:] = [substitute(relation, names) for relation in relations]
    domain.axioms = [substitute(axiom, names) for axiom in domain.axioms]
    changed = {old: new for old, new in (names | actions).items() if old != new}
    domain.omissions += [f"the name {old}, which is written {new}" for old, new in changed.items()]
    return domain


def problem_text(
    domain: str, objects: Typed, facts: Iterable[Relation], goal: Iterable[Relation]
) -> str:
    return (
        f"(define (problem map)\n  (:domain {domain})\n"
        f"  (:objects {typed(objects)})\n"
        f"  (:init{conjunction(facts).removeprefix('(and')}\n"
        f"  (:goal {conjunction(goal)})\n)\n"
    )
