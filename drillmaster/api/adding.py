"""Adds the executions of a call to a knowledge base, as one more source."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from drillmaster.agent_bridge.client import Client
from drillmaster.api.knowledge import rebuild
from drillmaster.api.rules import check_settings, check_unchanged, ruled
from drillmaster.curricula.audit import audit, sample
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.maps import Map
from drillmaster.curricula.scripts import Recorder, Script
from drillmaster.kb.compatibility import check_same_game
from drillmaster.kb.runs import Writer, claimed, releasing
from drillmaster.kb.sources import Source
from drillmaster.kb.store import Store


@contextmanager
def adding(
    kb: Path | None, name: str, client: Client, maps: list[Map], seed: int, create: bool = False
) -> Iterator[tuple[Bank, Recorder]]:
    """The bank, and the game to play for it. An empty file starts from nothing."""
    schema, recorder = ruled(maps), Recorder(client)
    with Store(kb, schema if create or (kb and kb.exists()) else None) as store:
        check_same_game(store.path, store.schema, schema)
        check_settings(store, schema, client)
        for found in maps:
            found.load(client, seed)
        unedited = [entry for entry in store.entries() if entry.purpose != "experiment"]
        check_unchanged(store, audit(client, store.played(sample(unedited), Script)))
        with store.transaction():
            check_same_game(store.path, store.schema, schema)
            store.set_schema(schema)
            source = claimed(store, Source("play", name))
        with releasing(store, source):
            with Writer(store, source, recorder.news if kb else None) as writer:
                yield Bank(store, schema, writer), recorder
            if kb:
                rebuild(store, schema)
