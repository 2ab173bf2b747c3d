"""What the parts of a `most` will spend in all, so that it can be gathered while it is at hand."""

from collections import Counter
from collections.abc import Iterable, Sequence

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import NEARBY
from drillmaster.kb.notation import term_of
from drillmaster.kb.operators import Operator
from drillmaster.kb.relations import Relation
from drillmaster.kb.state import State
from drillmaster.planner.problem import sites


def supplies(
    operators: Sequence[Operator], parts: Iterable[Relation], state: State
) -> list[Relation]:
    """To have one more of each stock that would run short.

    It counts the operators that serve a part directly, and once each those that set what these name.
    """
    schema, player = state.schema, state.schema.player
    wanted = [term_of(part, schema) for part in parts]
    direct = [o for o in operators if any(_serves(o, part) for part in wanted)]
    named = {node for o in direct for node in t.nodes(o.condition) if _is_nearby(node)}
    further = [o for o in operators if any(_lays(o, need) for need in named)]
    spent: Counter[str] = Counter()
    for effect in (site.effect for o in (*direct, *further) for site in sites(o.effects)):
        match effect:
            case t.Increase(t.Fluent(name, (t.Const(),)), t.Const(int(amount)), -1):
                spent[name] += amount
    found: list[Relation] = []
    for name in (name for name in schema.stocks if name in spent):
        limit = state.get(player, schema.attribute[name].limit or "") or spent[name]
        if (level := state.get(player, name) or 0) < min(spent[name], limit):
            found.append((">=", (name, player), level + 1))
    return found


def _serves(operator: Operator, part: t.Term) -> bool:
    return any(site.effect == t.Assign(part, t.ONE) for site in sites(operator.effects))  # type: ignore[arg-type]


def _is_nearby(node: t.Node) -> bool:
    return isinstance(node, t.Fluent) and node.symbol == NEARBY


def _lays(operator: Operator, need: t.Node) -> bool:
    """Whether it makes a cell of the kind that is needed nearby."""
    assert isinstance(need, t.Fluent)
    effects = (site.effect for site in sites(operator.effects))
    return any(isinstance(e, t.Assign) and e.value == need.args[1] for e in effects)
