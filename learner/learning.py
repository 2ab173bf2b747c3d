"""Executions in, events out. A pure function of the event bank.

    world events are set apart -> each command's ways, with effects and conditions
    -> presumptions -> outcomes -> revision -> a replay over every execution, which gives the counts

A command with very many executions is fitted on some of them. Those of the rest that its
operators cannot explain join them, and it is fitted again.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from msgspec import structs

from drillmaster.kb import terms as t
from drillmaster.kb.events import Knowledge
from drillmaster.kb.operators import Operator
from drillmaster.kb.schema import Schema
from drillmaster.learner import smoothing
from drillmaster.learner.arrivals import are_steps, arrival_laws
from drillmaster.learner.background import Background
from drillmaster.learner.bounds import Bounds, Usage
from drillmaster.learner.bustle import Bustle, bustle_of
from drillmaster.learner.conditions import Case
from drillmaster.learner.gates import Way
from drillmaster.learner.guards import shared_guard
from drillmaster.learner.hindsight import without_world
from drillmaster.learner.intake import Entry, timeline_of
from drillmaster.learner.invariants import inherited
from drillmaster.learner.outcomes import operators_of
from drillmaster.learner.peers import with_peers
from drillmaster.learner.presumptions import Presumptions
from drillmaster.learner.replay import Replay, replay
from drillmaster.learner.revision import loss, revised, told
from drillmaster.learner.slips import slips
from drillmaster.learner.tally import command_events, world_events
from drillmaster.learner.timeline import Ints, Timeline
from drillmaster.learner.transitions import Transitions, each_command
from drillmaster.learner.universals import universals
from drillmaster.learner.variants import changed_symbols
from drillmaster.learner.ways import ways_of
from drillmaster.learner.world import LEAST, Kinds, Law, laws_of

WINDOW = 1200  # executions of a command
MAX_INSTANCES = 30_000  # executions times entities, which narrows the window on crowded maps
MAX_JOINING = 300
MAX_DOUBTED = 20_000  # steps; longer recordings are mended only if they plainly flicker
MAX_FITS = 4
MAX_TURNS = 2
MISLED = 0.2  # of the executions of a command


@dataclass
class Model:
    seen: dict[str, Transitions]
    laws: list[Law]
    operators: dict[str, list[Operator]]
    score: float  # in nats, of the commands' conditions and effects
    rates: tuple[Law, ...] = ()  # of a busy world, whose changes are not among those seen

    @cached_property
    def replays(self) -> dict[str, Replay]:
        world = [operator for law in self.laws for operator in law.operators]
        return {name: replay(self.operators[name], world, each) for name, each in self.seen.items()}

    @property
    def length(self) -> float:
        """The nats that it takes to tell the operators, and then what came of each execution."""
        found = [
            *(o for law in self.laws for o in law.operators),
            *(o for each in self.operators.values() for o in each),
        ]
        return told(found) + sum(map(loss, self.replays.values()))

    @property
    def is_plain(self) -> bool:
        """Whether each command has one outcome, with no condition or chance in it."""
        found = [operator for each in self.operators.values() for operator in each]
        simple = all(isinstance(e, t.Assign | t.Increase) for o in found for e in o.effects)
        sure = all(o.chance == t.ONE and not o.preconditions for o in found)
        return simple and sure and all(len(each) <= 1 for each in self.operators.values())


@np.errstate(over="ignore")  # in a rival rule, which then loses
def learn(schema: Schema, entries: Iterable[Entry]) -> Knowledge:
    timeline = timeline_of(schema, entries)
    if not timeline.steps:
        return Knowledge(schema)
    model = _best_model(timeline)
    events = [
        event
        for name, seen in model.seen.items()
        for event in command_events(model.operators[name], model.replays[name], seen)
    ]
    events += world_events([*model.laws, *model.rates])
    executions = {name: seen.size for name, seen in model.seen.items()}
    predicted = {name: round(played.predicted.sum()) for name, played in model.replays.items()}
    return Knowledge(schema, tuple(events), executions, predicted)


def _best_model(timeline: Timeline) -> Model:
    """What looks like a conditional effect in a recording may be a false report."""
    if not timeline.watched:
        return _model(timeline)
    if (timeline.partial.any() or smoothing.is_noisy(timeline)) and (
        whole := smoothing.mended(timeline)
    ):
        return _model(whole.timeline)
    model = _model(timeline)
    may_be_noisy = not model.is_plain and len(timeline.times) <= MAX_DOUBTED
    if may_be_noisy and (mended := smoothing.mended(timeline)) and 0 < mended.cost < model.score:
        other = _model(mended.timeline)
        return other if other.score + mended.cost < model.score else model
    return model


def _model(timeline: Timeline) -> Model:
    seen = each_command(timeline)
    if bustle := None if timeline.watched else bustle_of(seen):
        timeline, seen = bustle.timeline, each_command(bustle.timeline)
    elif not timeline.watched:
        seen = each_command(timeline := with_peers(timeline))
    most = (
        WINDOW
        if timeline.watched or bustle
        else int(np.clip(MAX_INSTANCES / timeline.crowd, MAX_JOINING, WINDOW))
    )
    windows = {
        name: bustle.freshest(each, most) if bustle else _spread(np.arange(each.size), most)
        for name, each in seen.items()
    }
    for _ in range(MAX_FITS):
        shown = {n: s if s.size <= most else s.take(windows[n]) for n, s in seen.items()}
        if bustle:
            model = _amid(bustle, shown, seen)
        else:
            model = _fitted(timeline, shown)
            model = model if timeline.watched else _pruned(_revised(model), timeline)
            if any(each.size > most for each in seen.values()):
                model = replace(model, seen=seen)
        missed = {
            n: np.setdiff1d(np.flatnonzero(r.likelihoods == 0), windows[n])
            for n, r in model.replays.items()
        }
        if not any(map(len, missed.values())):
            break
        windows = {
            n: np.union1d(rows, _spread(missed[n], MAX_JOINING)) for n, rows in windows.items()
        }
    return model


def _amid(bustle: Bustle, shown: dict[str, Transitions], seen: dict[str, Transitions]) -> Model:
    """In a busy world, each command is fitted on its own changes, and where they all can work."""
    guard = shared_guard(shown, bustle.laws)
    free = (each.take(each.before.holds(guard)) for each in shown.values())
    own = {each.command: bustle.cleared(each) for each in free if each.size}
    model = _given([], bustle.timeline, own)
    operators = {
        name: [
            structs.replace(o, preconditions=(*o.preconditions, *t.conjuncts(guard)))
            for o in model.operators.get(name, ())
        ]
        for name in seen
    }
    cleared = {name: bustle.cleared(each) for name, each in seen.items()}
    return Model(cleared, [], operators, model.score, tuple(bustle.laws))


def _fitted(timeline: Timeline, seen: dict[str, Transitions]) -> Model:
    if timeline.watched:
        return _given([], timeline, seen)
    arrivals = arrival_laws(seen)
    laws = laws_of(seen, {}, [], arrivals)
    best = _in_turn(laws, arrivals, timeline, seen)
    still = [law for law in laws if not are_steps(law.rows).any()]
    if slipping := slips(seen, still):
        rest = _given(still, timeline, {n: each for n, each in seen.items() if n not in slipping})
        other = Model(seen, still, rest.operators | slipping, rest.score)
        return min(best, other, key=lambda model: model.length)
    return best


def _pruned(model: Model, timeline: Timeline) -> Model:
    """Without the laws that may be some commands' own work, if that is shorter to tell."""
    if len(kept := [law for law in model.laws if not _may_mislead(law, model)]) == len(model.laws):
        return model
    other = _revised(_given(kept, timeline, model.seen))
    return _pruned(other, timeline) if other.length < model.length else model


def _may_mislead(law: Law, model: Model) -> bool:
    """Whether all commands but one make its changes too, or many of those are unexplained.

    So may a law whose changes all came with one command, if they are few, seem to come by chance,
    or leave an execution of that command unexplained.
    """
    symbols = changed_symbols(law.operators)
    alike = [name for name, own in model.operators.items() if symbols <= changed_symbols(own)]
    rests = (without_world(model.seen[name], model.laws) for name in alike)
    makers = sum(np.isin(Kinds.of(rest, rest.changes).kinds, law.kinds).any() for rest in rests)
    if symbols and makers >= max(1, len(model.operators) - 1):
        return True
    doubts = list[bool]()  # for each command that it met
    for name, seen in model.seen.items():
        rows = np.unique(seen.changes.rows[np.isin(Kinds.of(seen, seen.changes).kinds, law.kinds)])
        unexplained = model.replays[name].likelihoods == 0
        if unexplained[rows].sum() > MISLED * seen.size:
            return True
        doubts += [rows.size < LEAST or unexplained.any()] if rows.size else []
    return len(doubts) == 1 and (doubts[0] or not law.is_sure)


def _in_turn(
    laws: list[Law], arrivals: list[Law], timeline: Timeline, seen: dict[str, Transitions]
) -> Model:
    """The world's laws and the commands' operators are each fitted given the others, in turn."""
    best = _given(laws, timeline, seen)
    if best.laws and not all(best.operators.values()):  # they may have taken a command's own work
        sure = [law for law in best.laws if law.is_sure]
        unsure = sum(law.score for law in best.laws if not law.is_sure)
        if unsure and (other := _given(sure, timeline, seen)).score < best.score + unsure:
            return other
    for _ in range(MAX_TURNS if best.laws else 0):
        laws = laws_of(seen, best.operators, best.laws, arrivals)
        if [law.operators for law in laws] == [law.operators for law in best.laws]:
            return replace(best, laws=laws)
        other = _given(laws, timeline, seen)
        if other.length >= best.length:
            break
        best = other
    return best


def _revised(model: Model) -> Model:
    operators, worlds = revised(model.operators, [law.operators for law in model.laws], model.seen)
    laws = [law._replace(operators=each) for law, each in zip(model.laws, worlds, strict=True)]
    return replace(model, laws=laws, operators=operators)


def _given(laws: list[Law], timeline: Timeline, seen: dict[str, Transitions]) -> Model:
    ways = {name: ways_of(without_world(each, laws)) for name, each in seen.items()}
    world = [operator for law in laws for operator in law.operators]
    operators: dict[str, list[Operator]] = {name: [] for name in seen}
    for way, presumed in _presumed(timeline, ways):
        name = way.seen.command
        operators[name] += operators_of(way, presumed, world, seen[name])
    score = sum(way.score for each in ways.values() for way in each)
    return Model(seen, laws, operators, score)


def _presumed(timeline: Timeline, ways: dict[str, list[Way]]) -> Iterator[tuple[Way, list[t.Term]]]:
    background = Background(timeline)
    found = [Presumptions(way, background) for each in ways.values() for way in each]
    essential = {
        each.placed(need)
        for each in found
        for need in each.needs
        if need not in (*each.implied, *each.deleted)
        and getattr(need, "symbol", "") in timeline.changing
    }
    if not timeline.watched:
        for each in found:
            presumed = each.of_practice(essential, set(inherited(each, found)))
            wider = each.loosened()
            cases = [
                Case(t.conjunction(wider.get(p, p) for p in t.conjuncts(condition)), chance)
                for condition, chance in each.way.cases
            ]
            yield replace(each.way, cases=cases), [*wider, *presumed]
        return
    usage = Usage(timeline, [each.way for each in found])
    own = {each: each.of_recordings(essential) for each in found}
    for each in found:
        way = replace(each.way, effects=(*each.way.effects, *each.wiped()))
        yield way, [*own[each], *universals(each, own), *Bounds(each, usage).found()]


def _spread(rows: Ints, most: int) -> Ints:
    """At random, since every so many would fall into step with a recording that repeats."""
    return (
        rows
        if len(rows) <= most
        else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
    )
