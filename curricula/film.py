"""A whole match, kept for a replay."""

from typing import NamedTuple

from msgspec import field

from drillmaster.kb.relations import Command, Id
from drillmaster.kb.state import Change, Fact, State, Trace


class Span(NamedTuple):
    """An order, with its first and last frame."""

    command: Command
    start: int
    end: int


class Film(Trace):
    fog: bool = False
    fact_frames: list[int] = field(default_factory=list)  # the frame of each of `fact_changes`
    names: list[tuple[int, str, Id]] = field(default_factory=list)  # when a named one was made

    @classmethod
    def of(cls, start: State) -> "Film":
        entities, facts = list(start.entities.values()), start.listed_facts()
        return cls((), entities, start.size, start.frame, facts=facts, fog=start.fog)

    def add(self, frame: int, changes: list[Change], facts: list[Fact]) -> None:
        self.changes += changes
        self.fact_changes += facts
        self.fact_frames += [frame] * len(facts)
        self.frames = frame - self.frame
