"""Revises the operators by the likelihood of whole steps.

They were fitted on guesses: of what a command did before the world's turn, and of whether one that
changed nothing had failed. A replay needs neither, so it can tell where a guess has misled.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, takewhile

import numpy as np
from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD
from drillmaster.kb.operators import Operator
from drillmaster.kb.schema import Signature
from drillmaster.learner.features import Grammar
from drillmaster.learner.formulas import number
from drillmaster.learner.mixtures import mixtures
from drillmaster.learner.outcomes import RARE
from drillmaster.learner.replay import Replay, replay
from drillmaster.learner.table import Table
from drillmaster.learner.transitions import Transitions
from drillmaster.learner.variants import changed_symbols, edited, effect_edits, literal_edits

NODE = 1.5  # nats
UNEXPLAINED = 1e-3  # the likelihood as which an execution counts that nothing explains
MARGIN = 2.0  # nats that a revision must save, since it is the best of many
HOPELESS = 6.0  # nats lost on the worst explained commands, after which the rest are not replayed
MAX_ROUNDS = 4
MAX_EDITS = 120  # that are tried in a round
MAX_REPLAYS = 1000  # in all
USUAL_SIZE = 2000  # executions times entities; a larger replay counts as several
TRIED = 3  # needs


def told(operators: Sequence[Operator]) -> float:
    """The nats that it takes to tell them."""
    return NODE * len({node for o in operators for node in t.nodes((*o.preconditions, *o.effects))})


def loss(played: Replay) -> float:
    """The nats that it takes to tell what came of each execution."""
    return float(-np.log(played.likelihoods + UNEXPLAINED).sum())


class Account:
    """A command's executions, as its operators and the world's explain them."""

    def __init__(
        self, operators: list[Operator], world: list[Operator], seen: Transitions, reweigh: bool
    ) -> None:
        self.world, self.seen = world, seen
        self.operators, self.played = operators, replay(operators, world, seen)
        if reweigh:
            self._reweigh()

    @cached_property
    def loss(self) -> float:
        return loss(self.played)

    @property
    def length(self) -> float:
        draws = sum(operator.chance != t.ONE for operator in self.operators)
        return self.loss + told(self.operators) + NODE * draws

    @property
    def is_refuted(self) -> bool:
        return not self.played.likelihoods.all()

    @property
    def is_exact(self) -> bool:
        return bool((self.played.likelihoods > 1 - UNEXPLAINED).all())

    def draws(self) -> Iterator[list[int]]:
        """The operators that are outcomes of chance, in sets that share a condition."""
        found: dict[t.Term, list[int]] = {}
        for at, operator in enumerate(self.operators):
            if operator.chance != t.ONE:
                found.setdefault(operator.condition, []).append(at)
        return iter(found.values())

    def _reweigh(self) -> None:
        operators, chances = list(self.operators), self.played.chances.copy()
        for draw in self.draws():
            if all(isinstance(operators[at].chance, t.Const) for at in draw):
                rows, shares = self.played.applies[draw[0]], self.played.shares(draw)
                shares[shares * rows.sum() < RARE] = 0
                if shares.sum() * rows.sum() > rows.sum() - RARE > 0:
                    shares /= shares.sum()
                chances[draw] = shares[:, None] * rows
                for at, share in zip(draw, shares, strict=True):
                    operators[at] = replace(operators[at], chance=number(share.round(4)))
        chances /= np.maximum(1, chances[:-1].sum(axis=0))
        chances[-1] = np.maximum(0, 1 - chances[:-1].sum(axis=0)).round(9)
        self.operators = [operator for operator in operators if operator.chance != t.ZERO]
        kept = [*(operator.chance != t.ZERO for operator in operators), True]
        self.played = Replay(self.played.applies[kept], chances[kept], self.played.fits[kept])


class _Budget:
    """It counts work and not seconds, so that the result is the same on every machine."""

    def __init__(self) -> None:
        self.left = float(MAX_REPLAYS)

    def allows(self, seen: Transitions) -> bool:
        self.left -= max(1, seen.size * seen.timeline.crowd / USUAL_SIZE)
        return self.left >= 0


def revised(
    commands: Mapping[str, list[Operator]],
    laws: Sequence[list[Operator]],
    seen: Mapping[str, Transitions],
) -> tuple[dict[str, list[Operator]], list[list[Operator]]]:
    """Each command's operators, and each law's."""
    laws, budget, tried = list(laws), _Budget(), set[Account]()
    world = [operator for law in laws for operator in law]
    accounts = [Account(commands[name], world, each, False) for name, each in seen.items()]
    for _ in range(MAX_ROUNDS):
        earlier = accounts
        accounts = [
            each if each.is_exact or each in tried else _better(each, budget) for each in accounts
        ]
        tried.update(earlier)
        if any(account.is_refuted for account in accounts):
            accounts, laws = _with_better_law(accounts, laws, budget)
        if accounts == earlier or budget.left < 0:
            break
    return {account.seen.command: account.operators for account in accounts}, laws


def _better(account: Account, budget: _Budget) -> Account:
    operators, seen = account.operators, account.seen
    grammar = Grammar.of(seen.before, seen.timeline.schema.command[seen.command])
    symbols = changed_symbols(operators if account.is_refuted else account.world)
    edits = [
        *effect_edits((effect for o in operators for effect in o.effects), grammar, symbols),
        *literal_edits(operators if account.is_refuted else []),
    ]
    rivals = chain(
        _with_needs(account, grammar),
        ((0.0, rival) for rival in mixtures(operators, account.world, seen)),
        ((0.0, edited(operators, edit)) for edit in list(dict.fromkeys(edits))[:MAX_EDITS]),
    )
    best, least = account, account.length - MARGIN
    for cost, rival in takewhile(lambda _: budget.allows(seen), rivals):
        other = Account(rival, account.world, seen, True)
        if other.length + cost < least and other.loss < account.loss + MARGIN:
            best, least = other, other.length + cost
    return best


def _with_needs(account: Account, grammar: Grammar) -> Iterator[tuple[float, list[Operator]]]:
    """What held wherever a draw surely took place may be needed for it to."""
    played = account.played
    for draw in account.draws():
        rows = played.applies[draw[0]]
        shown = rows & (played.fits[-1] == 0) & played.fits[draw].any(axis=0)
        idle = rows & (played.fits[-1] > 0) & (played.likelihoods < 1 - UNEXPLAINED)
        if not shown.any() or not idle.any():
            continue
        table = Table(grammar.scope, grammar.features)
        is_needed = table.counts(shown) == shown.sum()
        gains = (idle.sum() - table.counts(idle)) * -np.log(played.likelihoods[idle] + 0.02).mean()
        gains = np.where(is_needed, 2 * gains - table.costs, -np.inf).ravel()
        for place in np.argsort(-gains.round(6), kind="stable")[:TRIED]:
            if gains[place] > 0:
                need, cost = table.literal(int(place))
                rival = [
                    replace(o, preconditions=(*o.preconditions, need)) if at in draw else o
                    for at, o in enumerate(account.operators)
                ]
                yield cost - MARGIN - told(rival) + told(account.operators), rival


def _with_better_law(
    accounts: list[Account], laws: list[list[Operator]], budget: _Budget
) -> tuple[list[Account], list[list[Operator]]]:
    best, least = (accounts, laws), -MARGIN
    worst = sorted(accounts, key=lambda account: -account.loss)
    grammar = Grammar.of(worst[0].seen.before, Signature(WORLD, ()))
    edits = (
        (at, edit)
        for at, law in enumerate(laws)
        for edit in (
            *literal_edits(law),
            *effect_edits(
                (effect for o in law for effect in o.effects), grammar, changed_symbols(law)
            ),
        )
    )
    for at, edit in list(dict.fromkeys(edits))[:MAX_EDITS]:
        rival = [*laws[:at], edited(laws[at], edit), *laws[at + 1 :]]
        world = [operator for law in rival for operator in law]
        change, others = told(world) - told(worst[0].world), {}
        for account in worst:
            if not budget.allows(account.seen):
                return best
            others[account] = Account(account.operators, world, account.seen, False)
            change += others[account].loss - account.loss
            if change > HOPELESS:
                break
        if change < least and sum(others[a].loss - a.loss for a in accounts) < 0:
            best, least = ([others[account] for account in accounts], rival), change
    return best
