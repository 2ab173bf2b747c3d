"""World events: what happens whatever the command is.

Changes of a kind that is seen under most commands are set apart first. The world's operators are
learned from them, leaving out the commands that make such changes too.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from drillmaster.kb import terms as t
from drillmaster.kb.events import WORLD
from drillmaster.kb.operators import Operator
from drillmaster.kb.schema import Signature
from drillmaster.learner.effects import explained
from drillmaster.learner.features import Grammar
from drillmaster.learner.parts import parts_of
from drillmaster.learner.replay import replay
from drillmaster.learner.scope import Overlay
from drillmaster.learner.sites import Site
from drillmaster.learner.timeline import Floats, Ints, Mask, Steps, Timeline, keys
from drillmaster.learner.transitions import Cells, Transitions
from drillmaster.learner.variants import changed_symbols
from drillmaster.learner.writes import settled, writes

MAX_ROWS = 1500
MOST = 0.7  # of the commands
LEAST = 6  # changes
ALONE = 0.2  # of its usual rate, at which a world event must occur where nothing else does
ENOUGH = 0.3  # of the executions, to do without commands that meddle with other laws
ASIDE = 0.4  # of a command's deeds, below which a change may be none of them
STRIKING = 3.0  # standard errors
SPARED = 12.0  # nats
MAX_AMOUNTS = 8
LEAST_QUIET = 20  # executions, for a law from them alone to judge the others

Executions = Mapping[str, Mask]  # some of each command's


class Kinds(NamedTuple):
    """For each change: its symbol and its entity's type or peers; and its amount, or its new value."""

    kinds: Ints
    amounts: Floats

    @classmethod
    def of(cls, seen: Transitions, cells: Cells, births: bool = True) -> Kinds:
        """With `births`, all that a new entity starts with is of one kind."""
        grounds, schema = seen.timeline.grounds, seen.timeline.schema
        subjects = keys(t.TYPE, [grounds.arguments[cells.grounds, 0]], len(cells.rows))
        before, types = (s.lookup(t.TYPE, subjects, cells.rows) for s in (seen.before, seen.after))
        is_new, symbols = np.isnan(before) & ~np.isnan(types), grounds.symbol[cells.grounds]
        is_new &= (
            births
            | np.isin(np.array(grounds.symbols), (t.TYPE, schema.role.get("existence", "")))[
                symbols
            ]
        )
        kinds = np.array([schema.kinds.get(symbol, "name") for symbol in grounds.symbols])[symbols]
        # That an attribute takes an argument's value is never the same under two commands.
        given = (seen.steps.arguments[cells.rows] == cells.new[:, None]).any(axis=1)
        values = np.where(given & (kinds != "flag"), np.nan, cells.new)
        amounts = np.where(kinds == "number", np.nan_to_num(cells.new - cells.old), values)
        for kind, peer in seen.timeline.peers.items():
            types = np.where((types == kind) & ~is_new, peer, types)
        kinds = keys("", [np.where(is_new, -1.0, symbols), types], len(symbols))
        return cls(kinds, np.where(is_new, 0, amounts).round(6))


class Law(NamedTuple):
    """What the world does to one kind of fluent, and to those that change only with it."""

    kinds: tuple[int, ...]
    amounts: list[float]  # the commonest
    operators: list[Operator]
    rows: Transitions  # that it was learned from
    score: float  # in nats
    spared: frozenset[str] = frozenset()  # commands from whose steps its changes are set aside

    @property
    def is_sure(self) -> bool:
        nodes = t.nodes(tuple(effect for each in self.operators for effect in each.effects))
        draws = any(isinstance(node, t.Chance | t.About | t.Vary) for node in nodes)
        return not draws and all(each.chance == t.ONE for each in self.operators)

    @property
    def is_exact(self) -> bool:
        return self.is_sure and bool(replay([], self.operators, self.rows).likelihoods.all())


def laws_of(
    seen: Mapping[str, Transitions],
    commands: Mapping[str, Sequence[Operator]],
    earlier: Sequence[Law],
    known: Sequence[Law] = (),
) -> list[Law]:
    """With the commands' operators and earlier laws, their own changes are known and allowed for.

    The `known` laws come first, and their kinds of change are not fitted again.
    """
    taken = {kind for law in known for kind in law.kinds}
    shared = {kind: names for kind, names in _shared_kinds(seen) if kind not in taken}
    seldom = {kind: set[str]() for kind in _seldom_kinds(seen, taken | shared.keys())}
    laws = laws_for(shared | seldom, seen, commands, earlier)
    return [*known, *(law for law in laws if law.kinds[0] in shared or law.is_exact)]


def laws_for(
    meddlers: Mapping[int, set[str]],
    seen: Mapping[str, Transitions],
    commands: Mapping[str, Sequence[Operator]],
    earlier: Sequence[Law],
) -> list[Law]:
    """For these kinds of change, each with the commands that make it too."""
    changes = {name: Kinds.of(each, each.changes) for name, each in seen.items()}
    middles = {
        name: _Middle.of(each, changes[name], list(meddlers), commands.get(name), earlier)
        for name, each in seen.items()
    }
    anyone = set().union(*meddlers.values())
    laws = (
        _law(kinds, set().union(*map(meddlers.__getitem__, kinds)), anyone, seen, changes, middles)
        for kinds in _together(list(meddlers), seen, changes)
    )
    return [law for law in laws if law and law.operators]


def _shared_kinds(seen: Mapping[str, Transitions]) -> Iterator[tuple[int, set[str]]]:
    """Each kind of change that the world makes, with the commands that seem to make it too."""
    changes = {name: Kinds.of(each, each.changes) for name, each in seen.items()}
    orders = {name: orders_of(each) for name, each in seen.items()}
    sizes = np.concatenate([each.sum(axis=1) for each in orders.values()])
    spread = Counter(kind for each in changes.values() for kind in set(each.kinds.tolist()))
    rare = [kind for kind, commands in spread.items() if commands < MOST * len(seen)]
    for kind in sorted(spread):
        amounts = {name: each.amounts[each.kinds == kind] for name, each in changes.items()}
        for coarse in (np.asarray, np.sign):  # amounts may differ too much to be compared
            counts = [
                Counter(coarse(each[own & ~np.isnan(each)]).tolist())
                for name, each in amounts.items()
                for own in orders[name][:, seen[name].changes.rows[changes[name].kinds == kind]]
            ]
            common = [
                value
                for value in sum(counts, Counter())
                if _is_common(np.array([c[value] for c in counts]), sizes)
            ]
            meddlers = {
                name
                for name, each in amounts.items()
                if np.isin(coarse(each), common, invert=True).sum() > 1 + 0.05 * len(each)
            }
            if (
                common
                and sum(map(len, amounts.values())) >= LEAST
                and len(meddlers) < len(seen)
                and _comes_alone(kind, rare, seen, changes)
            ):
                yield kind, meddlers
                break


def _seldom_kinds(seen: Mapping[str, Transitions], worldly: set[int]) -> Iterator[int]:
    """One and the same change that at times comes by itself, as a death by hunger does.

    Its cause may be too rare to have met most commands, or any but one that mostly does something
    else. It is the world's if a law fits exactly.
    """
    found: dict[int, list[tuple[str, float, bool]]] = {}
    deeds = dict[str, int]()  # the executions with a change that is not the world's
    for name, each in seen.items():
        changes, rows = Kinds.of(each, each.changes), each.changes.rows
        own = ~np.isin(changes.kinds, list(worldly))
        is_alone = np.bincount(rows[own], minlength=each.size)[rows] == 1
        deeds[name] = len(np.unique(rows[own]))
        for kind, amount, alone in zip(*(part[own] for part in (*changes, is_alone)), strict=True):
            found.setdefault(int(kind), []).append((name, amount, alone))
    for kind, cases in sorted(found.items()):
        names, amounts, are_alone = zip(*cases, strict=True)
        is_stray = sum(are_alone) > 1 and len(cases) < ASIDE * deeds[names[0]]
        if (len({*names}) > 1 or is_stray) and any(are_alone) and np.ptp(amounts) == 0:
            yield kind


def orders_of(seen: Transitions) -> Mask:
    """The executions with each of the command's choices, which count as commands of their own."""
    parameters = seen.timeline.schema.command[seen.command].parameters
    chosen = seen.steps.arguments[:, [parameter.kind == "choice" for parameter in parameters]]
    marks = keys("", chosen.T, seen.size)
    return np.asarray(np.unique(marks)[:, None] == marks)


def _together(
    kinds: list[int], seen: Mapping[str, Transitions], changes: Mapping[str, Kinds]
) -> list[tuple[int, ...]]:
    """A kind that changes only when a commoner one does, or runs out, may hang on the same draw."""

    def rows_of(kind: int, to_zero: bool = False) -> Mask:
        return np.concatenate(
            [
                _rows_with(
                    each, (changes[name].kinds == kind) & ((each.changes.new == 0) | (not to_zero))
                )
                for name, each in seen.items()
            ]
        )

    rows = {kind: rows_of(kind) for kind in kinds}
    groups: list[tuple[int, ...]] = []
    for kind in sorted(kinds, key=lambda kind: -rows[kind].sum()):
        for at, (first, *_) in enumerate(groups):
            causes = (
                each for each in (rows[first], rows_of(first, True)) if each[rows[kind]].all()
            )
            if any(each.mean() ** rows[kind].sum() < 0.01 for each in causes):
                groups[at] += (kind,)
                break
        else:
            groups.append((kind,))
    return groups


def _is_common(counts: Ints, sizes: Ints) -> bool:
    """Whether it was seen under about as many commands as it would be if they did not matter."""
    expected = (1 - np.exp(-counts.sum() * sizes / sizes.sum())).sum()
    return bool((counts > 0).sum() >= max(2, min(3, len(sizes)), MOST * expected))


def _comes_alone(
    kind: int, rare: list[int], seen: Mapping[str, Transitions], changes: Mapping[str, Kinds]
) -> bool:
    """A price that all commands share is paid only when they work; the world does not wait."""
    idle, shown, rows = np.concatenate(
        [
            [
                _rows_with(each, ~np.isin(changes[name].kinds, rare), False),
                _rows_with(each, changes[name].kinds == kind),
                np.ones(each.size, bool),
            ]
            for name, each in seen.items()
        ],
        axis=1,
    )
    return bool((idle & shown).sum() >= ALONE * shown.sum() / rows.sum() * idle.sum())


def _rows_with(seen: Transitions, changes: Mask, some: bool = True) -> Mask:
    """The executions in which some of the changes, or else all, are among these."""
    counts = np.bincount(seen.changes.rows[changes if some else ~changes], minlength=seen.size)
    return np.asarray((counts > 0) == some)


class _Middle(NamedTuple):
    """What a command changed before the world's turn; NaN where that is not known."""

    times: Ints
    keys: Ints
    values: Floats
    is_known: Mask  # for each execution
    is_quiet: Mask  # it made no change of a kind that is not the world's

    @classmethod
    def of(
        cls,
        seen: Transitions,
        changes: Kinds,
        kinds: list[int],
        own: Sequence[Operator] | None,
        earlier: Sequence[Law],
    ) -> _Middle:
        cells = seen.changes.take(~np.isin(changes.kinds, kinds))
        found = [(cells.rows, cells.keys, cells.new)]
        is_known = np.zeros(seen.size, bool)
        if own is not None:
            played = replay(own, [o for law in earlier for o in law.operators], seen)
            likeliest = np.where(played.fits.any(axis=0), played.posteriors, played.chances)
            # A step that refutes the earlier laws must count, unless the command may be at fault.
            shared = np.isin(changes.kinds, kinds)
            is_aloof = not any(
                (shared & seen.of_symbol(name)).any() for name in changed_symbols(own)
            )
            is_known = (likeliest.max(axis=0) > 0.95) & (played.fits.any(axis=0) | is_aloof)
            for at, operator in enumerate(own):
                result = settled(
                    writes(operator.effects, seen.before, likeliest.argmax(axis=0) == at),
                    seen.after,
                )
                grounds, known = seen.timeline.ground(result.keys)
                written = Cells(result.rows, grounds, result.keys, result.old, result.values)
                theirs = known & np.isin(Kinds.of(seen, written).kinds, kinds)
                is_known[result.rows[theirs & (result.likelihoods < 1)]] = False
                found.append((result.rows[theirs], result.keys[theirs], result.values[theirs]))
        rows, fluents, values = map(np.concatenate, zip(*found, strict=True))
        is_quiet = np.bincount(cells.rows, minlength=seen.size) == 0
        return cls(seen.steps.times[rows], fluents, values, is_known, is_quiet)


def _law(
    kinds: tuple[int, ...],
    meddlers: set[str],
    others: set[str],
    seen: Mapping[str, Transitions],
    changes: Mapping[str, Kinds],
    middles: Mapping[str, _Middle],
) -> Law | None:
    """A command under which the law fails strikingly often is left out too."""

    def rows_of(kept: Executions) -> Transitions:
        return _rows(kinds, kept, seen, changes, middles)

    while True:
        kept = {name: middles[name].is_known | (name not in meddlers | others) for name in seen}
        if sum(rows.sum() for rows in kept.values()) < ENOUGH * sum(map(len, kept.values())):
            kept = {name: middles[name].is_known | (name not in meddlers) for name in seen}
        law = _fitted(kinds, rows_of(kept))
        quiet = {name: middles[name].is_quiet & (name not in meddlers | others) for name in seen}
        if sum(rows.sum() for rows in quiet.values()) < 2 * LEAST_QUIET:
            quiet = {name: middles[name].is_quiet & (name not in meddlers) for name in seen}
        if not law.is_exact and (clean := _unmixed(law, kept, quiet, seen, rows_of)):
            law = _fitted(kinds, rows_of(clean))
        rows, losses = law.rows, _losses(law, law.rows)
        names = [name for name in seen if name not in meddlers]
        owns = [np.isin(rows.steps.times, seen[name].steps.times) for name in names]
        excess = [_excess(losses, own) for own in owns]
        if max(excess) < STRIKING:
            # Chance cannot account for a command under which it never occurs.
            spares = any(not rows.changed[own].any() and losses[own].sum() > SPARED for own in owns)
            return None if spares else law
        if len(names) <= 2:
            return None
        meddlers = meddlers | {names[int(np.argmax(excess))]}


def _fitted(kinds: tuple[int, ...], rows: Transitions) -> Law:
    site = Site(Grammar.of(rows.before, Signature(WORLD, ())))
    everywhere = np.ones(rows.size, bool)
    effects = explained(site, parts_of(site, rows, everywhere), everywhere)
    amounts = Counter(Kinds.of(rows, rows.changes).amounts.tolist()).most_common(MAX_AMOUNTS)
    operators = [_floored(operator, rows.timeline) for operator in _operators(effects.all)]
    return Law(kinds, [amount for amount, _ in amounts], operators, rows, effects.score)


def _floored(operator: Operator, timeline: Timeline) -> Operator:
    """What has never been below zero is presumed to stop there, unless a condition sees to that."""
    nodes = list(t.nodes((operator.condition, operator.effects)))
    compared = {node.left for node in nodes if isinstance(node, t.Compare)}
    floors: dict[t.Node, Any] = {
        node: replace(node, limit=t.ZERO)
        for node in nodes
        if isinstance(node, t.Increase) and node.sign < 0 and not node.limit
        if node.fluent not in compared and not timeline.is_signed(node.fluent.symbol)
        if node.fluent.symbol not in timeline.schema.position and node.amount != node.fluent
    }
    return replace(operator, effects=tuple(t.replaced(each, floors) for each in operator.effects))


def _unmixed(
    law: Law,
    kept: Executions,
    quiet: Executions,
    seen: Mapping[str, Transitions],
    rows_of: Callable[[Executions], Transitions],
) -> Executions | None:
    """Without the executions in which a command has had a hand, if there are such.

    A law bends to fit those, and so cannot show them. One from the quiet executions can.
    """
    if not LEAST_QUIET <= sum(each.sum() for each in quiet.values()) < law.rows.size:
        return None
    if (rows := rows_of(quiet)).changed.sum() < LEAST:
        return None
    losses, times = _losses(_fitted(law.kinds, rows), law.rows), law.rows.steps.times
    trusted = np.isin(times, rows.steps.times)

    def is_striking(name: str) -> bool:
        own = np.isin(times, seen[name].steps.times) & ~trusted
        return _excess(losses[own | trusted], own[own | trusted]) >= STRIKING

    mixed = {name: quiet[name] for name in seen if is_striking(name)}
    return {**kept, **mixed} if mixed else None


def _losses(law: Law, rows: Transitions) -> Floats:
    return -np.log(replay([], law.operators, rows).likelihoods + 0.02)


def _excess(losses: Floats, own: Mask) -> float:
    if own.all() or not own.any():
        return 0.0
    error = losses.std() * np.sqrt(1 / own.sum() + 1 / (~own).sum())
    return float((losses[own].mean() - losses[~own].mean()) / (error + 1e-9))


def _rows(
    kinds: tuple[int, ...],
    kept: Executions,
    seen: Mapping[str, Transitions],
    changes: Mapping[str, Kinds],
    middles: Mapping[str, _Middle],
) -> Transitions:
    """From the state that each command led to, with only the changes of one kind."""
    parts = (
        each.steps.take(kept[name])._replace(arguments=np.zeros((kept[name].sum(), 0)))
        for name, each in seen.items()
    )
    steps = Steps._make(map(np.concatenate, zip(*parts, strict=True)))
    steps = steps.take(np.argsort(steps.times)[:: len(steps.times) // MAX_ROWS + 1])
    before = Overlay.of(
        *map(np.concatenate, zip(*(middle[:3] for middle in middles.values()), strict=True))
    )
    rows = Transitions.of(next(iter(seen.values())).timeline, WORLD, steps).between(before, None)
    # The world may also have undone just what a command did, so that no change was recorded.
    undone = np.concatenate(
        [rows.cells(middle.times, middle.keys) for middle in middles.values()], axis=1
    )
    rows = rows.with_cells(*undone)
    others = rows.changes.take(~np.isin(Kinds.of(rows, rows.changes).kinds, kinds))
    return rows.between(
        before, Overlay.of(rows.after.times[others.rows], others.keys, others.old)
    ).with_cells(*undone)


def _operators(effects: tuple[t.Effect, ...], condition: t.Term = t.TRUE) -> Iterator[Operator]:
    match effects:
        case (t.Chance((branch,)),):
            yield Operator(
                WORLD, t.conjuncts(condition), (), branch.effects, branch.probability, t.ZERO
            )
        case (t.When(inner, parts),):
            yield from _operators(parts, t.conjunction((condition, inner)))
        case (_,):
            yield Operator(WORLD, t.conjuncts(condition), (), effects, t.ONE, t.ZERO)
        case _ if any(isinstance(effect, t.When | t.Chance) for effect in effects) and not any(
            isinstance(e, t.Create) for e in effects
        ):
            yield from (
                operator for effect in effects for operator in _operators((effect,), condition)
            )
        case (_, *_):
            yield Operator(WORLD, t.conjuncts(condition), (), effects, t.ONE, t.ZERO)
