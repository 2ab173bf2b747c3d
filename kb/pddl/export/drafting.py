"""The first stages, which a signature and a game share, and the list of what is left out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD, Event, Knowledge
from drillmaster.kb.operators import Operator, operators
from drillmaster.kb.pddl.export.doubts import Doubts, marked
from drillmaster.kb.pddl.export.logic import Draft, Unsayable, mapped, shown
from drillmaster.kb.pddl.export.outcomes import CERTAIN, Outcome, joined, least_chance
from drillmaster.kb.pddl.export.plain import Plain
from drillmaster.kb.pddl.export.world import world_effects
from drillmaster.kb.relations import text

HOPELESS = 0.01

Known = tuple[Event, Operator]


class Drafting:
    def __init__(self, knowledge: Knowledge, live: bool, ppddl: bool) -> None:
        self.knowledge, self.ppddl = knowledge, ppddl
        self.plain = Plain(knowledge.schema, live)
        self.omissions: list[str] = []
        self.known: dict[str, list[Known]] = {c: [] for c in (*knowledge.schema.command, WORLD)}
        for event, operator in operators(knowledge):
            self.known[operator.command].append((event, operator))

    @contextmanager
    def or_left_out(self, name: str) -> Iterator[None]:
        try:
            yield
        except Unsayable as reason:
            self.omissions.append(f"{name}, since {reason}")

    def note_idle(self, command: str) -> None:
        self.omissions.append(f"{command}, which was never seen to do anything")

    def draft(self, name: str, parameters: dict[t.Var, str], known: Sequence[Known]) -> Draft:
        outcomes = [self._outcome(*each) for each in known]
        condition, effects = joined(outcomes, self.ppddl)
        if condition == t.FALSE:
            raise Unsayable("its preconditions contradict each other")
        if not self.ppddl and (chance := least_chance(outcomes)) < CERTAIN:
            if chance < HOPELESS:
                raise Unsayable("it hardly ever does what its events say")
            self.omissions.append(
                f"the chance of {1 - chance:.0%} that {name} does nothing, and has to be repeated"
            )
        if self.ppddl and not all(isinstance(o.chance, t.Const) for _, o in known):
            self.omissions.append(f"the formula for the chance of {name}; its mean is written")
        return Draft(name, parameters, condition, effects)

    def world(self) -> tuple[t.Effect, ...]:
        effects = tuple(world_effects(operator for _, operator in self.known[WORLD]))
        if made := {node.variable for node in t.nodes(effects) if isinstance(node, t.Create)}:
            self.omissions.append("the entities that the world creates")
            effects = mapped(effects, lambda e: [e] if made.isdisjoint(t.nodes(e)) else [])
        return self.plain.effects(effects)

    def resolved(self, drafts: Sequence[Draft], doubts: Doubts) -> list[Draft]:
        sure = []
        for draft in drafts:
            with self.or_left_out(draft.name):
                sure.append(doubts.resolved(draft))
                own = (f for f in marked(sure[-1]) if f.symbol in self.knowledge.schema.kinds)
                if unknown := ", ".join(map(shown, own)):
                    self.omissions.append(
                        f"what {draft.name} may do to {unknown}; no later step relies on that"
                    )
        return sure

    def _outcome(self, event: Event, operator: Operator) -> Outcome:
        if event.side_effects:
            raise Unsayable(f"no formula fits {text(event.side_effects[0][1])}")
        chance = (
            operator.chance.value if isinstance(operator.chance, t.Const) else event.probability
        )
        condition = self.plain.condition(operator.condition)
        return Outcome(condition, self.plain.effects(operator.effects), float(chance))
