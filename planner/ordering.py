"""The order that a sequence of steps must keep: between those that touch the same thing.

Two steps that only read it, or only add to it, may be swapped.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Access(NamedTuple):
    reads: Iterable[object]
    adds_to: Iterable[object]
    sets: Iterable[object]


class Run(NamedTuple):
    """The latest steps that touch a thing in one manner, and those just before them."""

    manner: str
    steps: list[int]
    earlier: list[int]


def orderings(steps: Sequence[Access]) -> tuple[tuple[int, int], ...]:
    """Pairs of steps, counted from 1, without those that others imply."""
    runs: dict[object, Run] = {}
    pairs, ancestors = [], [0]  # of each step, as bits
    for number, access in enumerate(steps, 1):
        before: set[int] = set()
        for thing, manner in _manners(access).items():
            run = runs.get(thing) or Run("", [], [])
            if manner != run.manner or manner == "sets":
                run = runs[thing] = Run(manner, [], run.steps)
            run.steps.append(number)
            before.update(run.earlier)
        ancestors.append(0)
        for other in sorted(before, reverse=True):
            if not ancestors[number] >> other & 1:
                pairs.append((other, number))
                ancestors[number] |= ancestors[other] | 1 << other
    return tuple(sorted(pairs))


def _manners(access: Access) -> dict[object, str]:
    found: dict[object, str] = {}
    for manner, things in access._asdict().items():
        found |= {
            thing: manner if found.get(thing, manner) == manner else "sets" for thing in things
        }
    return found
