"""Puts parts under their conditions. Parts that occur together share one condition, or one draw."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.conditions import EXACT_BONUS, PLAIN, STRAY, Fit
from drillmaster.learner.evidence import mixture
from drillmaster.learner.formulas import number
from drillmaster.learner.sites import Site, guarded
from drillmaster.learner.subjects import Part
from drillmaster.learner.timeline import Floats, Mask

EFFECT = 3.0  # nats, for one that is conditional or quantified


class Effects(NamedTuple):
    all: tuple[t.Effect, ...]
    score: float  # in nats


class _Block(NamedTuple):
    """Its first part occurs wherever any does; the others may need more."""

    parts: tuple[Part, ...]
    positives: Mask
    negatives: Mask


def explained(site: Site, parts: list[Part], rows: Mask) -> Effects:
    """The effects in these executions."""
    own = [part for part in parts if part.site is site]
    for inner in dict.fromkeys(part.site for part in parts if part.site is not site):
        blocks = _blocks([part for part in parts if part.site is inner], rows[inner.rows])
        own += [_lifted(site, block, rows) for block in blocks]
    found = _explained(own, rows)
    order: dict[type, int] = {t.Create: 0, t.When: 2, t.Each: 2, t.Chance: 3}
    return Effects(
        tuple(sorted(found.all, key=lambda effect: order.get(type(effect), 1))), found.score
    )


def _explained(parts: list[Part], rows: Mask) -> Effects:
    plain = [part for part in parts if not (part.negatives & rows).any()]
    effects, score = [e for part in plain for e in part.effects], sum(part.score for part in plain)
    for blocks in _draws(_blocks([part for part in parts if (part.negatives & rows).any()], rows)):
        insides = [_explained(list(block.parts), block.positives) for block in blocks]
        score += sum(inside.score + EFFECT for inside in insides)
        if len(blocks) == 1:
            fit = _fit(blocks[0])
            effects += (
                e
                for case in fit.cases
                for e in guarded(case.condition, _drawn(case.chance, insides[0].all))
            )
            score += fit.score
            continue
        shares, length = _shares(blocks)
        branches = (
            t.Branch(number(round(share, 3)), each.all)
            for share, each in zip(shares, insides, strict=True)
        )
        effects.append(t.Chance(tuple(branches)))
        score += length
    return Effects(tuple(effects), score)


def _draws(blocks: list[_Block]) -> list[list[_Block]]:
    """Blocks that never occur together are branches of one draw, if that explains them better."""
    found: list[list[_Block]] = []
    for block in blocks:
        for draw in found:
            if not any((block.positives & other.positives).any() for other in draw):
                alone = _fit(block).score + (
                    _shares(draw)[1] if len(draw) > 1 else _fit(draw[0]).score
                )
                if _shares([*draw, block])[1] < alone - EXACT_BONUS and not (
                    _fit(block).is_certain and _fit(draw[0]).is_certain and alone < 2 * PLAIN
                ):
                    draw.append(block)
                    break
        else:
            found.append([block])
    return found


def _shares(blocks: list[_Block]) -> tuple[Floats, float]:
    """The probability of each branch, and the nats that it takes to tell what was seen."""
    shown = np.array([block.positives for block in blocks])
    open_ = np.array([~block.negatives for block in blocks])
    rows = shown.any(axis=0) | ~open_.all(axis=0)
    fits = np.vstack([np.where(shown.any(axis=0), shown, open_), ~shown.any(axis=0)])[
        :, rows
    ].astype(float)
    shares = mixture(fits)
    length = -np.log(shares @ fits).sum() + (shares > STRAY).sum() * (np.log(rows.sum()) / 2 + 1)
    return shares[:-1], float(length)


def _drawn(chance: t.Term, effects: tuple[t.Effect, ...]) -> tuple[t.Effect, ...]:
    return effects if chance == t.ONE else (t.Chance((t.Branch(chance, effects),)),)


def _fit(block: _Block) -> Fit:
    return block.parts[0].site.conditions.fit(block.positives, block.negatives)


def _blocks(parts: list[Part], rows: Mask) -> list[_Block]:
    blocks: list[_Block] = []
    for part in sorted(parts, key=lambda part: (part.negatives & rows).sum()):
        alone = _Block((part,), part.positives & rows, part.negatives & rows)
        if not alone.positives.any():
            continue
        gain, at, joined = max(
            _joins(blocks, alone), key=lambda option: option[0], default=(-1, 0, alone)
        )
        if gain >= 0:
            blocks[at] = joined
        else:
            blocks.append(alone)
    return blocks


def _joins(blocks: list[_Block], alone: _Block) -> Iterator[tuple[float, int, _Block]]:
    """The blocks that a part could join, with the nats that this would save."""
    for at, block in enumerate(blocks):
        if (alone.positives & block.negatives).any() or not (
            alone.positives & block.positives
        ).any():
            continue
        positives = block.positives | alone.positives
        inner = alone.parts[0].fit(positives)
        sure = next((case.condition for case in inner.cases if case.chance == t.ONE), t.FALSE)
        refuted = alone.negatives & alone.parts[0].site.scope.holds(sure) & ~positives
        joined = _Block((*block.parts, *alone.parts), positives, block.negatives | refuted)
        if not inner.score:
            yield np.inf, at, joined
        elif block.negatives.any():
            yield (
                _fit(block).score + _fit(alone).score - _fit(joined).score - inner.score,
                at,
                joined,
            )


def _lifted(outer: Site, block: _Block, rows: Mask) -> Part:
    """A quantified block as a part of the whole execution, which may as a whole fail to occur."""
    site, inside = block.parts[0].site, _explained(list(block.parts), block.positives)

    def executions(instances: Mask) -> Mask:
        return np.bincount(site.rows[instances], minlength=len(rows)) > 0

    def part(judged: Mask) -> Part:
        fit = site.conditions.fit(block.positives, block.negatives & judged[site.rows])
        effects = (
            e
            for case in fit.cases
            for e in site.wrapped(case.condition, _drawn(case.chance, inside.all))
        )
        may = site.scope.holds(t.disjunction(case.condition for case in fit.cases))
        refuted = executions((block.negatives | block.parts[0].negatives) & may) & ~judged
        return Part(outer, tuple(effects), shown, refuted, fit.score + inside.score + EFFECT)

    shown = executions(block.positives)
    narrow = part(shown)
    if not (narrow.negatives & rows).any():
        return narrow
    wide = part(rows)
    return narrow if narrow.score + narrow.fit(rows).score < wide.score + EFFECT else wide
