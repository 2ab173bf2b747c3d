"""A PDDL domain as plain data, its text, and the domain that a watched signature's events make."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from drillmaster.kb.events import Knowledge
from drillmaster.kb.pddl.names import Names, identifier
from drillmaster.kb.relations import COMPARISONS, Expr, Relation, atoms, substitute, text
from drillmaster.kb.schema import Parameter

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
    omissions: list[str] = field(default_factory=list)  # what PDDL could not say

    def text(self) -> str:
        conditions = [c for action in self.actions for c in action.preconditions]
        needs = [":strips", ":typing", *[":numeric-fluents"] * bool(self.functions)]
        needs += [":negative-preconditions"] * ("not" in atoms(tuple(conditions)))
        needs += [":disjunctive-preconditions"] * ("or" in atoms(tuple(conditions)))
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
            terms = "".join(
                f"\n    ({f'{name} {typed(pairs)}'.strip()})" for name, pairs in declared.items()
            )
            lines += [f"  ({title}{terms})"] if declared else []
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


def relational_domain(knowledge: Knowledge) -> Domain:
    schema = knowledge.schema
    domain = Domain(
        schema.game, [(t.name, t.parent) for t in schema.types], list(schema.constants.items())
    )
    for predicate in schema.predicates:
        (domain.functions if predicate.numeric else domain.predicates)[predicate.name] = _typed(
            predicate.parameters
        )
    for name, events in knowledge.by_command.items():
        for event in events:
            if event.side_effects:
                domain.omissions.append(
                    f"{name}, since no linear formula fits {text(event.side_effects[0][1])}"
                )
            elif event.effects:
                needs = [precondition.relation for precondition in event.preconditions]
                domain.actions.append(
                    Action(
                        name, _typed(schema.command[name].parameters), needs, list(event.effects)
                    )
                )
        if not any(event.effects or event.side_effects for event in events):
            domain.omissions.append(f"{name}, which was never seen to do anything")
    return _with_identifiers(domain)


def _with_identifiers(domain: Domain) -> Domain:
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
    changed = {old: new for old, new in (names | actions).items() if old != new}
    domain.omissions += [f"the name {old}, which is written {new}" for old, new in changed.items()]
    return domain


def _typed(parameters: tuple[Parameter, ...]) -> Typed:
    return [(parameter.variable, parameter.type) for parameter in parameters]
