"""The events of a knowledge base: those stored if they are current, or else derived afresh."""

import os
from collections.abc import Callable
from itertools import takewhile
from math import inf
from pathlib import Path

from msgspec.structs import replace

from drillmaster.files.cache import Cache
from drillmaster.files.paths import File
from drillmaster.kb.compatibility import check_same_game
from drillmaster.kb.errors import InputError
from drillmaster.kb.events import Knowledge
from drillmaster.kb.schema import Schema
from drillmaster.kb.sources import renumber
from drillmaster.kb.store import Store
from drillmaster.learner.stamp import stamp
from drillmaster.priors.genres import Unaided, is_rts, without_priors

MAX_REMEMBERED = 50  # knowledge bases


def knowledge_for(
    kb: File | Knowledge, schema: Schema | None = None, priors: bool = True
) -> Knowledge:
    """With a `schema`, for that running game. The file is left as it is."""
    if isinstance(kb, Knowledge):
        check_same_game("this knowledge", kb.schema, schema or kb.schema)
        if is_rts(kb.schema) != is_rts(schema or kb.schema):
            made = is_rts(kb.schema)
            raise InputError(
                f"this knowledge was learned with priors={made}; give the same, or a file"
            )
        return kb
    with Store(Path(kb)) as store:
        schema = schema or store.schema
        return current(store, schema if priors else without_priors(schema))


def current(store: Store, schema: Schema) -> Knowledge:
    """For reading. Events that had to be derived go to the user's cache, and not into the file."""
    return _stored_or(_remembered, store, schema)


def _stored_or(
    derive: Callable[[Store, Schema], Knowledge], store: Store, schema: Schema
) -> Knowledge:
    check_same_game(store.path, store.schema, schema)
    check_unaided(store, schema)
    schema = replace(schema, rules=store.schema.rules)
    stored = replace(store.knowledge(stamp(schema)), schema=schema)
    return stored if stored.executions == store.executions() else derive(store, schema)


def _remembered(store: Store, schema: Schema) -> Knowledge:
    if not store.path:
        return derived(store, schema)
    file, cache = store.path.stat(), Cache("events", MAX_REMEMBERED)
    edition = os.path.realpath(store.path), file.st_mtime_ns, file.st_size, store.executions()
    knowledge: Knowledge | None = cache.get(key := (edition, stamp(schema)))
    if knowledge is None:
        cache.put(key, knowledge := derived(store, schema))
    return replace(knowledge, schema=schema)


def check_unaided(store: Store, schema: Schema) -> None:
    tactics = [c.name for c in schema.commands if c.tactic] if isinstance(schema, Unaided) else []
    if used := [name for name in tactics if name in store.executions()]:
        raise InputError(
            f"{store.path} holds executions of {used[0]}, a tactic of the RTS prior; "
            "drop --no-priors, or use a file without tactics"
        )


def derived(store: Store, schema: Schema, until: float = inf) -> Knowledge:
    """The events that the event bank gives now, or gave after one of its entries."""
    if not is_rts(schema):  # streamed, since a bank would hold every recording in memory
        from drillmaster.learner.learning import learn

        return learn(schema, takewhile(lambda entry: entry[0] <= until, store.experience()))
    from drillmaster.curricula.bank import Bank

    bank = Bank(store, schema)
    return bank.knowledge() if until == inf else bank.knowledge_after(until)


def rebuild(store: Store, like: Schema | None = None) -> Knowledge:
    """Brings the stored events up to date, after the bank has changed; with priors if `like` has."""
    with store.transaction():
        renumber(store)
        schema = without_priors(store.schema) if isinstance(like, Unaided) else store.schema
        knowledge = _stored_or(derived, store, schema)
        store.save_knowledge(stamp(schema), knowledge)
    return knowledge
