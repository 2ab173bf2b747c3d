"""State and goal in, plan out.

    operators -> grounding -> task -> search -> a shorter plan -> a policy for chance -> links

If that finds nothing, it is done again with more entities to create, then without margins for
estimates, and then without presumptions.
"""

from dataclasses import replace

from drillmaster.kb.events import Knowledge
from drillmaster.kb.garbage import uncollected
from drillmaster.kb.relations import Relation
from drillmaster.kb.state import State
from drillmaster.planner.course import Course
from drillmaster.planner.grounding import Grounding
from drillmaster.planner.harmless import harmless
from drillmaster.planner.layout import Key
from drillmaster.planner.margins import estimated
from drillmaster.planner.obstacles import Obstacles
from drillmaster.planner.plan import MAX_STEPS, Plan
from drillmaster.planner.policy import Policy
from drillmaster.planner.problem import Domain, Goal, Request
from drillmaster.planner.relaxation import Relaxation
from drillmaster.planner.search import TIGHT, Search
from drillmaster.planner.space import Node, TaskSpace, replayed, trimmed
from drillmaster.planner.spares import spares
from drillmaster.planner.steps import Narrator
from drillmaster.planner.task import Task, Work
from drillmaster.planner.universe import TooLarge

WORK = 2_000_000_000  # for one search: some ten seconds
QUICK = 20_000_000
SHORTENING = 20_000_000
SPARES = ((1, 0.03), (3, 0.4), (9, 0.5))  # how many times the usual, with which share of the work


class Planner:
    def __init__(self, knowledge: Knowledge, cautious: bool = False, work: float = WORK) -> None:
        """A `cautious` planner never does without a presumption."""
        self.knowledge, self.domain = knowledge, Domain(knowledge)
        self._cautious, self._work = cautious, work
        self._estimates = estimated(self.domain.operators((), False))

    def plan(self, state: State, goal: Relation, max_steps: int = MAX_STEPS) -> Plan:
        found = self.course(Request(state, Goal.of(goal), max_steps))
        return found.plan if isinstance(found, Course) else found

    @uncollected()
    def course(self, request: Request, earlier: Course | None = None) -> Course | Plan:
        """A course, or a plan without steps that says why there is none."""
        work, state = min(self._work, request.work), request.state
        if deadline := state.by_role(state.schema.player, "deadline"):
            left = max(0, int(deadline) - state.frame)  # a command takes a frame at least
            request = replace(request, max_steps=min(request.max_steps, left))
        if earlier and earlier.key is not None and self._can_go_on(earlier, request):
            found = self._solve(earlier.policy, earlier.key, request, work / 10)
            if isinstance(found, Course):
                return found
        if self._estimates:
            found = self._attempt(replace(request, margins=True), False, work / 10)
            if isinstance(found, Course) and found.is_sound:
                return found
        found = self._attempt(request, False, work)
        is_sound = isinstance(found, Course) and found.is_sound
        if is_sound or self._cautious or not self.domain.presumes:
            return found
        bolder = self._attempt(request, True, work / 4)
        if isinstance(bolder, Course):
            is_better = isinstance(found, Plan) or len(bolder.plan.goal) > len(found.plan.goal)
            return bolder if is_better else found
        return bolder if isinstance(found, Plan) and found.status == bolder.status else found

    def _can_go_on(self, earlier: Course, request: Request) -> bool:
        task = earlier.task
        return (
            task.grounding.domain is self.domain
            and not (request.goal.most or any(action.doubted for action in task.actions))
            and task.grounding.request.banned == request.banned
        )

    def _attempt(self, request: Request, doubting: bool, limit: float) -> Course | Plan:
        terms = tuple(map(self.domain.term, request.goal.relations))
        usual = spares(self.domain.schema, self.domain.operators(terms, doubting), terms)
        found: Course | Plan = Plan("out_of_time")
        for factor, share in SPARES:
            counts = {kind: factor * count for kind, count in usual.items()}
            try:
                grounding = Grounding(self.domain, request, counts, doubting)
            except TooLarge:
                break
            task = Task(grounding, Work())
            policy = Policy(Relaxation(task))
            found = self._solve(policy, task.start, request, limit * (share if task.creates else 1))
            if isinstance(found, Course) or found.status == "no_command" or not task.creates:
                break
        return found

    def _solve(self, policy: Policy, start: Key, request: Request, work: float) -> Course | Plan:
        task, heuristic, most = policy.task, policy.heuristic, request.goal.most
        search = Search(TaskSpace(heuristic), work / 10 if most else work, request.max_steps, most)
        kept = _kept(task, start, request)
        end = kept or _found(search, heuristic, Node(start))
        if not end or not (end.depth or task.is_goal(start)):
            if (estimate := heuristic(start)).lost >= (estimate.unmet if most else 1):
                return Plan("no_command", missing=Obstacles(heuristic, start).missing())
            return Plan("out_of_time" if search.gave_up else "impossible")
        task.goals = task.goals[task.met(end.key)]  # of a `most`, those that can be met together
        end = trimmed(task, end, SHORTENING)
        if not kept:
            search = Search(TaskSpace(heuristic), SHORTENING, request.max_steps, best=end)
            shorter = search.run(Node(start))
            end = trimmed(task, shorter, SHORTENING) if shorter and shorter is not end else end
        return _course(policy, end, request)


def _found(search: Search[Node, int], heuristic: Relaxation, start: Node) -> Node | None:
    """Harmless actions lengthen a search that meets no dead end, so it is first tried without."""
    if search.most or not heuristic.task.is_strips:
        return search.run(start)
    if end := replace(search, work=min(search.work, QUICK)).run(start):
        return end
    has_room = search.max_steps >= TIGHT
    search.space = TaskSpace(heuristic, harmless(heuristic.task) if has_room else None)
    return search.run(start)


def _course(policy: Policy, end: Node, request: Request) -> Course:
    start = end.path()[0].key
    policy.add(end)
    policy.left = 0
    probability, likeliest = policy.improve(start), policy.likeliest(start)
    if request.max_steps < TIGHT and (timed := policy.hurry(start, request.max_steps, probability)):
        return _told(policy, policy.likeliest(start) or end, timed, request)
    if likeliest and likeliest.depth <= request.max_steps:
        end = likeliest
    else:  # the safer way is too long
        policy = Policy(policy.heuristic)
        policy.add(end)
    if request.max_steps < TIGHT or end is not likeliest:
        probability = policy.chance_within(start, min(request.max_steps, end.depth + TIGHT))
    return _told(policy, end, probability, request)


def _told(policy: Policy, end: Node, probability: float, request: Request) -> Course:
    plan = Narrator(policy.task, request.state).plan(end, min(1.0, round(probability, 6)))
    return Course(plan, policy, end.path(), end.path()[0].key)


def _kept(task: Task, start: Key, request: Request) -> Node | None:
    if not request.rest or len(request.rest) > request.max_steps:
        return None
    numbers = {action.command: n for n, action in enumerate(task.actions) if not action.doubted}
    allowed = (command for command in request.rest if command in numbers)
    return replayed(task, Node(start), map(numbers.__getitem__, allowed))
