"""Events written by hand, so that the planner is tested apart from the learner."""

from msgspec.structs import replace

from drillmaster import Knowledge
from drillmaster.kb.notation import effects_of, term_of
from drillmaster.kb.operators import Operator
from drillmaster.kb.syntax import formula
from drillmaster.kb.terms import conjuncts


def event(schema, command, needs, effects, chance="1", presumes="(and)"):
    def term(source):
        return term_of(formula(f"({source})")[0], schema)

    done = effects_of([formula(effects)], schema)
    operator = Operator(
        command, conjuncts(term(needs)), conjuncts(term(presumes)), done, term(chance)
    )
    return replace(operator.event(schema), chance=formula(f"({chance})")[0])


def knowledge(schema, *rules):
    """Each rule is a command, its condition and its effects; then its chance and presumptions."""
    events = tuple(event(schema, *rule) for rule in rules)
    return Knowledge(schema, events, dict.fromkeys(schema.command, 1))
