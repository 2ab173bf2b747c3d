"""Things to make for the sake of their price, so that whole rounds of gathering leave an exact amount."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import product

from drillmaster.kb.relations import Relation
from drillmaster.kb.state import State
from drillmaster.priors.rts.recipes import Recipes


def purchases(
    recipes: Recipes, stock: str, excess: float, load: float, state: State
) -> Iterator[tuple[Relation, ...]]:
    """Nothing; then so many of one type and perhaps one of another, the cheapest first."""
    yield ()
    costs = {k: c for k, r in recipes.by_product.items() if (c := r.costs.get(stock))}
    orders = [
        +Counter({kind: max(0, math.ceil(excess / costs[kind]) - 1) + more}) + Counter(other)
        for kind, other in product(costs, [(), *zip(costs)])
        for more in range(math.ceil(load) + 1)
    ]
    orders.sort(key=lambda order: sum(costs[kind] * n for kind, n in order.items()))
    player = state.schema.player
    yield from dict.fromkeys(
        tuple((">=", ("count", k, player), len(state.ready(player, k)) + n) for k, n in o.items())
        for o in orders
    )
