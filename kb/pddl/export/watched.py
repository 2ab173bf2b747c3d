"""The domain of a PDDL signature. An action keeps its name and parameters, so that its plans and
the problems written for the true domain fit it.
"""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import astuple, replace

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import axioms
from drillmaster.kb.events import Knowledge
from drillmaster.kb.notation import expression
from drillmaster.kb.operators import Operator
from drillmaster.kb.pddl.domain import Domain, Typed, with_identifiers
from drillmaster.kb.pddl.export import costs
from drillmaster.kb.pddl.export.doubts import MARK, Doubts
from drillmaster.kb.pddl.export.drafting import Drafting
from drillmaster.kb.pddl.export.logic import Draft, Unsayable, fluents, mapped, reads
from drillmaster.kb.pddl.export.world import is_independent, with_world
from drillmaster.kb.pddl.export.writing import Writer
from drillmaster.kb.pddl.names import Names
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import THE
from drillmaster.kb.syntax import formula


def is_signature(schema: Schema) -> bool:
    """Whether it has only what a PDDL domain can declare."""
    kinds = {parameter.kind for command in schema.commands for parameter in command.parameters}
    playable = schema.attributes or schema.terrain or schema.example or schema.goals
    return bool(schema.predicates) and not playable and kinds <= {"entity"}


def watched_domain(knowledge: Knowledge, ppddl: bool = False) -> Domain:
    schema, drafting = knowledge.schema, Drafting(knowledge, live=False, ppddl=ppddl)
    # The problems are not ours: no goal there waits for a mark to clear, and no axiom does.
    derived_from = {f.symbol for rule in axioms(schema).values() for f in fluents(rule.body)}
    markable = {name for name, kind in schema.kinds.items() if kind == "flag"} - derived_from
    drafts = list(_drafts(drafting))
    doubts = Doubts(drafts, schema.kinds, ppddl, markable.__contains__)
    drafts = drafting.resolved(drafts, doubts)
    drafts = _without_unread_marks(drafts) if doubts.symbols else drafts

    symbol = partial(_symbol, schema, Names(schema.kinds))
    writer = Writer(schema.kinds, symbol, str, str, t.ANY)
    domain = Domain(
        schema.game,
        [(kind.name, kind.parent) for kind in schema.types],
        list(schema.constants.items()),
        actions=[writer.action(draft) for draft in drafts],
        axioms=[*map(formula, schema.axioms), *writer.axioms.values()],
        omissions=drafting.omissions,
    )
    slots = {
        p.name: [(each.variable, each.type) for each in p.parameters] for p in schema.predicates
    }
    for name in (*slots, *writer.arities):
        table = domain.functions if schema.kinds.get(name) == "number" else domain.predicates
        own = slots.get(name.removeprefix(MARK))
        table[symbol(name)] = _untyped(writer.arities[name]) if own is None else list(own)
    return with_identifiers(domain)


def _drafts(drafting: Drafting) -> Iterator[Draft]:
    schema, world = drafting.knowledge.schema, None
    for known in drafting.known.values():
        known[:] = [(event, _quantified(operator, drafting)) for event, operator in known]
    every = (operator for known in drafting.known.values() for _, operator in known)
    only_costs = costs.has_only_costs(schema, every)
    if only_costs:
        for known in drafting.known.values():
            known[:] = [(event, costs.without_numbers(o, schema)) for event, o in known]
    with drafting.or_left_out("the world's events"):
        world = drafting.world()
    for name, command in schema.command.items():
        if not drafting.known[name]:
            drafting.note_idle(name)
            continue
        with drafting.or_left_out(name):
            parameters = {t.Var(p.variable): p.type for p in command.parameters}
            draft = drafting.draft(name, parameters, drafting.known[name])
            if world is None or not is_independent(draft, world):
                raise Unsayable("PDDL cannot say what the world does after it")
            draft, exact = with_world(draft, world), True
            if only_costs:
                draft, exact = costs.with_one_cost(draft)
            drafting.omissions += [] if exact else [f"the exact cost of {name}"]
            yield draft


def _quantified(operator: Operator, drafting: Drafting) -> Operator:
    """A type's only entity becomes some entity in a condition, and each in an effect."""
    if THE in drafting.knowledge.schema.kinds:
        return operator
    for only in dict.fromkeys(f for f in fluents(astuple(operator)) if f.symbol == THE):
        _, kind = expression(only)
        variable, needs = t.Var(f"?the-{kind}"), t.conjuncts(operator.condition)
        own = [need for need in needs if only in t.nodes(need)]
        some = [t.Exists(variable, kind, t.conjunction(own))] if own else []
        effects = (
            t.Each(variable, kind, (e,)) if only in t.nodes(e) else e for e in operator.effects
        )
        operator = replace(
            operator,
            preconditions=tuple(
                t.replaced(n, {only: variable}) for n in (*needs, *some) if n not in own
            ),
            presumptions=(),
            effects=tuple(t.replaced(effect, {only: variable}) for effect in effects),
        )
        drafting.omissions.append(f"that {operator.command} was seen with only one {kind}")
    return operator


def _without_unread_marks(drafts: list[Draft]) -> list[Draft]:
    read = set().union(*(reads(draft.effects) for draft in drafts))
    read |= {fluent.symbol for draft in drafts for fluent in fluents(draft.condition)}

    def kept(effect: t.Effect) -> list[t.Effect]:
        symbol = effect.fluent.symbol if isinstance(effect, t.Assign) else ""
        return [effect] if symbol in read or not symbol.startswith(MARK) else []

    return [draft._replace(effects=mapped(draft.effects, kept)) for draft in drafts]


def _symbol(schema: Schema, names: Names, symbol: str) -> str:
    return symbol if symbol in schema.kinds else names.of(symbol.replace(" ", "-"))


def _untyped(arity: int) -> Typed:
    return [(f"?x{n + 1}", t.ANY) for n in range(arity)]
