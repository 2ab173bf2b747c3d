"""A map being played: keeps the state, watches the goal, and records a trace for each command."""

from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any

from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.facts import facts_of
from drillmaster.agent_bridge.protocol import Frames
from drillmaster.kb.errors import GameError
from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Command, Id, Relation, atoms
from drillmaster.kb.situation import is_true
from drillmaster.kb.state import Fact, State, Trace

if TYPE_CHECKING:
    from drillmaster.priors.rts.tactics.conductor import Conductor


@dataclass(eq=False)
class Execution:
    trace: Trace
    actor: Id | None
    patience: int
    stirred: int = 0  # frames into the trace at which the actor last did or suffered something


class Match:
    def __init__(
        self,
        client: Client,
        state: State,
        goal: Relation | None = None,
        knowledge: Knowledge | None = None,
    ) -> None:
        """`knowledge` is needed only to carry out tactics."""
        self.knowledge = knowledge
        self._conductor: Conductor | None = None
        self.client, self.state, self.goal = client, state.copy(), goal
        self.commands: list[Command] = []
        self.film: Trace | None = None  # set it to have every change recorded there
        self.timeline: list[
            tuple[Command, int, int]
        ] = []  # each order, with its first and last frame
        self._open: dict[Id | None, int] = {}  # by actor, the place of its order in the timeline
        self.traces: list[Trace] = []  # those that can be learned from
        self.running: list[Execution] = []
        self.achieved_at = state.frame if goal and is_true(goal, state) else None
        role = state.schema.role
        self._watched = {
            *atoms(goal or ()),
            "type",
            *map(role.get, ("existence", "ready", "victory")),
        }
        self._watch_all = bool(self._watched & {"distance", *state.schema.figure})

    @property
    def achieved(self) -> bool:
        return self.achieved_at is not None

    @property
    def over(self) -> bool:
        return bool(self.state.by_role(self.state.schema.player, "over"))

    def order(self, commands: list[Command]) -> None:
        """Gives orders without recording what comes of them."""
        basic = [command for command in commands if not self._takes_over(command)]
        self.client.order(basic)
        self.commands += commands
        for command in commands:
            self._open[self.state.schema.actor(command)] = len(self.timeline)
            self.timeline.append((command, self.state.frame, self.state.frame))

    def start(self, commands: list[Command], patience: int | None = None) -> list[Execution]:
        state = self.state
        self.order(commands)
        facts = [(*fluent, value) for fluent, value in state.facts.items()]
        started = [
            Execution(
                Trace(command, list(state.entities.values()), state.size, state.frame, facts=facts),
                state.schema.actor(command),
                patience or state.schema.patience,
            )
            for command in commands
        ]
        actors = [execution.actor for execution in started]
        self.running = [e for e in self.running if e.actor not in actors] + started
        for execution in self.running if len(self._open) > 1 else ():
            execution.trace.shared = True
        return started

    def stop(self, execution: Execution) -> Trace:
        """Stops recording. The order itself stands until the unit gets another."""
        self.running = [other for other in self.running if other is not execution]
        return execution.trace

    def keep(self, trace: Trace) -> bool:
        """Keeps a finished trace, unless other orders blur its price and product."""
        clear = not (trace.shared and self.state.schema.command[trace.command[0]].variable("type"))
        self.traces += [trace] if clear else []
        return clear

    def perform(self, command: Command, patience: int | None = None) -> Trace:
        """Runs one command until its unit is stable again."""
        [execution] = self.start([command], patience)
        while not self.settled(execution):
            self.advance()
        return self.stop(execution)

    def settled(self, execution: Execution) -> bool:
        return self._frames_left(execution) <= 0

    def advance(self, frames: int | None = None) -> Frames:
        """Runs the game until something ends, settles or appears, or for at most so many frames."""
        waits = [left for left in map(self._frames_left, self.running) if left > 0]
        waits += [frames] if frames else []
        conductor = self._conductor if self._conductor and self._conductor.aims else None
        if conductor and (orders := conductor.orders(self.state)):
            self.client.order(orders)
        run = self.client.run(min([*waits, *([conductor.every] if conductor else [])], default=1))
        if run.frame <= self.state.frame:
            raise GameError("the game's agent ran no frame; a run must advance by at least one")
        for frame, changes in groupby(run.changes, key=lambda change: change[0]):
            self._apply(frame, list(changes))
        self.state.frame = run.frame
        facts = facts_of(self.state.schema, run)
        self._apply_facts(facts)
        if conductor:  # a tactic outlasts the orders that it gives
            run.ended = [unit for unit in run.ended if unit not in conductor.aims]
            run.ended += conductor.finished(self.state)
        for at in self._open.values():
            self.timeline[at] = (*self.timeline[at][:2], run.frame)
        self._open = {
            actor: at for actor, at in self._open.items() if actor not in (*run.ended, None)
        }
        if self.film:
            self.film.changes += run.changes
            self.film.fact_changes += facts
            self.film.frames = run.frame - self.film.frame
        for execution in self.running:
            trace = execution.trace
            trace.changes += run.changes
            trace.fact_changes += facts
            trace.frames = run.frame - trace.frame
            mine = execution.actor in run.ended or execution.actor is None
            if mine and trace.ended is None:
                trace.ended = execution.stirred = trace.frames
        return run

    def _takes_over(self, command: Command) -> bool:
        """Ends any tactic that the actor follows, and starts the command if it is one."""
        schema = self.state.schema
        if self._conductor:
            self._conductor.cancel(schema.actor(command))
        if not schema.command[command[0]].tactic:
            return False
        from drillmaster.priors.rts.tactics.conductor import Conductor  # loads numba

        self._conductor = self._conductor or Conductor(self.knowledge)
        self._conductor.begin(command)
        return True

    def _apply(self, frame: int, changes: list[Any]) -> None:
        state, relevant = self.state, self._watch_all
        stirred = set()
        for _, entity, attribute, value in changes:
            if attribute not in state.schema.lives or value < (state.get(entity, attribute) or 0):
                stirred.add(entity)  # healing is no sign of action
            state.set(entity, attribute, value)
            relevant = relevant or attribute in self._watched
        for execution in self.running:
            if execution.actor in stirred:
                execution.stirred = frame - execution.trace.frame
        if relevant and self.goal and not self.achieved and is_true(self.goal, state):
            self.achieved_at = frame

    def _apply_facts(self, facts: list[Fact]) -> None:
        state = self.state
        state.facts |= {fact[:-1]: fact[-1] for fact in facts}
        if facts and self.goal and not self.achieved and is_true(self.goal, state):
            self.achieved_at = state.frame

    def _frames_left(self, execution: Execution) -> int:
        trace, state, actor = execution.trace, self.state, execution.actor
        left = execution.patience - trace.frames
        if trace.ended is None:
            return left
        if actor is None or not state.exists(actor):
            return 0
        quiet = trace.frames - execution.stirred if state.by_role(actor, "resting", True) else -1
        return min(left, state.schema.settle - quiet)
