"""A number that each of several entities may change by a draw of its own, as monsters that strike."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product, starmap
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.learner.bases import CONSTANT
from drillmaster.learner.evidence import split_loss
from drillmaster.learner.features import COORDINATE
from drillmaster.learner.formulas import difference, number
from drillmaster.learner.scope import variables
from drillmaster.learner.sites import Site, guarded
from drillmaster.learner.timeline import Floats, Mask, ranks
from drillmaster.learner.transitions import same

MAX_DRAWS = 6  # in one row; rows with more count as average ones
MAX_LINKS = 12
MAX_LESSENED = 3  # sets, for which an amount may be one number less another
CHANCES = np.linspace(0.025, 1, 40)
STOPPING = 0.05  # the share of changes that must end at a value for it to be a limit
MISS = 8.0  # nats, for a row that it cannot explain
# The ways that the draws may fall. A place that no entity fills adds nothing, however its does.
SUBSETS = np.array(list(product((0, 1), repeat=MAX_DRAWS)))
ODDS = np.where(SUBSETS[..., None], CHANCES, 1 - CHANCES).prod(axis=1)


class Swarm(NamedTuple):
    total: t.Aggregate  # over the entities that draw, of the amount by which each may change it
    change: t.Increase
    chance: float
    score: float  # in nats

    def effects(self, *more: t.Effect) -> tuple[t.Effect, ...]:
        effects: tuple[t.Effect, ...] = (self.change, *more)
        given = self.total.given
        if isinstance(self.change.amount, t.Arithmetic):
            given = t.conjunction((given, t.Compare(">", self.change.amount, t.ZERO)))
        if self.chance < 1:
            effects = (t.Chance((t.Branch(number(self.chance), effects),)),)
        return (t.Each(self.total.variable, self.total.type, guarded(given, effects)),)


def best_swarm(
    site: Site, fluent: t.Fluent, new: Floats, rows: Mask, totals: list[t.Term]
) -> Swarm | None:
    """`totals` are counts and sums over entities, which give the sets and amounts to try."""
    change = (new - site.scope.value(fluent))[rows]
    sizes, counts = np.unique(np.abs(change[change != 0]), return_counts=True)
    if len(sizes) < 2 or (change.min() < 0 < change.max()):
        return None
    sign = 1 if change.max() > 0 else -1
    ends = new[rows][change != 0]
    last = sign * (sign * ends).max()
    limit = number(last) if last == 0 or (ends == last).mean() > STOPPING else None
    sums = [
        total
        for total in dict.fromkeys(totals)
        if isinstance(total, t.Aggregate) and fluent not in t.nodes(total.term)
    ]
    constants = [
        number(size) for size in dict.fromkeys((sizes[0], *sizes[np.argsort(-counts)[:3]]))
    ]
    kept = new == site.scope.value(fluent)
    found = (
        _fitted(site, total, t.Increase(fluent, total.term, sign, limit), new, rows)  # type: ignore[arg-type]
        for total in _options(
            site, fluent, sums, constants, rows & ~kept, rows & kept & (new != last)
        )
    )
    best = min(filter(None, found), key=lambda swarm: swarm.score, default=None)
    if best and limit and last:  # it may be just the farthest that the number has come
        free = _fitted(site, best.total, replace(best.change, limit=None), new, rows)
        return free if free and free.score < best.score + CONSTANT else best
    return best


def _options(
    site: Site,
    fluent: t.Fluent,
    sums: list[t.Aggregate],
    constants: list[t.Const],
    changed: Mask,
    still: Mask,
) -> Iterator[t.Aggregate]:
    """The sets whose having a member goes best with a change come first."""

    def loss(count: t.Aggregate) -> tuple[float, int]:
        some = site.scope.value(count) > 0
        hits, misses = (some & changed).sum(), (some & still).sum()
        length = split_loss(hits, misses, changed.sum(), still.sum())
        return float(length + MISS / 2 * (changed.sum() - hits)), len(list(t.nodes(count)))

    counts = sorted((total for total in sums if total.term == t.ONE), key=loss)
    for rank, count in enumerate(counts[:MAX_LINKS]):
        terms = [
            total.term for total in sums if (total.type, total.given) == (count.type, count.given)
        ]
        own = [term for term in terms if count.variable in variables(term)]
        outer = [f.term for f in site.grammar.numbers if f.cost < COORDINATE and f.term != fluent]
        lessened = product(own, outer[:MAX_LINKS] if rank < MAX_LESSENED else ())
        for amount in dict.fromkeys((*constants, *terms, *starmap(difference, lessened))):
            yield t.Aggregate("total", count.variable, count.type, count.given, amount)


def _fitted(
    site: Site, total: t.Aggregate, change: t.Increase, new: Floats, rows: Mask
) -> Swarm | None:
    inner = site.scope.each(total.variable, total.type)
    drawing = inner.holds(total.given) & rows[inner.parents] & (inner.value(total.term) > 0)
    parents = inner.parents[drawing]
    rank, sizes = (
        ranks(parents),
        np.bincount(parents, minlength=len(rows)),
    )
    if (sizes[rows] > MAX_DRAWS).mean() > 0.2:
        return None
    amounts, kept = np.zeros((len(rows), MAX_DRAWS)), rank < MAX_DRAWS
    amounts[parents[kept], rank[kept]] = inner.value(total.term)[drawing][kept]
    rows, judged = rows & (sizes <= MAX_DRAWS), rows.sum()
    old, stop = (
        site.scope.value(change.fluent)[rows, None],
        np.minimum if change.sign > 0 else np.maximum,
    )
    ends = stop(
        old + change.sign * amounts[rows] @ SUBSETS.T,
        getattr(change.limit, "value", change.sign * np.inf),
    )
    likelihoods = same(ends, new[rows, None]) @ ODDS
    lengths = -np.log(np.maximum(likelihoods, np.exp(-MISS))).mean(axis=0) * judged
    cost = CONSTANT * (
        2
        + (lengths.argmin() < len(CHANCES) - 1)
        + len(t.conjuncts(total.given))
        + len(variables(total.given)) / 2
        + isinstance(total.term, t.Arithmetic)
    )
    return Swarm(total, change, float(CHANCES[lengths.argmin()]), float(lengths.min() + cost))
