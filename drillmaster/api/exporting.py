"""PDDL for other people's planners, and their plans back as commands."""

from pathlib import Path

from drillmaster.agent_bridge.launch import Connection
from drillmaster.api.knowledge import knowledge_for
from drillmaster.files.kinds import PROBLEM, domain_like
from drillmaster.files.outputs import Outputs
from drillmaster.files.paths import Data, File
from drillmaster.files.plans import read_steps
from drillmaster.kb.errors import InputError, prefixed
from drillmaster.kb.events import Knowledge
from drillmaster.kb.pddl.export import live
from drillmaster.kb.pddl.export.watched import is_signature, watched_domain
from drillmaster.kb.relations import text
from drillmaster.priors.genres import is_rts
from drillmaster.priors.rts import pddl as rts


def export(
    kb: File | Knowledge,
    pddl: Path,
    map: Data | None,
    problem: Path | None,
    goal: str | None,
    ppddl: bool,
    connect: Connection | None,
) -> list[str]:
    knowledge = knowledge_for(kb)
    if (map is None) != (problem is None):
        raise InputError("a problem needs both a scenario (--map) and a file to write (--problem)")
    if goal is not None and map is None:
        raise InputError("a goal goes into a problem; give --map and --problem too")
    if is_signature(knowledge.schema) and map is None:
        domain = watched_domain(knowledge, ppddl)
    else:
        domain = (translation := _translation(knowledge, ppddl)).domain
    kind = domain_like(domain.text())
    outputs = Outputs({kind: pddl, PROBLEM: problem}, [kb, map])
    if map is not None:
        from drillmaster.api.opening import opened_maps
        from drillmaster.api.rules import knowledge_on

        with opened_maps(map, goal, connect) as (client, [found]):
            knowledge_on(kb, [found], client)
            start, wanted = found.load(client, 0), found.needed_goal()
        outputs.write(PROBLEM, lambda: translation.problem(start, wanted))
    outputs.write(kind, domain.text)
    return domain.omissions


def plan_commands(
    plan: Path, map: Data, kb: File | Knowledge, connect: Connection | None
) -> list[str]:
    from drillmaster.api.opening import opened_maps
    from drillmaster.api.rules import knowledge_on

    steps = read_steps(plan)
    with opened_maps(map, None, connect) as (client, [found]):
        translation, state = _translation(knowledge_on(kb, [found], client)), found.load(client, 0)
    commands: list[str] = []
    for step in steps:
        with prefixed(f"{plan}:{step.line}: "):
            commands += [text(command) for command in translation.commands(step.words, state)]
    return commands


def _translation(knowledge: Knowledge, ppddl: bool = False) -> live.Translation | rts.Translation:
    if is_rts(knowledge.schema):
        return rts.Translation(knowledge)
    return live.Translation(knowledge, ppddl)
