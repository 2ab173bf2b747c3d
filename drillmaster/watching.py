"""Feeds recorded files to the learner. Each file is stored whole or not at all, and only once."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from drillmaster.agent_bridge.games.microrts import replays
from drillmaster.kb import trace_files
from drillmaster.kb.errors import InputError
from drillmaster.kb.pddl.signature import read_signature
from drillmaster.kb.pddl.trajectory import read_trajectory
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import Trace
from drillmaster.kb.store import Store, check_same_game
from drillmaster.knowledge import rebuild
from drillmaster.learner.stamp import stamp
from drillmaster.results import Progress, Viewing


@dataclass(frozen=True)
class Source:
    path: Path
    kind: str  # "traces", "replay" or "trajectory"
    digest: str

    @classmethod
    def of(cls, path: Path) -> "Source":
        try:
            with path.open("rb") as file:
                lines = file.read(4096).removeprefix(b"\xef\xbb\xbf").splitlines()
                file.seek(0)
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as fault:
            raise InputError(f"{path}: {fault.strerror}; give the path of a file") from None
        first = next((line.strip()[:1] for line in lines if line.strip()[:1] not in b"#/"), b"")
        kinds = {
            b"{": "traces",
            b"P": "replay",
            b"<": "replay",
            b"(": "trajectory",
            b";": "trajectory",
        }
        if not lines:
            raise InputError(f"{path}: the file is empty; record it again")
        if first not in kinds:
            raise InputError(
                f"{path}:1: expected JSON Lines, a microRTS replay or a PDDL trajectory, in UTF-8"
            )
        return cls(path, kinds[first], digest)


def watch(
    files: list[Path], kb: Path | None, domain: Path | None, progress: Progress | None
) -> Viewing:
    sources = [Source.of(path) for path in files]
    if not sources:
        raise InputError("give at least one file to watch")
    signature = read_signature(domain) if domain else None
    schemas = [_schema(source, signature, kb) for source in sources]
    for source, schema in zip(sources, schemas, strict=True):
        check_same_game(f"what comes before {source.path}", schemas[0], schema)
    is_new = kb is not None and not kb.exists()
    with Store(kb, schemas[0]) as store:
        before, skipped = sum(store.executions().values()), []
        try:
            for done, source in enumerate(sources):
                if progress:
                    progress(source.path.name, done, len(sources))
                with store.source(source.path.name, source.digest) as unseen:
                    skipped += [] if unseen else [str(source.path)]
                    if unseen:
                        _store(source, store)
        except InputError:
            if kb and is_new and not store.executions():
                kb.unlink()
            raise
        knowledge = rebuild(store)
    return Viewing(sum(knowledge.executions.values()) - before, tuple(skipped), knowledge)


def _schema(source: Source, signature: Schema | None, kb: Path | None) -> Schema:
    if source.kind != "trajectory":
        return trace_files.read_schema(source.path) if source.kind == "traces" else replays.SCHEMA
    if signature is None and kb and kb.exists():
        with Store(kb) as store:
            signature = store.schema
    if signature is None or not signature.predicates:
        raise InputError(f"{source.path} is a PDDL trajectory; give its signature with --domain")
    return signature


def _store(source: Source, store: Store) -> None:
    if source.kind == "trajectory":
        for recording in read_trajectory(source.path, store.schema):
            store.add_recording(recording, source.path.name)
        return
    from drillmaster.curricula.bank import Observer

    observe, mark = Observer(store.schema), stamp(store.schema)
    for place, trace in _traces(source):
        try:
            observation = observe(trace)
        except (TypeError, KeyError, ValueError, ArithmeticError) as fault:
            raise InputError(
                f"{place}: its values do not fit the header's schema ({fault})"
            ) from None
        store.add(trace, source.path.name, "watch", mark, observation)


def _traces(source: Source) -> Iterator[tuple[str, Trace]]:
    if source.kind == "replay":
        return replays.read_replay(source.path)
    return trace_files.read_traces(source.path, trace_files.read_schema(source.path))
