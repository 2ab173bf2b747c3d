"""PDDL for other people's planners, and their plans back as commands."""

import re
from pathlib import Path

from drillmaster.files import File, write_whole
from drillmaster.kb.errors import InputError
from drillmaster.kb.events import Knowledge
from drillmaster.kb.pddl.domain import relational_domain
from drillmaster.kb.pddl.game import Translation
from drillmaster.kb.relations import text
from drillmaster.kb.syntax import read_text
from drillmaster.knowledge import knowledge_for

_PLAN_LINE = re.compile(r"(?:[\d.]+\s*:)?\s*\(([^()]+)\)[\s\[\]\d.]*|([\w-]+)(?:\(([^()]*)\))?")


def export(
    kb: File | Knowledge, pddl: Path, map: File | None, problem: Path | None, goal: str | None
) -> list[str]:
    knowledge = knowledge_for(kb)
    if (map is None) != (problem is None):
        raise InputError("a problem needs both a scenario (--map) and a file to write (--problem)")
    inputs = [Path(file) for file in (kb, map) if file and not isinstance(file, Knowledge)]
    if knowledge.schema.predicates and map is None:
        domain = relational_domain(knowledge)
    else:
        domain = (translation := Translation(knowledge)).domain
    if map is not None and problem is not None:
        from drillmaster.opening import opened_maps

        with opened_maps(map, goal, None) as (client, [found]):
            knowledge_for(knowledge, client.schema)
            write_whole(
                problem, translation.problem(found.load(client, 0), found.needed_goal()), inputs
            )
    write_whole(pddl, domain.text(), inputs)
    return domain.omissions


def plan_commands(plan: Path, map: File, kb: File | Knowledge, connect: str | None) -> list[str]:
    from drillmaster.opening import opened_maps

    lines = read_text(plan).splitlines()
    with opened_maps(map, None, connect) as (client, [found]):
        translation, state = Translation(knowledge_for(kb, client.schema)), found.load(client, 0)
    commands = []
    for number, line in enumerate(lines, 1):
        if line := line.partition(";")[0].strip():
            step = _PLAN_LINE.fullmatch(line)
            words = " ".join(filter(None, step.groups() if step else ())).replace(",", " ").split()
            try:
                commands.append(text(translation.command(words or [line], state)))
            except InputError as fault:
                raise InputError(f"{plan}:{number}: {fault}") from None
    return commands
