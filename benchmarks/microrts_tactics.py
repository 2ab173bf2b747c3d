"""Tries Gruber's targeting and the force valuation in place of the contest's own rules.

Run: python benchmarks/microrts_tactics.py
"""

from collections import Counter
from contextlib import ExitStack
from functools import partial
from itertools import product
from unittest.mock import patch

from microrts import OPPONENTS, bases_workers, record
from msgspec.structs import replace

from drillmaster.api.jobs import workers
from drillmaster.api.opening import Agent
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.curriculum import SHIPPED, read_stages
from drillmaster.curricula.documents import Document
from drillmaster.curricula.teacher import Teacher
from drillmaster.kb.relations import HUGE
from drillmaster.kb.store import Store
from drillmaster.priors.rts.planning.contest import fighting
from drillmaster.priors.rts.planning.contest.forces import Forces
from drillmaster.priors.rts.tactics.targeting import Round
from drillmaster.priors.rts.tactics.valuation import Valuation

# The roles that the tactics read. A unit is taken to be always loaded.
ROLES = {"damage": "damage", "attack_time": "period", "max_hp": "loaded"}
own_targets = fighting.targets


def with_roles(schema):
    attributes = [replace(a, role=ROLES.get(a.name, a.role)) for a in schema.attributes]
    return replace(schema, attributes=tuple(attributes))


def focused(forces, troops, wanted, current):
    chosen = dict(own_targets(forces, troops, wanted, current))
    if troops and forces.foes:
        model = Round(forces.state, troops, forces.foes)
        for at, target in enumerate(model.greedy().tolist()):
            chosen |= {troops[at]: forces.foes[target]} if model.ours.shots[at, target] else {}
    return chosen.items()


def valued(knowledge, forces, units, against):
    return (
        len(against) * Valuation(knowledge, forces.state).odds(units, against) if against else HUGE
    )


def games(knowledge, variant, client, series):
    client.schema = with_roles(client.schema)
    with ExitStack() as stack:
        if variant == "targeting":
            stack.enter_context(patch.object(fighting, "targets", focused))
        if variant == "valuation":
            stack.enter_context(patch.object(Forces, "worth", lambda *a: valued(knowledge, *a)))
        return record(client, knowledge, bases_workers([series[1]]), series[0], [])


if __name__ == "__main__":
    with Agent("microrts").opened() as client, Store(None, with_roles(client.schema)) as store:
        client.schema, teacher = store.schema, Teacher(client, Bank(store))
        for stage in read_stages(Document.read(SHIPPED / "microrts.yaml"), client.schema):
            teacher.teach(stage)
        knowledge = teacher.bank.knowledge()
    with workers(Agent("microrts"), None) as spread:
        for variant in ("its own rules", "targeting", "valuation"):
            results = spread(
                partial(games, knowledge, variant), product(OPPONENTS[1:], (8, 12, 16))
            )
            print(f"{variant}: {dict(sum(results, Counter()))}", flush=True)
