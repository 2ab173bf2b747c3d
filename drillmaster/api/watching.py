"""Feeds recorded files to the learner. Each is stored only once, and none if one is refused."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from drillmaster.agent_bridge.games.microrts import replays
from drillmaster.api.knowledge import rebuild
from drillmaster.kb import trace_files
from drillmaster.kb.compatibility import (
    Specimens,
    changes,
    check_game,
    check_rules,
    check_same_game,
    specimens,
)
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.events import Knowledge
from drillmaster.kb.garbage import uncollected
from drillmaster.kb.pddl.signature import read_signature
from drillmaster.kb.pddl.trajectory import read_trajectory
from drillmaster.kb.runs import Writer
from drillmaster.kb.schema import Schema
from drillmaster.kb.sources import located, remove, saved, storable
from drillmaster.kb.state import Trace
from drillmaster.kb.store import Store
from drillmaster.learner.stamp import stamp
from drillmaster.priors.rts.names import clashes
from drillmaster.results import Progress, Viewing

SAMPLE = 500  # stored traces, with which those that do not name their rules are compared
REPLAYED = "microrts"
KINDS = {b"{": "traces", b"(": "trajectory", b";": "trajectory"}  # by the first character


@dataclass(frozen=True)
class Recorded:
    path: Path
    kind: str  # "traces", "replay" or "trajectory"
    digest: str

    @classmethod
    def of(cls, path: Path) -> "Recorded":
        try:
            with path.open("rb") as file:
                head = file.read(4096).removeprefix(b"\xef\xbb\xbf")
                file.seek(0)
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as fault:
            raise InputError(f"{path}: {fault.strerror}; give the path of a file") from None
        if not head:
            raise InputError(f"{path}: the file is empty; record it again")
        starts = (line.strip()[:1] for line in head.splitlines())
        first = next((start for start in starts if start not in b"#/"), b"")
        if kind := "replay" if replays.is_replay(head) else KINDS.get(first):
            return cls(path, kind, digest)
        raise InputError(
            f"{path}:1: unknown format; "
            "expected JSON Lines, a microRTS replay or a PDDL trajectory, in UTF-8"
        )


def watch(
    files: list[Path],
    kb: Path | None,
    domain: Path | None,
    progress: Progress | None,
    game: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Viewing:
    recorded = [Recorded.of(path) for path in files]
    if not recorded:
        raise InputError("give at least one file to watch")
    signature = read_signature(domain) if domain else None
    played = (
        _played(game, settings or {}, kb) if any(f.kind == "replay" for f in recorded) else None
    )
    if (game or settings) and not played:
        raise InputError("`game` and its settings are for microRTS replays; give both, or neither")
    schemas = [
        (file.kind == "replay" and played) or _schema(file, signature, kb) for file in recorded
    ]
    # Files of a game that has grown may be given in any order.
    widest = reduce(lambda old, new: old if any(changes(old, new)) else new, schemas)
    for file, schema in zip(recorded, schemas, strict=True):
        check_same_game(file.path, schema, widest, "watch each version into a file of its own")
    with Store(kb, widest) as store, store.transaction():
        before, skipped = sum(store.executions().values()), []
        _widen(store, widest)
        known = _specimens_in(store, schemas)
        try:
            for done, (file, schema) in enumerate(zip(recorded, schemas, strict=True)):
                if progress:
                    progress(storable(file.path.name), done, len(recorded))
                skipped += [] if _add(store, file, schema, known) else [storable(file.path)]
            knowledge = rebuild(store)
            return Viewing(sum(knowledge.executions.values()) - before, tuple(skipped), knowledge)
        except KeyboardInterrupt:
            pass  # the files that are whole are kept
    raise KeyboardInterrupt


def _played(game: str | None, settings: Mapping[str, Any], kb: Path | None) -> Schema | None:
    """The live game, if replays are to teach it: it is named, or the knowledge base is of it."""
    stored = None
    if kb and kb.exists():
        with Store(kb) as store:
            stored = store.schema
    if not (game or (stored and stored.game == REPLAYED)):
        return None
    from drillmaster.agent_bridge.launch import open_game

    with open_game(pick(game or REPLAYED, [REPLAYED], "game with replays")) as client:
        rules = client.schema.rules | (stored.rules if stored else {})
        named = {pick(key, rules, "setting of the rules"): value for key, value in settings.items()}
        return replace(client.schema, rules=rules | named)


def _schema(file: Recorded, signature: Schema | None, kb: Path | None) -> Schema:
    if file.kind == "traces":
        return trace_files.read_schema(file.path, clashes)
    if file.kind != "trajectory":
        return replays.SCHEMA
    if signature is None and kb and kb.exists():
        with Store(kb) as store:
            signature = store.schema
    if signature is None or not signature.predicates:
        raise InputError(f"{file.path} is a PDDL trajectory; give its signature with --domain")
    return signature


def _widen(store: Store, schema: Schema) -> None:
    """A recording may lack commands and types that the knowledge base has, but no part of a state."""
    stored = store.schema
    check_game(store.path, stored, schema)
    if not store.entries(unused=True):
        store.set_schema(schema)
        return
    same_states = (len(schema.attributes), len(schema.predicates)) == (
        len(stored.attributes),
        len(stored.predicates),
    )
    if same_states and any(changes(stored, schema)) and not any(changes(schema, stored)):
        return
    check_same_game(store.path, stored, schema, "use a new file")
    store.set_schema(replace(schema, rules=stored.rules))


def _specimens_in(store: Store, schemas: list[Schema]) -> Specimens | None:
    """What the stored entities show of their rules; None if all are named, or none can be set."""
    if not store.schema.settings or all(s.rules for s in (store.schema, *schemas)):
        return None
    entries = store.entries()
    played = store.played(entries[:: len(entries) // SAMPLE + 1], object)
    return specimens(store.schema, (trace for _, trace, _ in played))


def _add(store: Store, file: Recorded, schema: Schema, known: Specimens | None) -> bool:
    """Stores the file, unless it has been."""
    if store.rows("SELECT 1 FROM sources WHERE digest = ?", file.digest):
        return False
    check_rules(f"what comes before {file.path}", store.schema.rules, schema.rules)
    source = saved(store, located("file", file.path, store.path)._replace(digest=file.digest))
    try:
        seen = _store(Writer(store, source), file, schema)
    except KeyboardInterrupt:
        remove(store, source.id)
        raise
    if known is not None:
        for kind, _ in (key for key in seen if key not in known and key[0] in dict(known.keys())):
            raise InputError(
                f"{file.path} was played by other rules than what comes before it: a {kind} has "
                "other values; watch it into a file of its own"
            )
        known |= seen
    return True


def _store(writer: Writer, file: Recorded, schema: Schema) -> Specimens:
    seen: Specimens = {}
    if file.kind == "trajectory":
        with uncollected():
            for recording in read_trajectory(file.path, schema):
                writer.add_recording(recording, file.path.name)
        return seen
    from drillmaster.curricula.bank import learner_for

    stored = writer.store.schema
    observe, mark = learner_for(Knowledge(stored)).observe, stamp(stored)
    for place, trace in _traces(file, schema):
        try:
            observation = observe(trace)
        except (TypeError, KeyError, ValueError, ArithmeticError) as fault:
            raise InputError(
                f"{place}: its values do not fit the header's schema ({fault})"
            ) from None
        writer.add(trace, file.path.name, "watch", mark, observation)
        seen |= specimens(stored, [trace])
    return seen


def _traces(file: Recorded, schema: Schema) -> Iterator[tuple[str, Trace]]:
    if file.kind == "replay":
        return replays.read_replay(file.path, as_played=schema.game == REPLAYED)
    return trace_files.read_traces(file.path, schema)
