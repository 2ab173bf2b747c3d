"""Recognises a curriculum's runs where no path does: in a file of format 1, or after a move.

They are known by their stages: the names, the commands that were tried, and the maps.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from random import Random

import msgspec

from drillmaster.agent_bridge.protocol import Order
from drillmaster.curricula.audit import Played
from drillmaster.curricula.curriculum import Stage
from drillmaster.curricula.scripts import Script
from drillmaster.kb.sources import Source
from drillmaster.kb.state import State
from drillmaster.kb.store import Entry, Store


def recognised(
    store: Store, old: Source, run: Source, seed: int, stages: list[tuple[Stage, State]]
) -> Source | None:
    """The old source, with the run's options and edition as far as it has them; None if not its."""
    theirs, ours = list(_stored_marks(store, old)), _stage_marks(stages)
    if old.kind == "old stage":
        return old._replace(options=run.options) if theirs and theirs[0] in ours else None
    if not _alike(theirs, ours):
        return None
    same_seed = old.options in ("", str(Random(seed).getrandbits(30)))
    return old._replace(
        options=run.options if same_seed else old.options,
        edition=run.edition if theirs == ours else "",
    )


def resembles(store: Store, source: Source, stages: list[tuple[Stage, State]]) -> bool:
    return _alike(list(_stored_marks(store, source)), _stage_marks(stages))


def restaged(store: Store, entries: list[Entry], stages: list[Stage]) -> Iterator[Played]:
    """The trials among these, each with a script made from the stage of its name."""
    maps = {stage.name: stage.map for stage in stages}
    trials = [entry for entry in entries if entry.purpose == "trial" and entry.stage in maps]
    for entry, trace, _ in store.played(trials, Script):
        scenario = msgspec.to_builtins(maps[entry.stage].scenario)
        yield entry, trace, Script(scenario, 0, [Order([list(trace.command)])])


def _alike(theirs: list[list[object]], ours: list[list[object]]) -> bool:
    """Most marks are shared, in order; or theirs is our start, as a run that was cut short is."""
    old, new = ([mark for marks in side for mark in marks] for side in (theirs, ours))
    shared = SequenceMatcher(None, old, new, autojunk=False).ratio()
    return bool(theirs) and (shared > 0.5 or theirs == ours[: len(theirs)])


def _stage_marks(stages: list[tuple[Stage, State]]) -> list[list[object]]:
    return [
        _marks(stage.name, set() if stage.test else {c[0] for c in stage.orders(start)}, start)
        for stage, start in stages
        if stage.test or stage.orders(start)
    ]


def _stored_marks(store: Store, source: Source) -> Iterator[list[object]]:
    entries = [entry for entry in store.entries(unused=True) if entry.source == source.id]
    for name, group in groupby(sorted(entries, key=lambda e: e.id), key=lambda e: e.stage):
        stage = list(group)
        tried = {entry.command for entry in stage if entry.purpose == "trial"}
        for _, trace, _ in store.played(stage[:1], Script):
            yield _marks(name, tried, trace.start(store.schema))


def _marks(name: str, commands: set[str], start: State) -> list[object]:
    """A name that was given by default tells nothing."""
    schema = start.schema
    units = frozenset((e, start.get(e, "type"), start.position(e)) for e in start.living())
    stocks = frozenset(filter(None, (start.get(schema.player, s) for s in schema.stocks)))
    names = [] if re.fullmatch(r"Stage \d+", name) else [name]
    return [*names, frozenset(commands), (units, stocks)]
