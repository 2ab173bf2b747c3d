"""Finds the conditions under which something occurs, from rows where it did and where it did not.

A tree is grown whose tests are conjunctions of literals, each found by beam search, and is pruned
by penalised likelihood. A tree without errors gets a bonus, since most games have few dice.
"""

from __future__ import annotations

import typing
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.learner.evidence import code_length, split_loss
from drillmaster.learner.features import Feature
from drillmaster.learner.odds import Slope, best_slope
from drillmaster.learner.table import EQUAL, UNEQUAL, Literal, Table
from drillmaster.learner.timeline import Mask

BEAM = 4
MAX_LITERALS = 6  # in a test
MAX_TESTS = 10
MAX_LISTED = 3  # alternatives
EXACT_BONUS = 2.0  # nats
SCARCE_BONUS = 12.0  # more, shared among the rows of the rarer outcome: few cannot show chance
BRANCH = 1.5  # nats for a test inside or after another
PATIENCE = 7.0  # nats that a test may lose, in the hope that those below it gain more
PLAIN = 11.0  # nats of an exact tree, beyond which quantified features may do better
FEW_BONUS = (
    16.0  # and more again, for a command with few executions in a game that has shown no chance
)
STRAY = 0.02  # a share of rows that is put down to what the language cannot say
UNEXPLAINED = 6.0  # nats that steer the search for needs towards leaving no failure unexplained
RIVALRY = 3.0  # nats
ROUNDS = 3

# A test may hold at every occurrence, or nowhere else, or just tell them apart as well as it can.
Aim = typing.Literal["needed", "sure", "telling"]
Proposer = Callable[[list[tuple[Mask, Mask]]], Iterable[Feature]]


class Case(NamedTuple):
    """Where the condition holds, it occurs with this chance. Cases exclude each other."""

    condition: t.Term
    chance: t.Term


class Fit(NamedTuple):
    cases: list[Case]
    score: float  # in nats; less is better

    @property
    def is_certain(self) -> bool:
        return all(case.chance == t.ONE for case in self.cases)


@dataclass
class Tree:
    positives: Mask
    negatives: Mask
    test: tuple[Literal, ...] = ()
    branches: tuple[Tree, ...] = ()  # where the test holds, and where it does not
    slope: Slope | None = None

    @cached_property
    def counts(self) -> tuple[int, int]:
        return int(self.positives.sum()), int(self.negatives.sum())

    @cached_property
    def score(self) -> float:
        if not self.test:
            return self.slope.score if self.slope else float(code_length(*self.counts))
        below = sum(branch.score + BRANCH * bool(branch.test) for branch in self.branches)
        return sum(literal.cost for literal in self.test) + below

    @property
    def is_exact(self) -> bool:
        return all(0 in leaf.counts for leaf, _ in self.leaves())

    def leaves(self, path: tuple[t.Term, ...] = ()) -> Iterator[tuple[Tree, tuple[t.Term, ...]]]:
        if not self.test:
            yield self, path
            return
        parts = tuple(literal.term for literal in self.test)
        yield from self.branches[0].leaves((*path, *parts))
        yield from self.branches[1].leaves((*path, t.negation(t.conjunction(parts))))


class Conditions:
    """Fits over the rows of one table. `propose` offers costlier features for sets of rows."""

    def __init__(
        self,
        table: Callable[[], Table],
        propose: Proposer,
        is_scarce: bool = False,
        slopes: bool = True,
        has_dice: bool = False,
        patience: float = PATIENCE,
        plain: float = PLAIN,
        is_thorough: bool = False,
    ) -> None:
        """If it `is_thorough`, trees of other shapes are set against the greedy one."""
        self._plain, self._is_thorough = plain, is_thorough
        self._has_dice, self.was_swayed = has_dice, False  # by the bonus, which dice forfeit
        self.is_scarce, self._slopes, self._patience = is_scarce, slopes, patience
        self._table, self._propose = table, propose
        self._fits: dict[bytes, Fit] = {}
        self._hints: list[Feature] = []
        self._costs: dict[object, float] = {}

    @cached_property
    def table(self) -> Table:
        return self._table()

    def cost(self, conditions: Iterable[t.Term]) -> float:
        """The nats that it takes to tell conditions which a fit has given."""
        return sum(self._costs.get(node, 0.0) for node in set(t.nodes(tuple(conditions))))

    def rivals(self, need: t.Term, positives: Mask, negatives: Mask) -> Sequence[t.Term]:
        """The simplest other `exists` that tells these rows apart, if it costs little more."""
        table = self.table
        is_exact = (table.counts(positives) == positives.sum()) & (table.counts(negatives) == 0)
        most = self._costs.get(need, -np.inf) - table.overhead + RIVALRY
        places = np.flatnonzero(is_exact & (table.costs <= most) & negatives.any())
        literals = sorted(map(table.literal, places.tolist()), key=lambda literal: literal.cost)
        subject = _symbols(need)
        return [
            each.term
            for each in literals
            if isinstance(each.term, t.Exists) and not _symbols(each.term) <= subject
        ][:1]

    def hint(self, features: Iterable[Feature]) -> None:
        """Further features, for the fits from now on."""
        self._hints += features

    def fit(self, positives: Mask, negatives: Mask) -> Fit:
        if not negatives.any():
            return Fit([Case(t.TRUE, t.ONE)], 0.0)
        if (key := positives.tobytes() + negatives.tobytes()) not in self._fits:
            self.table.add([*self._hints, *self.table.sets(positives, negatives)])
            tree = self._escalated(self._tree(positives, negatives))
            self._fits[key] = Fit(
                self._cases(tree),
                min(tree.score, 0.9 * Tree(positives, negatives).score + tree.score / 10),
            )
        return self._fits[key]

    def best_test(self, positives: Mask, negatives: Mask) -> t.Term:
        """The conjunction that tells them apart best; false if none is worth its cost."""
        leaf = Tree(positives, negatives)
        test = self._best_test(leaf) if self.table.features and all(leaf.counts) else None
        if test is None or test.score >= leaf.score:
            return t.FALSE
        return t.conjunction(literal.term for literal in test.literals)

    def _escalated(self, tree: Tree) -> Tree:
        for _ in range(ROUNDS):
            if tree.is_exact and tree.score <= self._plain:
                break
            known = len(self.table.features)
            self.table.add(self._propose(list(self._open_questions(tree))))
            if len(self.table.features) == known:
                break
            other = self._tree(tree.positives, tree.negatives)
            if self._best([tree, other]) is tree:
                break
            tree = other
        return tree

    def _open_questions(self, tree: Tree) -> Iterator[tuple[Mask, Mask]]:
        """Sets of rows that a further feature might tell apart."""
        yield tree.positives, tree.negatives
        test = tree.test or getattr(self._best_test(tree, "needed"), "literals", ())
        masks = [self.table.scope.holds(literal.term) for literal in test]
        needed = [mask for mask in masks if mask[tree.positives].all()]
        for left_out in range(len(needed) if tree.is_exact else 0):
            yield (
                tree.positives,
                tree.negatives & np.all(needed[:left_out] + needed[left_out + 1 :], axis=0),
            )
        if needed:
            yield tree.positives, tree.negatives & np.all(needed, axis=0)
        yield from ((leaf.positives, leaf.negatives) for leaf, _ in tree.leaves())

    def _tree(self, positives: Mask, negatives: Mask) -> Tree:
        self._tests = MAX_TESTS if self.table.features else 0
        grown = self._grown(positives, negatives)
        options = [self._pruned(grown), grown]
        if self._tests < MAX_TESTS and not (grown.is_exact and len(list(grown.leaves())) <= 2):
            options += self._needs(Tree(positives, negatives))
            is_worth = grown.is_exact and self._is_thorough
            if is_worth and (listed := self._listed(Tree(positives, negatives), MAX_LISTED)):
                options.append(listed)
        return self._best(options)

    def _best(self, trees: list[Tree]) -> Tree:
        best = min(trees, key=self._merit)
        self.was_swayed |= any(tree.score < best.score for tree in trees)
        return best

    def _needs(self, leaf: Tree) -> Iterator[Tree]:
        """First what held at every occurrence, which cheaper tests may hide; then the rest."""
        if test := self._best_test(leaf, "needed"):
            self._tests = MAX_TESTS // 2 if self._is_thorough else 0
            sides = (test.mask, ~test.mask)
            branches = tuple(self._grown(leaf.positives & s, leaf.negatives & s) for s in sides)
            if (tree := Tree(leaf.positives, leaf.negatives, test.literals, branches)).is_exact:
                yield tree

    def _listed(self, leaf: Tree, most: int) -> Tree | None:
        """Alternatives, each without an exception. A greedy split may cut across all of them."""
        if 0 in leaf.counts:
            return leaf
        test = self._best_test(leaf, "sure") if most else None
        if not test or (test.mask & leaf.negatives).any():
            return None
        inside, outside = (
            Tree(leaf.positives & s, leaf.negatives & s) for s in (test.mask, ~test.mask)
        )
        rest = self._listed(outside, most - 1)
        return rest and Tree(leaf.positives, leaf.negatives, test.literals, (inside, rest))

    def _merit(self, tree: Tree) -> float:
        """Few executions cannot show chance. A sharp rule that is wrong is found out at once."""
        bonus = EXACT_BONUS + SCARCE_BONUS / max(1, min(tree.counts)) + FEW_BONUS * self.is_scarce
        return tree.score - (tree.is_exact and not self._has_dice) * bonus

    def _grown(self, positives: Mask, negatives: Mask) -> Tree:
        leaf = Tree(positives, negatives)
        if 0 in leaf.counts or self._tests <= 0:
            return leaf
        self._tests -= 1
        test = self._best_test(leaf)
        if test is None or test.score > leaf.score + self._patience + FEW_BONUS * self.is_scarce:
            return leaf
        branches = (
            self._grown(positives & side, negatives & side) for side in (test.mask, ~test.mask)
        )
        return Tree(positives, negatives, test.literals, tuple(branches))

    def _pruned(self, tree: Tree) -> Tree:
        options = [Tree(tree.positives, tree.negatives)]
        if (
            self._slopes
            and 0 not in tree.counts
            and (slope := best_slope(self.table, tree.positives, tree.negatives))
        ):
            options.append(Tree(tree.positives, tree.negatives, slope=slope))
        if tree.test:
            branches = tuple(map(self._pruned, tree.branches))
            options += [Tree(tree.positives, tree.negatives, tree.test, branches)]
            options += self._shortened(tree)
        return min(options, key=lambda option: option.score)

    def _shortened(self, tree: Tree) -> Iterator[Tree]:
        """The test with only what held at every occurrence, and a slope within it."""
        masks = {literal: self.table.scope.holds(literal.term) for literal in tree.test}
        needed = {literal: mask for literal, mask in masks.items() if mask[tree.positives].all()}
        if needed and len(needed) < len(masks):
            inside = np.all(list(needed.values()), axis=0)
            sides = (Tree(tree.positives & s, tree.negatives & s) for s in (inside, ~inside))
            yield Tree(
                tree.positives, tree.negatives, tuple(needed), tuple(map(self._pruned, sides))
            )

    def _best_test(self, leaf: Tree, aim: Aim = "telling") -> _Test | None:
        beam, best = [_Test((), leaf.positives | leaf.negatives, leaf.score)], None
        for _ in range(MAX_LITERALS):
            grown = (test for parent in beam for test in self._extensions(parent, leaf, aim))
            distinct = {test.mask.tobytes(): test for test in sorted(grown, key=lambda g: -g.score)}
            beam = sorted(distinct.values(), key=lambda test: test.score)[:BEAM]
            if not beam or (best and beam[0].score > best.score + PATIENCE):
                break
            best = beam[0] if best is None or beam[0].score < best.score else best
        return best and self._trimmed(best, leaf) if aim == "telling" else best

    def _extensions(self, test: _Test, leaf: Tree, aim: Aim) -> Iterator[_Test]:
        table = self.table
        inside = leaf.positives & test.mask, leaf.negatives & test.mask
        if not inside[1].any():
            return
        positives, negatives = map(table.counts, inside)
        # A literal must raise the share of occurrences, and a bound lies at a value seen with one.
        useful = positives * int(inside[1].sum()) > negatives * int(inside[0].sum())
        useful[UNEQUAL + 1 :] &= positives[EQUAL] > 0
        useful &= positives >= leaf.counts[0] * (aim == "needed")
        [places] = np.nonzero((useful & np.isfinite(table.costs)).ravel())
        hits, misses = positives.ravel()[places], negatives.ravel()[places]
        lengths = split_loss(hits, misses, *leaf.counts)
        if aim != "telling":
            lengths = lengths * (aim == "sure") + UNEXPLAINED * (
                np.log1p(misses) + 2 * (misses > 0)
            )
        spent = sum(literal.cost for literal in test.literals)
        for at in np.argsort((lengths + table.costs.ravel()[places]).round(9), kind="stable")[
            : 2 * BEAM
        ]:
            literal = table.literal(places[at])
            self._costs[literal.term] = literal.cost
            mask = test.mask & table.mask(places[at])
            yield _Test((*test.literals, literal), mask, lengths[at] + spent + literal.cost)

    def _trimmed(self, test: _Test, leaf: Tree) -> _Test:
        """Without the literals that later ones made needless."""
        for gone in test.literals if len(test.literals) > 1 else ():
            rest = tuple(literal for literal in test.literals if literal != gone)
            mask = self.table.scope.holds(t.conjunction(literal.term for literal in rest))
            sides = (Tree(leaf.positives & s, leaf.negatives & s) for s in (mask, ~mask))
            score = Tree(leaf.positives, leaf.negatives, rest, tuple(sides)).score
            if score <= test.score:
                return self._trimmed(_Test(rest, mask, score), leaf)
        return test

    def _cases(self, tree: Tree) -> list[Case]:
        certain, risky, cases = (
            list[tuple[t.Term, ...]](),
            list[tuple[Tree, tuple[t.Term, ...]]](),
            [],
        )
        barred = np.zeros_like(tree.negatives)
        for leaf, path in tree.leaves():
            hits, misses = leaf.counts
            if not leaf.slope and hits and misses <= STRAY * hits:
                certain.append(self._decided(leaf, path, tree))
                continue
            barred |= leaf.negatives | leaf.positives
            if leaf.slope or hits > STRAY * misses or hits > 2:
                risky.append((leaf, self._decided(leaf, path, tree)))
        if certain:
            cases.append(Case(_factored([self._loosened(path, barred) for path in certain]), t.ONE))
        for leaves in _alike(risky):
            rows = np.any([leaf.positives | leaf.negatives for leaf, _ in leaves], axis=0)
            others = (tree.positives | tree.negatives) & ~rows
            slope, share = leaves[0][0].slope, (tree.positives & rows).sum() / rows.sum()
            condition = _factored([self._loosened(path, others) for _, path in leaves])
            cases.append(Case(condition, slope.term if slope else t.Const(round(float(share), 3))))
        return cases

    def _decided(self, leaf: Tree, path: tuple[t.Term, ...], tree: Tree) -> tuple[t.Term, ...]:
        """A row is in the other branch if a test is unknown for it, but the negation then fails too."""
        holds = self.table.scope.holds
        known = tuple(part for part in path if holds(part)[leaf.positives].all())
        if len(known) == len(path):
            return path
        lost = leaf.positives & ~holds(t.conjunction(path))
        admitted = tree.negatives & ~leaf.negatives & holds(t.conjunction(known))
        return known if admitted.sum() < lost.sum() else path

    def _loosened(self, path: tuple[t.Term, ...], barred: Mask) -> tuple[t.Term, ...]:
        """The path without the parts that keep none of the barred rows out by themselves."""
        holds, parts = self.table.scope.holds, list(dict.fromkeys(path))
        allowed = (holds(t.conjunction(parts)) & barred).sum()
        for part in sorted(parts, key=lambda part: not isinstance(part, t.Or)):
            rest = [other for other in parts if other != part]
            if (holds(t.conjunction(rest)) & barred).sum() <= allowed:
                parts = rest
        return tuple(parts)


class _Test(NamedTuple):
    literals: tuple[Literal, ...]
    mask: Mask
    score: float


def _alike(
    leaves: list[tuple[Tree, tuple[t.Term, ...]]],
) -> list[list[tuple[Tree, tuple[t.Term, ...]]]]:
    """The leaves in groups that one probability explains as well."""
    groups: list[list[tuple[Tree, tuple[t.Term, ...]]]] = []
    for leaf, path in leaves:
        for group in groups:
            counts = np.sum([other.counts for other, _ in group], axis=0)
            joint = code_length(*(counts + leaf.counts))
            if not (leaf.slope or group[0][0].slope) and joint <= code_length(*counts) + leaf.score:
                group.append((leaf, path))
                break
        else:
            groups.append([(leaf, path)])
    return groups


def _symbols(term: t.Term) -> set[str]:
    return {node.symbol for node in t.nodes(term) if isinstance(node, t.Fluent)} - {t.TYPE}


def _factored(paths: list[tuple[t.Term, ...]]) -> t.Term:
    shared = [part for part in paths[0] if all(part in path for path in paths)]
    ways = (t.conjunction(part for part in path if part not in shared) for path in paths)
    return t.conjunction([*shared, t.disjunction(ways)])
