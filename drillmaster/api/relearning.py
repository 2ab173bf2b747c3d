"""What a run of a curriculum does to the knowledge base that it is learned into.

- It replaces the curriculum's run with the same seed and settings, unless it can go on with that.
  It also replaces the other runs, if they are of another edition or the game contradicts them.
- It builds on the sources that come before it, as it would in a new file.
- Other sources are kept. Those of their executions that the game now contradicts are set aside.
- A curriculum that is new to the file cannot change the file's rules, and is refused.

Until a run that replaces anything has ended it is a draft, and the file says what it said before.
"""

import os
from collections import Counter
from dataclasses import dataclass, field

from drillmaster.agent_bridge.client import Client
from drillmaster.api.old_runs import recognised, resembles, restaged
from drillmaster.api.rules import check_settings, check_unchanged
from drillmaster.curricula.audit import Audit, audit, played, sample, subject_of
from drillmaster.curricula.curriculum import Stage, digest_of
from drillmaster.curricula.scripts import Script
from drillmaster.curricula.teacher import Bookmark
from drillmaster.kb.compatibility import changes, check_game, check_same_game
from drillmaster.kb.runs import Writer, claimed
from drillmaster.kb.schema import Schema
from drillmaster.kb.sources import Source, put_to_use, remove, saved, set_aside, sources
from drillmaster.kb.state import State
from drillmaster.kb.store import Entry, Store


@dataclass(frozen=True)
class Course:
    """A run that has been asked for."""

    run: Source
    schema: Schema
    seed: int
    stages: list[Stage]
    starts: list[State]
    work: list[int]  # by stage, about how many executions it takes

    def runs_in(self, store: Store) -> list[Source]:
        """The curriculum's: those of its file or, failing that, of one that it was before."""
        known, run = sources(store), self.run
        runs = [source for source in known if source.kind == "run"]
        stages = list(zip(self.stages, self.starts, strict=True))

        def has_moved(old: Source) -> bool:
            """With its folder, or as a copy of that, or alone."""
            signs = (old.name == run.name, _is_gone(old))
            return (
                os.path.isabs(old.path) == os.path.isabs(run.path)
                and os.path.basename(old.name) == os.path.basename(run.name)
                and (all(signs) or (any(signs) and resembles(store, old, stages)))
            )

        own = (
            [source for source in runs if source.path == run.path]
            or [source for source in runs if has_moved(source)]
            or [source for source in runs if source.edition == run.edition]
        )
        old = [s for s in known if s.kind in ("old run", "old stage")]
        return [*own, *filter(None, (recognised(store, s, run, self.seed, stages) for s in old))]


def _is_gone(run: Source) -> bool:
    return os.path.isabs(run.path) and not os.path.exists(run.path)


@dataclass
class Update:
    """Works out what is to be done, or refuses. Making it does not change the file."""

    store: Store
    client: Client
    course: Course
    own: list[Source]
    replaced: list[Source] = field(default_factory=list)
    aside: list[Entry] = field(default_factory=list)  # of other sources, no longer true
    restored: list[Entry] = field(default_factory=list)  # set aside before, and true again
    _same: set[Entry] = field(default_factory=set)  # seen to go as they did

    def __post_init__(self) -> None:
        store, schema = self.store, self.course.schema
        self._entries, self._sources = store.entries(unused=True), sources(store)
        self._old_schema = store.schema
        self._stored = [source for source in self.own if not source.draft]
        self._mine = [s for s in self._stored if s.options == self.course.run.options]
        check_game(store.path, store.schema, schema)
        self._check_schema(self.own)
        if self._entries:
            check_settings(store, schema, self.client)
        self.replaced = self._stored if any(changes(store.schema, schema)) else self._outdated()
        self.run = self._run()
        self.replaced = [source for source in self.replaced if source.id != self.run.id]

    def basis(self) -> list[int] | None:
        """The executions that the run builds on, then its own. None if that is the whole bank."""
        unused = {e for e in self._entries if not e.number} - {*self.restored} | {*self.aside}
        places = {source.id: at for at, source in enumerate(self._before(self.run.position))}
        earlier = [e for e in self._of(self._before(self.run.position)) if e not in unused]
        earlier.sort(key=lambda entry: (places[entry.source], entry.id))
        ids = [entry.id for entry in (*earlier, *self._of([self.run]))]
        return None if ids == [entry.id for entry in self._entries if entry.number] else ids

    def begin(self) -> None:
        run = self.course.run
        for source in self.own:
            if source.draft and source.id != self.run.id:
                if source.options == run.options or source.edition != run.edition:
                    remove(self.store, source.id)
            elif source.kind == "run" and (
                source.name == run.name or source.path == run.path or _is_gone(source)
            ):
                moved = saved(self.store, source._replace(name=run.name, path=run.path))
                self.run = moved if source.id == self.run.id else self.run
        self.run = claimed(self.store, self.run)
        if not self.run.draft:
            self.store.set_schema(self.course.schema)

    def undo(self) -> None:
        """Takes the run out again, unless an earlier call had stored it."""
        if self.run.id not in {source.id for source in self._sources if not self.run.draft}:
            remove(self.store, self.run.id)
        if {s.id for s in sources(self.store)} <= {s.id for s in self._sources}:
            self.store.set_schema(self._old_schema)

    def end(self) -> None:
        store = self.store
        self._entries = store.entries(unused=True)
        self._check_schema([*self.own, self.run])  # another program may have added to it
        for source in self.replaced:
            remove(store, source.id)
        set_aside(store, self.aside)
        put_to_use(store, [*self.restored, *(self._of([self.run]) if self.run.draft else ())])
        saved(store, self.run._replace(draft=False))
        store.set_schema(self.course.schema)

    def losses(self) -> tuple[dict[str, int], dict[str, int]]:
        """By source, how many executions were replaced, and how many set aside."""
        names = {source.id: str(source) for source in self._sources}
        replaced, aside = (
            dict(Counter(names[entry.source] for entry in entries if entry.source in names))
            for entries in (self._of(self.replaced), self.aside)
        )
        return replaced, aside

    def _check_schema(self, own: list[Source]) -> None:
        held = {entry.source for entry in self._entries} - {source.id for source in own}
        if others := {s.name for s in sources(self.store) if s.id in held and not s.draft}:
            names = ", ".join(sorted(others)[:5])
            remedy = f"use a new file, or first forget what else it holds ({names})"
            check_same_game(self.store.path, self.store.schema, self.course.schema, remedy)

    def _outdated(self) -> list[Source]:
        """The curriculum's runs that must go. Also judges the executions of the other sources."""
        others = self._of(self._others(self.own))
        current = [s for s in self._stored if s.edition == self.course.run.edition]
        if not others and all(source in self._mine for source in current):
            return self._stored
        found = self._changes()
        if not self._stored:
            check_unchanged(self.store, found)
        changed = {subject_of(trace) for entry, trace in found.differing.items() if entry.number}
        if not changed:
            lost = {entry.source for entry in found.unreachable}
            return [s for s in self._stored if s in self._mine or s not in current or s.id in lost]
        # What cannot be played again is judged by whether others of its subject have changed.
        untold = [entry for entry in others if entry.number and entry not in found.same]
        self.aside = [
            entry
            for entry, trace, _ in self.store.played(untold, Script)
            if subject_of(trace) in changed
        ]
        self.restored = [entry for entry in others if not entry.number and entry in found.same]
        true = [source for source in current if found.same.issuperset(self._of([source]))]
        return [s for s in self._stored if s in self._mine or s not in true]

    def _changes(self) -> Audit:
        """Plays a sample again and, if that shows a change, everything."""
        store, client = self.store, self.client
        old = self._of([source for source in self._stored if source.kind != "run"])
        guessed = audit(client, restaged(store, sample(old), self.course.stages), any_seed=True)
        used = [entry for entry in self._entries if entry.number]
        mine = [entry for entry in self._of(self._mine) if entry.number]
        found = self._audit([*mine, *sample(sorted({*used} - {*mine}))])
        if self._stored and (found.differing or guessed.differing):
            found = self._audit(self._of([s for s in self._sources if not s.draft]))
            found.differing |= guessed.differing
        return found

    def _run(self) -> Source:
        """The source to go on with, or a new one."""
        last = max((source.position for source in self._sources), default=0)
        position = min((s.position for s in self._mine or self.replaced), default=last + 1)
        broken = {entry.source for entry in self.aside}
        before = [(s.id, "" if s.id in broken else s.digest) for s in self._before(position)]
        digest = digest_of([self.course.run.digest, before])
        alone = self.replaced == self._mine[:1] and not (self.aside or self.restored)
        for source in self.own:
            if source.digest == digest and (source.draft or alone) and self._holds(source):
                return source
        draft = bool(self.replaced or self.aside or self.restored)
        return self.course.run._replace(digest=digest, position=position, draft=draft)

    def _holds(self, run: Source) -> bool:
        """Whether the game still plays as it did. If that cannot be told, only a cut run does."""
        entries = self._of([run])
        if not self._same.issuperset(entries) and self._audit(entries).erratic:
            mark = Writer(self.store, run).bookmark(Bookmark)
            return not mark or len(mark[0].results) < len(self.course.stages)
        return self._same.issuperset(entries)

    def _audit(self, entries: list[Entry]) -> Audit:
        news = [entry for entry in entries if entry not in self._same]
        found = audit(self.client, played(self.store, news))
        found.same = self._same = self._same | found.same
        return found

    def _before(self, position: int) -> list[Source]:
        return [source for source in self._others(self.replaced) if source.position < position]

    def _others(self, these: list[Source]) -> list[Source]:
        ids = {source.id for source in these}
        return [source for source in self._sources if source.id not in ids and not source.draft]

    def _of(self, these: list[Source]) -> list[Entry]:
        ids = {source.id for source in these}
        return [entry for entry in self._entries if entry.source in ids]
