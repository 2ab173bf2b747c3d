"""A whole plan for a grid, made by letting the guide lead through the states that the events foretell.

It ends where play would have to look around, or to wait for the world.
"""

from collections.abc import Iterator
from itertools import pairwise
from math import prod

from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD, Knowledge
from drillmaster.kb.notation import expression
from drillmaster.kb.relations import Relation, Value, atoms, subject
from drillmaster.kb.schema import TERRAIN
from drillmaster.kb.state import Ground, State
from drillmaster.planner.plan import MAX_STEPS, End, Link, Plan, Status, Step
from drillmaster.planner.problem import Domain, Goal
from drillmaster.planner.successors import likeliest
from drillmaster.planner.truth import holding
from drillmaster.priors.grid.agenda import Errand
from drillmaster.priors.grid.guide import Guide
from drillmaster.priors.grid.task import NEWS

MAX_TURNS = 3000


class GridPlanner:
    def __init__(self, knowledge: Knowledge) -> None:
        own = tuple(event for event in knowledge.events if event.command != WORLD)
        self.knowledge, self._domain = knowledge, Domain(replace(knowledge, events=own))

    def plan(self, state: State, goal: Relation, max_steps: int = MAX_STEPS) -> Plan:
        whole, steps, reached = Goal.of(goal), list[Step](), list[Relation]()
        guide, is_due = Guide(self.knowledge, state), True
        status: Status = "out_of_time"
        for _ in range(MAX_TURNS):
            met = holding(self._domain, whole.relations, guide.board.state)
            reached = list(dict.fromkeys([*reached, *met])) if whole.most else met
            if len(reached) == len({*whole.relations}):
                status = "planned"
                break
            if is_due:
                guide.plan(whole.without(reached if whole.most else ()))
            if not guide.errands or len(steps) >= max_steps:
                status = "impossible"
                break
            if guide.errands[0].purpose == NEWS or guide.errands[0].is_wait:
                status = "unseen"
                break
            is_due = self._advance(guide, steps)
        if status != "planned" and not (whole.most and steps):
            return Plan(status)
        links = tuple(_links(steps, reached))
        order = tuple(pairwise(range(1, len(steps) + 1)))
        frames = sum(step.frames for step in steps)
        # A miss is given again, so what is left in doubt is whether each sure event is one.
        sure = {id(s.event): s.event for s in steps if s.probability == 1}
        chance = prod(event.probability for event in sure.values() if event)
        return Plan("planned", tuple(steps), links, order, chance, frames, tuple(reached))

    def _advance(self, guide: Guide, steps: list[Step]) -> bool:
        """Adds the guide's next step, and says whether it has to plan anew."""
        if not (command := guide.command()):
            return True
        rules, state, purpose = guide.rules, guide.board.state.copy(), guide.errands[0].purpose
        if found := likeliest(self._domain, state, command):
            operator, chance, changes = found
            for fluent, value in changes.items():
                state.put(fluent, value)
            is_walk = all(t.Fluent(str(f[0]), (t.Const(f[1]),)) in rules.pose for f in changes)
            step = Step(
                command,
                _plain(purpose),
                () if is_walk else tuple(map(expression, t.conjuncts(operator.condition))),
                tuple(_effect(state, *change) for change in changes.items()),
                probability=chance,
                frames=1 / chance,
                event=rules.events[operator],
                reason="on the way"
                if is_walk
                else "its preconditions hold" + "; given again if it misses" * (chance < 1),
            )
            steps.append(step)
        progress = guide.observe(command, state)
        return progress == "wrong" or (progress == "done" and not guide.go_on())


def outline(guide: Guide, with_links: bool) -> Plan:
    """The guide's errands, without the walks between them."""
    errands, state = guide.errands, guide.board.state
    steps = tuple(
        Step((errand.command or "look",), _plain(errand.purpose), reason=_where(guide, errand))
        for errand in errands
    )
    if not (with_links and steps[1:]):
        return Plan("planned" if steps else "impossible", steps)
    # One link for two steps, by something other than a place if there is.
    causes = sorted(
        guide.agenda.causes(errands), key=lambda c: c[1][0] not in state.schema.position
    )
    found = {
        (source, target): Link(source, _supplied(state, fluent, value), target)
        for source, fluent, target in causes
        if fluent[0] in state.schema.kinds
        and (value := errands[source - 1].changes[fluent]) is not None
    }
    order = tuple(pair for pair in pairwise(range(1, len(steps) + 1)) if pair not in found)
    ends = [Link(len(steps), steps[-1].purpose, "goal")] if steps[-1].purpose else []
    return Plan("planned", steps, (*found.values(), *ends), order)


def _supplied(state: State, fluent: Ground, value: Value) -> Relation:
    return (
        (">=", fluent, value) if fluent[0] in state.schema.stocks else _effect(state, fluent, value)
    )


def _where(guide: Guide, errand: Errand) -> str:
    if errand.is_wait:
        return "until the world has acted"
    board, (x, y) = guide.board, guide.board.point(errand.cell)
    what = board.occupants.get(errand.cell) or board.state.facts.get(
        (TERRAIN, x, y), "unseen ground"
    )
    return f"facing {what} at {x}, {y}"


def _plain(purpose: Relation) -> Relation:
    return (
        ()
        if purpose == NEWS
        else purpose[1]
        if purpose[0] == "and" and not purpose[2:]
        else purpose
    )


def _effect(state: State, fluent: Ground, value: Value) -> Relation:
    if state.schema.kinds.get(str(fluent[0])) != "flag":
        return ("=", fluent, value)
    return fluent if value else ("not", fluent)


def _links(steps: list[Step], goals: list[Relation]) -> Iterator[Link]:
    """A need rests on the last step that changed something of which it speaks."""
    writers: dict[Value, int] = {}

    def source(need: Relation) -> End:
        return max((writers[word] for word in atoms(need) if word in writers), default="start")

    for number, step in enumerate(steps, 1):
        yield from (Link(source(need), need, number) for need in step.needs)
        writers |= {subject(effect)[0]: number for effect in step.effects}
    yield from (Link(source(goal), goal, "goal") for goal in goals)
