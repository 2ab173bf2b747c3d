"""The errors that users see. Each message says what is wrong and what to do about it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

Place = tuple[str | int, ...]

MAX_LISTED = 40


class DrillmasterError(Exception):
    """The base of every error that Drillmaster raises on purpose."""


class InputError(DrillmasterError):
    """A file, goal, command or option is wrong. `place` leads to the fault inside nested data."""

    def __init__(self, message: str, place: Place = ()) -> None:
        super().__init__(message)
        self.place = place


class GameError(DrillmasterError):
    """The game or the connection to it failed."""


@contextmanager
def prefixed(where: str) -> Iterator[None]:
    """Puts this before the input errors raised inside."""
    try:
        yield
    except InputError as fault:
        raise InputError(f"{where}{fault}") from None


def missing_extra(what: str, extra: str) -> str:
    return f"{what} needs an extra; run `pip install '.[{extra}]'` in the checkout"


def pick(word: object, known: Iterable[str], what: str, place: Place = ()) -> str:
    """The known name that `word` spells in any letter case, or an error that offers the nearest."""
    names = list(known)
    if word in names:
        return str(word)
    by_lower = {name.lower(): name for name in names}
    lower = str(word).lower()
    if lower in by_lower:
        return by_lower[lower]
    close = [name for name in by_lower if lower and name.endswith(f"_{lower}")]
    close += get_close_matches(lower[:100], by_lower, n=1, cutoff=0.7)
    remedy = (
        f"did you mean {by_lower[close[0]]}?"
        if close
        else f"use one of: {', '.join(names[:MAX_LISTED])}"
    )
    raise InputError(f"unknown {what} {str(word)[:60]!r}; {remedy}", place)
