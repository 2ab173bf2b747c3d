"""State and goal in, plan out; and the repair of a plan that the game has departed from."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from drillmaster.kb.events import Knowledge, chance_above
from drillmaster.kb.relations import MOST, Command, Id, Relation
from drillmaster.kb.state import State
from drillmaster.planner.links import causal_links, makespan, partial_order
from drillmaster.planner.plan import MAX_STEPS, Plan, Relations, Step
from drillmaster.priors.rts.battlefield import gap_between, hostiles_in
from drillmaster.priors.rts.drafts import LIKELY, UNLIKELY, Draft
from drillmaster.priors.rts.planning.agenda import as_it_is, either
from drillmaster.priors.rts.planning.assaults import ENOUGH
from drillmaster.priors.rts.planning.context import Context, Ledger, OutOfTime
from drillmaster.priors.rts.planning.goals import FRAME, ways
from drillmaster.priors.rts.planning.most import most_of
from drillmaster.priors.rts.planning.portfolio import Met, by_each_way, protecting
from drillmaster.priors.rts.planning.production.schedule import Scheduler
from drillmaster.priors.rts.planning.projection import projected
from drillmaster.priors.rts.planning.protection import Protection
from drillmaster.priors.rts.planning.scouting import Scout
from drillmaster.priors.rts.planning.selectors import Selector
from drillmaster.priors.rts.planning.space import searched
from drillmaster.priors.rts.planning.steps import for_linking, reweighed, with_clearances
from drillmaster.priors.rts.situation import Situation, is_true

PUNCTUALITY = 0.05  # the spread of a plan's frames
HORIZON, REPAIR_HORIZON = 1000, 100  # effort; the second once the first has not been enough
HEMMED_IN_BY = 3
TOLERANCE = 0.85  # a step still holds while it keeps this share of its probability


class Planner:
    """Plans for one map. It remembers what failed there, and what has been seen of it."""

    def __init__(
        self, knowledge: Knowledge, selector: Selector = None, enough: float = ENOUGH
    ) -> None:
        self.enough = enough
        self.knowledge, self.selector, self.scout = knowledge, selector, Scout()
        self._scheduler = Scheduler(knowledge)
        self._horizon = HORIZON
        self._lasting: Relations | None = None  # of the goal, while the plan is only an opening
        self._failures: dict[Command | Id, set[object]] = defaultdict(set)  # their situations

    def plan(self, state: State, goal: Relation, max_steps: int = MAX_STEPS) -> Plan:
        self._scheduler.policy = None
        self._horizon, self._lasting = HORIZON, None
        return self.repair(state, goal, (), max_steps)

    def repair(
        self, state: State, goal: Relation, steps: Iterable[Step], max_steps: int = MAX_STEPS
    ) -> Plan:
        """A plan that keeps those of the unfinished steps that still hold."""
        if self._scheduler.knowledge is not self.knowledge:
            self._scheduler = Scheduler(self.knowledge, self._scheduler.policy)
        # The order of a `most` does not show in its steps' own needs, so it is made anew.
        kept = self.holding(state, (s for s in steps if s.under_way or goal[0] != MOST))
        goes_on = self._lasting is not None and any(step.start is None for step in kept.steps)
        if goes_on and is_true(("and", *(lasting := self._lasting or ())), state):
            return _plan(kept, lasting, state)
        plan = self._completed(kept, state, goal, max_steps)
        essential = [step for step in kept.steps if step.under_way and step.start is not None]
        committed = any(step.committed for step in kept.steps)
        is_doubtful = _worst(plan.steps) < LIKELY or plan.status == "unlikely"
        if is_doubtful and len(essential) < len(kept.steps) and not committed:
            afresh = self._completed(self.holding(state, essential), state, goal, max_steps)
            plan = afresh if afresh.probability > plan.probability + 0.02 else plan
        return plan

    def holding(self, state: State, steps: Iterable[Step]) -> Draft:
        """The steps whose links and probability still hold. Timetables are made anew, not kept."""
        draft = Draft(state)
        for old in steps:
            if step := self._reweighed(old, draft.state):
                draft = draft.then(step, projected(draft.state, step))
        return draft

    def can_work(self, step: Step, state: State) -> bool:
        """Whether a step whose turn has come is still about as likely as it was planned to be."""
        is_exempt = step.committed or step.start is not None  # these stand by their needs alone
        return is_exempt or self._reweighed(step, state) is not None

    def note_failure(self, command: Command, before: State, state: State) -> None:
        """Keeps the command from being planned again in the same situation.

        So it is with every command of a unit that was hemmed in by others of ours.
        """
        self._failures[command].add(_situation(state))
        if _is_hemmed_in(Situation(before, command), state):
            self._failures[state.schema.actor(command)].add(_situation(state))
        self.scout.give_up(Situation(state, command).end or (0, 0))

    def _reweighed(self, step: Step, state: State) -> Step | None:
        actors = step.actors(state.schema)
        if step.committed:  # losses were to be expected, and turning back would cost more
            goes_on = step.under_way and any(map(state.exists, actors))
            return replace(step, needs=(), probability=1) if goes_on else None
        if actors[0] is not None and not state.exists(actors[0]):
            return None
        if step.start is not None:  # what it costs has been paid
            gains = tuple(effect for effect in step.effects if effect[0] != "decrease")
            return (
                replace(step, start=0, needs=(), effects=gains, probability=1)
                if step.under_way
                else None
            )
        helpers = tuple(filter(state.exists, actors[1:]))
        if not (step.effects and step.event):
            return step if len(helpers) == len(step.helpers) else None
        fresh = reweighed(step, self.knowledge, state)
        moved = fresh.effects != step.effects or is_true(step.purpose, state)
        is_stuck = not step.under_way and self._has_failed(step.command, state)
        if moved or is_stuck or fresh.probability < TOLERANCE * step.probability:
            return None
        return replace(
            step,
            needs=fresh.needs,
            side_effects=fresh.side_effects,
            helpers=fresh.helpers,
            frames=fresh.frames,
        )

    def _completed(self, start: Draft, state: State, goal: Relation, max_steps: int) -> Plan:
        context = Context(
            self.knowledge,
            self._scheduler,
            self.selector,
            state,
            max_steps + sum(step.under_way for step in start.steps),
            self._has_failed,
            self.enough,
            math.inf if goal[0] == MOST else self._horizon,
            Protection(self.knowledge),
        )
        found: list[Met] = []
        try:
            found.extend(_drafts(context, goal, start))
            if not found and state.fog and (draft := self._scouting(context, start, goal)):
                found.append((draft, ()))
        except OutOfTime:
            if not found:
                return Plan("out_of_time")
        if not found:
            return _refusal(context.ledger, goal)
        draft, relations = max(found, key=lambda met: (not met[0].is_opening, met[0].merit))
        self._lasting = None
        if draft.is_opening:
            relations = tuple(r for r in relations if is_true(r, state) and is_true(r, draft.state))
            self._horizon, self._lasting = REPAIR_HORIZON, relations
        return _plan(draft, relations, state)

    def _scouting(self, context: Context, start: Draft, goal: Relation) -> Draft | None:
        """A trip to an unseen place, when the goal needs something that is not in sight."""
        if any(step.start is None for step in start.steps):
            return start
        if goal[0] != MOST and (last := ways(goal)[-1:]):
            context = protecting(context, last[0], start)[-1]
        return searched(context, start, partial(either, self.scout.trips(start.state)), as_it_is)

    def _has_failed(self, command: Command, state: State) -> bool:
        culprits = (command, state.schema.actor(command))
        return any(_situation(state) in self._failures[c] for c in culprits if c in self._failures)


def _drafts(context: Context, goal: Relation, start: Draft) -> Iterator[Met]:
    if goal[0] == MOST:
        return most_of(context, goal[1:], start)
    return by_each_way(context, goal, start)


def _refusal(ledger: Ledger, goal: Relation) -> Plan:
    if ledger.missing:
        return Plan("no_command", missing=ledger.missing[0])
    lost = [r for r in ledger.lost if any(r in way for way in ways(goal))]
    return Plan("impossible", missing=lost[0]) if lost else Plan("unlikely")


def _is_hemmed_in(sent: Situation, state: State) -> bool:
    """Whether a unit that had far to go is still about where it was, among others of ours."""
    unit, here = sent.actor, state.position(sent.actor)
    if not (sent.path and here and state.exists(unit) and state.by_role(unit, "speed")):
        return False
    room = 2 * state.by_role(unit, "radius")
    far = sent.path.length > state.by_role(unit, "reach") + 2 * room
    others = [
        u
        for u in state.ready(state.schema.player)
        if u != unit and gap_between(state, u, unit) < room
    ]
    return bool(far and math.dist(sent.path.start, here) < room and len(others) >= HEMMED_IN_BY)


def _situation(state: State) -> object:
    """What must change before a failed command is worth another try."""
    if not state.schema.position:
        return repr(state.entities)
    return tuple((e, state.position(e)) for e in hostiles_in(state)), len(state.living())


def _worst(steps: tuple[Step, ...]) -> float:
    return min((step.probability for step in steps), default=0)


def _plan(draft: Draft, goal: Relations, state: State) -> Plan:
    if draft.steps and not _worst(draft.steps):
        return Plan("unlikely")
    if draft.is_opening:
        left = f"this is only the opening, with {len(hostiles_in(draft.state))} enemies left"
        draft = draft.with_last(
            replace(draft.steps[-1], reason=f"{draft.steps[-1].reason}; {left}")
        )
    steps = with_clearances(draft.steps, state)
    plain = tuple(for_linking(step, state.schema) for step in steps)
    links = causal_links(plain, goal, state)
    order = partial_order(plain, links, state)
    orderings, frames = tuple(sorted(order.edges)), max(draft.until, makespan(plain, order))
    deadlines = [r[2] for r in goal if r[0] in ("<", "<=") and r[1] == FRAME]
    spare = min(map(Situation(state).value, deadlines), default=math.inf) - state.frame
    timely = 1 - chance_above(frames, spare, PUNCTUALITY) if frames and deadlines else 1
    weakest = (_worst(steps) if steps else 1) if draft.safety is None else draft.probability
    likely = min(weakest, timely) >= UNLIKELY
    return Plan(
        "planned" if likely else "unlikely",
        steps,
        tuple(links),
        orderings,
        draft.probability * timely,
        frames,
        goal,
    )
