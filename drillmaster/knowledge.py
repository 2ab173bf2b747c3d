"""The events of a knowledge base: those stored if they are current, or else derived afresh."""

from itertools import takewhile
from math import inf
from pathlib import Path

from msgspec.structs import replace

from drillmaster.files import File
from drillmaster.kb.compatibility import check_same_game
from drillmaster.kb.events import Knowledge
from drillmaster.kb.schema import Schema
from drillmaster.kb.sources import renumber
from drillmaster.kb.store import Store
from drillmaster.learner.stamp import stamp
from drillmaster.priors.rts import is_rts


def knowledge_for(kb: File | Knowledge, schema: Schema | None = None) -> Knowledge:
    """With a `schema`, for that running game. The file is left as it is."""
    if isinstance(kb, Knowledge):
        check_same_game("this knowledge", kb.schema, schema or kb.schema)
        return kb
    with Store(Path(kb)) as store:
        return current(store, schema or store.schema)


def current(store: Store, schema: Schema) -> Knowledge:
    check_same_game(store.path, store.schema, schema)
    schema = replace(schema, rules=store.schema.rules)
    stored = store.knowledge(stamp(schema))
    return stored if stored.executions == store.executions() else derived(store, schema)


def derived(store: Store, schema: Schema, until: float = inf) -> Knowledge:
    """The events that the event bank gives now, or gave after one of its entries."""
    if not is_rts(schema):  # streamed, since a bank would hold every recording in memory
        from drillmaster.learner.learning import learn

        return learn(schema, takewhile(lambda entry: entry[0] <= until, store.experience()))
    from drillmaster.curricula.bank import Bank

    bank = Bank(store, schema)
    return bank.knowledge() if until == inf else bank.knowledge_after(until)


def rebuild(store: Store) -> Knowledge:
    """Brings the stored events up to date, after the bank has changed."""
    with store.transaction():
        renumber(store)
        knowledge = current(store, store.schema)
        store.save_knowledge(stamp(store.schema), knowledge)
    return knowledge
