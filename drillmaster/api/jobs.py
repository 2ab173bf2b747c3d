"""Spreads work over processes, or over a Dask cluster. Each worker has a game of its own.

A piece of work loads its map and brings its own seed, so the results do not depend on who does it.
"""

import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any, Protocol, TypeVar

from drillmaster.agent_bridge.client import Client
from drillmaster.api.opening import Agent
from drillmaster.kb.errors import GameError, InputError, missing_extra
from drillmaster.kb.schema import Schema

T = TypeVar("T")
R = TypeVar("R")

START_SECONDS = 1.5  # of a worker and its game
SAFE_PATH = "PYTHONSAFEPATH"

_games: dict[tuple[int, Agent], tuple[Client, ExitStack]] = {}  # in a worker, by its thread


class Spread(Protocol):
    """Like `map`, for a function whose first argument is a game."""

    def __call__(self, work: Callable[[Client, T], R], items: Iterable[T]) -> Iterator[R]: ...


def worthwhile(jobs: int | None, agent: Agent, seconds: float) -> int:
    """`jobs` if it is given; else as many cores as work of about so many seconds pays for.

    An agent that the user runs may not take several connections.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs is {jobs}; use 1 or more")
    if (jobs or 1) > 1 and not isinstance(agent.connect or "", str):
        raise InputError("a Game object lives in this process; give `module:Class`, or drop jobs")
    if jobs or agent.connect or seconds < 2 * START_SECONDS:
        return jobs or 1
    return int(min(_cores(), seconds // START_SECONDS))


def _cores() -> int:
    from joblib import cpu_count

    return int(cpu_count())


def in_process(client: Client) -> Spread:
    return lambda work, items: (work(client, item) for item in items)


def schema_of(spread: Spread) -> Schema:
    [schema] = spread(_schema, [None])
    return schema


def batches(items: list[T], size: int) -> list[list[T]]:
    return [items[at : at + size] for at in range(0, len(items), size)]


def _schema(client: Client, _: None) -> Schema:
    return client.schema


@contextmanager
def workers(agent: Agent, jobs: int | None, cluster: str | None = None) -> Iterator[Spread]:
    """Without `jobs`, there is one for each core. One job is done in this process."""
    with ExitStack() as stack:
        if cluster:
            parallel = stack.enter_context(_on_cluster(cluster))
        elif (jobs := jobs or _cores()) == 1:
            yield in_process(stack.enter_context(agent.opened()))
            return
        else:
            parallel = stack.enter_context(_on_cores(jobs))
        # After an error or Ctrl-C, joblib would add that its results were not used.
        warnings.filterwarnings("ignore", r"\d+ tasks", module="joblib")
        yield lambda work, items: parallel((_work, (agent, work, item), {}) for item in items)


@contextmanager
def _on_cores(jobs: int) -> Iterator[Any]:
    from joblib import Parallel
    from joblib.externals import loky

    # Workers start as `python -m`, where the user's own queue.py or random.py would replace Python's.
    usual = os.environ.get(SAFE_PATH)
    _set_safe_path("1")
    try:
        with Parallel(
            jobs, return_as="generator", initializer=_start, initargs=(usual,)
        ) as parallel:
            yield parallel
    except loky.BrokenProcessPool:
        raise GameError("a worker process was stopped; run this again, with fewer --jobs") from None
    finally:
        _close_games()  # where it cannot start processes, joblib works in this one
        loky.get_reusable_executor(reuse=True).shutdown()
        _set_safe_path(usual)


def _set_safe_path(value: str | None) -> None:
    if value is None:
        os.environ.pop(SAFE_PATH, None)
    else:
        os.environ[SAFE_PATH] = value


def _start(safe_path: str | None) -> None:
    _set_safe_path(safe_path)
    _exit_with_parent()


@contextmanager
def _on_cluster(address: str) -> Iterator[Any]:
    if not find_spec("distributed"):
        raise InputError(missing_extra("a cluster", "dask"))
    import distributed
    from joblib import Parallel, parallel_config

    try:
        dask = distributed.Client(address, timeout=10)
    except (OSError, ValueError) as fault:
        raise InputError(f"no Dask scheduler at {address} ({fault}); check the address") from None
    with dask, parallel_config("dask"), Parallel(-1, return_as="generator") as parallel:
        try:
            yield parallel
        finally:
            dask.run(_close_games)


def _work(agent: Agent, work: Callable[[Client, T], R], item: T) -> R:
    key = (threading.get_ident(), agent)
    if key not in _games:
        stack = ExitStack()
        _games[key] = stack.enter_context(agent.opened()), stack
    return work(_games[key][0], item)


def _close_games() -> None:
    while _games:
        _games.popitem()[1][1].close()


def _exit_with_parent() -> None:
    """Otherwise a worker, and its game, would outlive a parent that is killed."""
    import psutil

    def watch(parent: psutil.Process) -> None:
        parent.wait()
        os._exit(1)

    threading.Thread(target=watch, args=(psutil.Process(os.getppid()),), daemon=True).start()
