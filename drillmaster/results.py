"""What the API's calls return."""

from collections.abc import Callable
from dataclasses import dataclass, field

from drillmaster.curricula.film import Film, Span
from drillmaster.kb.events import Event, Knowledge, Precondition
from drillmaster.kb.relations import Id, Value
from drillmaster.kb.state import Entity, Trace
from drillmaster.planner.plan import Revision

Progress = Callable[[str, int, int], None]  # hears a label, the work done and the total

MAX_FILMS = 20  # maps that a report replays


@dataclass(frozen=True)
class Attempt:
    command: str
    achieved: bool | None  # None if the stage has no goal


@dataclass(frozen=True)
class StageSummary:
    name: str
    attempts: tuple[Attempt, ...]
    executions: int


@dataclass(frozen=True)
class Lesson:
    """A curriculum's run. `executions` counts every command, experiments included."""

    executions: int
    stages: tuple[StageSummary, ...]
    knowledge: Knowledge = field(repr=False)
    resumed: int = 0  # of the executions, those that an earlier call had stored
    replaced: dict[str, int] = field(default_factory=dict)  # executions, by earlier run
    set_aside: dict[str, int] = field(default_factory=dict)  # that the game contradicts, by source


@dataclass(frozen=True)
class Exploration:
    executions: int  # that were added
    loads: int  # of a map
    sure: bool  # it stopped with nothing in reach left in doubt, and not for its budget
    knowledge: Knowledge = field(repr=False)


@dataclass(frozen=True)
class Viewing:
    executions: int  # that were added
    skipped: tuple[str, ...]  # files that had been watched before
    knowledge: Knowledge = field(repr=False)


@dataclass(frozen=True)
class Outcome:
    """One map, played. `frames` counts up to the goal if it was achieved, or else to the end."""

    map: str
    achieved: bool | None  # None if the map has no goal
    commands: tuple[str, ...]
    frames: int
    verdict: str
    before: dict[Id, Entity] = field(repr=False)
    after: dict[Id, Entity] = field(repr=False)
    traces: tuple[Trace, ...] = field(default=(), repr=False)
    timeline: tuple[Span, ...] = field(default=(), repr=False)
    film: Film | None = field(default=None, repr=False)  # the whole game, for a report or a GIF
    revisions: tuple[Revision, ...] = field(default=(), repr=False)  # the plan, then each repair
    result: str | None = None  # won, lost or drawn, if the game has ended
    reached: tuple[str, ...] = ()  # the parts of a `most` that came true
    seed: int = 0
    goal: str | None = None
    opponent: str = ""  # as the scenario names it
    cause: str = ""  # why the game ended, unless it was won by play


@dataclass(frozen=True)
class Rate:
    """A share, with its 95% interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Score:
    method: str
    executions: int
    success: Rate  # of play; or of the first command, on the maps that some single command solves
    success_differing: Rate | None = None  # on those of them where some command fails
    calibration_error: float | None = None


@dataclass(frozen=True)
class Evaluation:
    maps: int
    solvable: int | None  # None, as is all that concerns the first command, where play is marked
    differing: int | None
    scores: tuple[Score, ...]
    curves: tuple[Score, ...]


@dataclass(frozen=True)
class Check:
    """One precondition on one map. `margin` is how far inside its bound the value lies."""

    precondition: Precondition
    value: Value | None
    holds: bool
    margin: float | None


@dataclass(frozen=True)
class Explanation:
    event: Event
    chance: float  # that the event occurs here and, for a success, that nothing prevents it
    checks: tuple[Check, ...]


@dataclass(frozen=True)
class Difference:
    """An event that is new (no `old`), gone (no `new`) or changed."""

    old: Event | None
    new: Event | None

    @property
    def command(self) -> str:
        return next(event.command for event in (self.old, self.new) if event)
