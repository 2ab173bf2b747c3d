"""Tells a path through a task as a plan: its steps, their causal links, and the order they need."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from drillmaster.kb import terms as t
from drillmaster.kb.notation import expression
from drillmaster.kb.relations import Relation, Value, substitute, text
from drillmaster.kb.state import Ground, State
from drillmaster.planner import kernels as k
from drillmaster.planner.actions import Action
from drillmaster.planner.formulas import symbols
from drillmaster.planner.layout import Key, evaluated
from drillmaster.planner.links import AMOUNTS, Ledger
from drillmaster.planner.ordering import Access, orderings
from drillmaster.planner.plan import End, Link, Plan, Step
from drillmaster.planner.problem import Lifted
from drillmaster.planner.space import Node
from drillmaster.planner.task import Task
from drillmaster.planner.universe import MADE, REACHED, SLACK, SPENT

UNLIKELY = 0.25
PRESUMED = 0.5  # the chance that an operator works without one of its presumptions


@dataclass
class Told:
    step: Step
    needs: dict[Relation, list[Ground]]  # each with the fluents that it rests on
    changed: list[Ground]


class Narrator:
    def __init__(self, task: Task, state: State) -> None:
        self._task, self._state, self._grounding = task, state, task.grounding
        self._names: dict[str, str] = {}  # for the spares that the plan makes

    def plan(self, end: Node, probability: float) -> Plan:
        moves, grounding = list(pairwise(end.path())), self._grounding
        told = [self._told(node.key, child.action, child.key) for node, child in moves]
        wanted = zip(grounding.goal.relations, grounding.goals, strict=True)
        goals = {
            r: self._support(n) for r, n in wanted if self._task.layout.place[n] in self._task.goals
        }
        links = list(self._links(told, goals))
        steps = _with_purposes([each.step for each in told], links)
        doubts = {(step.command[0], each) for step in steps for each in step.novelties}
        probability *= PRESUMED ** len(doubts)
        return Plan(
            "planned" if probability >= UNLIKELY else "unlikely",
            tuple(steps),
            tuple(links),
            orderings([self._access(self._task.actions[child.action]) for _, child in moves]),
            probability,
            sum(step.frames for step in steps),
            tuple(goals),
        )

    def _told(self, key: Key, number: int, after: Key) -> Told:
        task, action = self._task, self._task.actions[number]
        draws = [(draw, task.after(key, number, draw)) for draw in task.draws(key, number)]
        draw, middle = next(pair for pair in draws if after in task.answers(pair[1]))
        chance = min(1.0, sum(other.chance for other, own in draws if own == middle))
        stays, values = task.outcomes(key, number).get(key, 0), task.load(key)
        frames = max(1.0, float(values[task.layout.place[action.duration]])) / (1 - stays)
        applying = [
            (not draw.taken[at], at, branch.operator)
            for at, branch in enumerate(action.branches)
            if branch.operator and values[task.layout.place[branch.condition]]
        ]
        operator = min(applying)[2] if applying else None
        own, answer = task.differences(key, middle), task.differences(middle, after)
        made = [self._name(fluent[1]) for fluent in own | answer if fluent[0] == MADE]
        needs, doubts = self._needs(action, operator, key) if operator else ({}, [])
        step = Step(
            self._named(action.command),
            needs=tuple(needs),
            effects=tuple(self._effects(own, action)),
            side_effects=tuple(self._effects(answer, self._grounding.world)),
            probability=chance * PRESUMED ** len(doubts),
            frames=frames,
            event=operator.event if operator else None,
            made=made[0] if made else None,
            reason=_reason(operator, stays),
            novelties=tuple(f"it has only been seen to work where {text(each)}" for each in doubts),
        )
        return Told(step, needs, [*own, *answer])

    def _needs(
        self, action: Action, operator: Lifted, key: Key
    ) -> tuple[dict[Relation, list[Ground]], list[Relation]]:
        """The conditions that the step counts on, and the presumptions that it does without."""
        grounding, circuit = self._grounding, self._grounding.circuit
        names = [parameter.variable for parameter in operator.parameters]
        arguments = dict(zip(names, action.command[1:], strict=True))
        binding = {name: circuit.constant(value) for name, value in arguments.items()}
        needs, doubts = {}, []
        for term in t.conjuncts(operator.stated.condition):
            node = grounding.formulas.truth(grounding.domain.spelled_out(term), binding)
            relation = self._named(substitute(expression(term), arguments))
            if operator.doubted and not evaluated(circuit, node, self._task.facts(key).get):
                doubts.append(relation)
            elif node not in circuit.constants or {*symbols(term)} - {t.TYPE}:
                needs[relation] = self._support(node)
        return needs, doubts

    def _effects(
        self, differences: dict[Ground, tuple[Value | None, Value | None]], action: Action
    ) -> Iterator[Relation]:
        fluents, kinds = self._task.circuit.fluents, self._state.schema.kinds
        amounts = {fluents[c.fluent] for c in action.changes if c.kind == k.INCREASE}
        for fluent, (old, new) in differences.items():
            subject = self._named(fluent)
            if fluent[0] in (MADE, SPENT, REACHED, SLACK):
                continue
            if new is None:
                yield ("changes", subject)
            elif fluent in amounts and old is not None:
                rise = round(float(new) - float(old), 9)
                yield ("increase" if rise > 0 else "decrease", subject, abs(rise))
            elif kinds.get(str(fluent[0])) == "flag":
                yield subject if new else ("not", subject)
            else:
                yield ("=", subject, self._named((new,))[0])

    def _links(self, told: list[Told], goals: dict[Relation, list[Ground]]) -> Iterator[Link]:
        """A need is linked to the last steps that changed what it rests on."""
        ledger, writer = Ledger(self._state), dict[Ground, int]()
        effects = [e for each in told for e in (*each.step.effects, *each.step.side_effects)]
        amounts = {e[1] for e in effects if e[0] in AMOUNTS} - {
            e[1] for e in effects if e[0] == "="
        }

        def links(needs: dict[Relation, list[Ground]], target: End) -> Iterator[Link]:
            for need, support in needs.items():
                sources: list[End] = [*sorted({writer[f] for f in support if f in writer})]
                if (
                    need[0] in (">=", ">")
                    and need[1] in amounts
                    and isinstance(need[2], int | float)
                ):
                    sources = ledger.sources(need)
                yield from (Link(source, need, target) for source in sources or ["start"])

        for number, each in enumerate(told, 1):
            yield from links(each.needs, number)
            writer |= dict.fromkeys(each.changed, number)
            for effect in (*each.step.effects, *each.step.side_effects):
                if effect[0] in AMOUNTS:
                    ledger.enter(number, effect)
        yield from links(goals, "goal")

    def _access(self, action: Action) -> Access:
        circuit, grounding = self._task.circuit, self._grounding
        inputs = [action.precondition, *(n for c in action.changes for n in (c.value, c.guard))]
        inputs += [node for branch in action.branches for node in (branch.condition, branch.chance)]
        sets: list[object] = [c.fluent for c in action.changes if c.kind != k.INCREASE]
        if (actor := self._state.schema.actor(action.command)) is not None:
            sets.append(("actor", actor))  # who does one thing at a time
        if grounding.world.changes or grounding.latches:
            sets.append("turn")
        return Access(
            [node for node in circuit.below(inputs, set()) if node in circuit.fluents],
            [change.fluent for change in action.changes if change.kind == k.INCREASE],
            sets,
        )

    def _support(self, node: int) -> list[Ground]:
        circuit = self._task.circuit
        return [circuit.fluents[each] for each in circuit.support(node)]

    def _name(self, spare: Value) -> str:
        return self._names.setdefault(str(spare), f"new{len(self._names) + 1}")

    def _named(self, relation: Iterable[Value]) -> Relation:
        named: Relation = substitute(tuple(relation), self._names)
        return named


def _reason(operator: Lifted | None, stays: float) -> str:
    if not operator:
        return "lets the world act"
    event, again = operator.event, "; given again if it misses" if stays else ""
    if event and event.tried:
        return f"so it went in {event.matched:,} of {event.tried:,} executions{again}"
    return f"its preconditions hold{again}"


def _with_purposes(steps: list[Step], links: list[Link]) -> list[Step]:
    """A step from which no link leads, such as all blows but the last, shares the next one's."""
    served: dict[End, list[Relation]] = defaultdict(list)
    for link in links:
        served[link.source].append(link.relation)
    purpose = next((link.relation for link in links if link.target == "goal"), ())
    for number in range(len(steps), 0, -1):
        purpose = next(iter(served[number]), purpose)
        steps[number - 1] = replace(steps[number - 1], purpose=purpose)
    return steps
