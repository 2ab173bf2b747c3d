"""Whether one place can be reached from another, in many states at once."""

import numpy as np

from drillmaster.learner.timeline import Floats, Ints, Mask, cell_keys


def connected(start: Floats, goal: Floats, rows: Ints, sources: Floats, targets: Floats) -> Mask:
    """Each link belongs to one of the rows."""
    every = np.arange(len(start))

    def nodes(row: Ints, entity: Floats) -> Ints:
        return cell_keys(row, np.fmax(entity, -(2.0**60)).astype(np.int64))

    reached, tails, heads = nodes(every, start), nodes(rows, sources), nodes(rows, targets)
    while (taken := np.isin(tails, reached)).any():
        reached = np.concatenate([reached, heads[taken]])
        tails, heads = tails[~taken], heads[~taken]
    return np.isin(nodes(every, goal), reached) & ~np.isnan(start + goal)


def flooded(passable: Mask, start: Floats, goal: Floats) -> Mask:
    """`passable` is by x, y and row; `start` and `goal` hold each row's x and y."""
    sides = np.array(passable.shape[:2])[:, None]
    valid = ((start >= 0) & (start < sides) & (goal >= 0) & (goal < sides)).all(axis=0)
    origin, end = (
        (*np.where(valid, p, 0).astype(int), np.arange(start.shape[1])) for p in (start, goal)
    )
    reached = np.zeros_like(passable)
    reached[origin] = True
    while True:
        touched = reached.copy()
        touched[1:] |= reached[:-1]
        touched[:-1] |= reached[1:]
        touched[:, 1:] |= reached[:, :-1]
        touched[:, :-1] |= reached[:, 1:]
        if not (new := touched & passable & ~reached).any():
            arrived: Mask = touched[end] & valid
            return arrived
        reached |= new


def cleared(passable: Mask, start: Floats, step: tuple[int, int]) -> Floats:
    """How many cells in a row can be passed, beyond the start."""
    sides, rows = np.array(passable.shape[:2])[:, None], np.arange(start.shape[1])
    is_known = ~np.isnan(start).any(axis=0)
    cell, going = np.nan_to_num(start).astype(int), is_known
    count = np.where(is_known, 0, np.nan)
    while going.any():
        cell = cell + np.array(step)[:, None]
        going = going & ((cell >= 0) & (cell < sides)).all(axis=0)
        going = going & passable[(*np.where(going, cell, 0), rows)]
        count += going
    return count
