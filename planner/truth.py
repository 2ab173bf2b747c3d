"""Whether relations hold in a state, for all that the language can say."""

from collections.abc import Iterable

from drillmaster.kb.relations import Relation
from drillmaster.kb.state import State
from drillmaster.planner.formulas import Formulas
from drillmaster.planner.layout import evaluated
from drillmaster.planner.problem import Domain
from drillmaster.planner.universe import Universe
from drillmaster.planner.variation import Changing


def holding(domain: Domain, relations: Iterable[Relation], state: State) -> list[Relation]:
    universe = Universe(state)
    formulas = Formulas(universe, Changing(), domain.recursive)
    return [
        relation
        for relation in relations
        if evaluated(formulas.circuit, formulas.truth(domain.term(relation), {}), universe.initial)
    ]
