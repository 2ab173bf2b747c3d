"""A map being played: keeps the state, watches the goal, and records a trace for each command."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal

from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.facts import facts_of
from drillmaster.agent_bridge.protocol import Frames
from drillmaster.curricula.film import Film, Span
from drillmaster.kb.errors import GameError, InputError
from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import MOST, Command, Id, Relation, atoms
from drillmaster.kb.state import State, Trace, by_fluent
from drillmaster.priors.genres import Unaided, is_rts
from drillmaster.priors.rts.situation import METRICS, Situation

if TYPE_CHECKING:
    from drillmaster.planner.problem import Domain
    from drillmaster.priors.rts.tactics.conductor import Conductor

Result = Literal["won", "lost", "drawn"]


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
        self._facts = {f: (*f, value) for f, value in state.facts.items()}  # which traces share
        self.commands: list[Command] = []
        self.film: Film | None = None  # set it to have every change recorded there
        self.timeline: list[Span] = []
        self._open: dict[Id | None, int] = {}  # by actor, the place of its order in the timeline
        self.traces: list[Trace] = []  # those that can be learned from
        self.running: list[Execution] = []
        self.achieved_at: int | None = None
        self.reached: list[Relation] = []  # the parts of a `most` that have been true
        self._start, self._is_rts = state.copy(), is_rts(state.schema)
        self._judge(state.frame)
        role = state.schema.role
        self._watched = {
            *atoms(goal or ()),
            "type",
            *map(role.get, ("existence", "ready", "victory")),
        }
        is_derived = bool(self._watched & {*METRICS, *state.schema.figure})
        self._watch_all = is_derived or not self._is_rts

    @property
    def achieved(self) -> bool:
        return self.achieved_at is not None

    @property
    def over(self) -> bool:
        return any(self.state.by_role(self.state.schema.player, r) for r in ("over", "expired"))

    @property
    def result(self) -> Result | None:
        """How the game ended, if it did."""
        state, player = self.state, self.state.schema.player
        has_won = state.by_role(player, "victory") and not self._start.by_role(player, "victory")
        if self.losses() and not state.living(player):
            return "drawn" if has_won else "lost"
        if has_won or (self.over and self.achieved and "victory" not in state.schema.role):
            return "won"
        return None if not self.over else "drawn" if "victory" in state.schema.role else "lost"

    def losses(self) -> list[Id]:
        """Those of our entities at the start that are gone."""
        return [e for e in self._start.living(self.state.schema.player) if not self.state.exists(e)]

    def order(self, commands: list[Command]) -> None:
        """Gives orders without recording what comes of them."""
        basic = [command for command in commands if not self._takes_over(command)]
        self.client.order(basic)
        self.commands += commands
        for command in commands:
            self._open[self.state.schema.actor(command)] = len(self.timeline)
            self.timeline.append(Span(command, self.state.frame, self.state.frame))

    def start(self, commands: list[Command], patience: int | None = None) -> list[Execution]:
        state = self.state
        self.order(commands)
        facts, entities = list(self._facts.values()), list(state.entities.values())
        started = [
            Execution(
                Trace(command, entities, state.size, state.frame, facts=facts),
                state.schema.actor(command),
                patience or state.schema.patience,
            )
            for command in commands
        ]
        actors = {execution.actor for execution in started}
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
        facts = facts_of(self.state.schema, run)
        for frame, changes in groupby(run.changes, key=lambda change: change[0]):
            self.state.frame = frame
            # Facts come without their frames, so with any the state is whole only at the end.
            if self._apply(frame, list(changes)) and not facts:
                self._judge(frame)
        self.state.frame = run.frame
        self.state.facts |= by_fluent(facts)
        self._facts |= {fact[:-1]: fact for fact in facts}
        if facts or "frame" in self._watched:
            self._judge(run.frame)
        if conductor:  # a tactic outlasts the orders that it gives
            run.ended = [unit for unit in run.ended if unit not in conductor.aims]
            run.ended += conductor.finished(self.state)
        for at in self._open.values():
            self.timeline[at] = self.timeline[at]._replace(end=run.frame)
        self._open = {
            actor: at for actor, at in self._open.items() if actor not in (*run.ended, None)
        }
        if self.film:
            self.film.add(run.frame, run.changes, facts)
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
        if isinstance(schema, Unaided):
            raise InputError(f"{command[0]} is a tactic of the RTS prior; drop --no-priors")
        from drillmaster.priors.rts.tactics.conductor import Conductor  # loads numba

        self._conductor = self._conductor or Conductor(self.knowledge)
        self._conductor.begin(command)
        return True

    def _apply(self, frame: int, changes: list[Any]) -> bool:
        """Returns whether the goal may have come true."""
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
        return relevant

    def _judge(self, frame: int) -> None:
        if not self.goal or self.achieved:
            return
        if self.goal[0] == MOST:
            self.reached += self.holding([p for p in self.goal[1:] if p not in self.reached])
            is_met = all(part in self.reached for part in self.goal[1:])
        else:
            is_met = bool(self.holding([self.goal]))
        self.achieved_at = frame if is_met else None

    def holding(self, relations: list[Relation], state: State | None = None) -> list[Relation]:
        """Those that are true now, or in another state."""
        state = state or self.state
        if self._is_rts:
            return list(filter(Situation(state).value, relations))
        from drillmaster.planner.truth import holding  # loads numba

        return holding(self._language, dict.fromkeys(relations), state)

    @cached_property
    def _language(self) -> "Domain":
        from drillmaster.planner.problem import Domain

        return Domain(Knowledge(self.state.schema))

    def _frames_left(self, execution: Execution) -> int:
        trace, state, actor = execution.trace, self.state, execution.actor
        left = execution.patience - trace.frames
        if trace.ended is None:
            return left
        if actor is None or not state.exists(actor):
            return 0
        quiet = trace.frames - execution.stirred if state.by_role(actor, "resting", True) else -1
        return min(left, state.schema.settle - quiet)
