"""Starts a user's files, and checks files and agents without learning or playing."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

from drillmaster.agent_bridge.client import Client
from drillmaster.agent_bridge.conformance import Checker
from drillmaster.agent_bridge.launch import Connection
from drillmaster.api.opening import Agent, read_map
from drillmaster.curricula.curriculum import STARTERS, find_curriculum, read_stages
from drillmaster.curricula.documents import Document
from drillmaster.curricula.maps import Map
from drillmaster.curricula.match import Match
from drillmaster.files.paths import Data, File, write_whole
from drillmaster.kb.errors import InputError, pick


def new_file(path: Path, kind: str) -> None:
    kind = pick(kind, sorted(starter.stem for starter in STARTERS.iterdir()), "kind")
    if path.exists():
        raise InputError(f"{path} exists; choose another name")
    write_whole(path, (STARTERS / f"{kind}.yaml").read_bytes())


def file_problems(
    files: Iterable[File], connect: Connection | None, timeout: float
) -> dict[str, str | None]:
    problems: dict[str, str | None] = {}
    clients: dict[Agent, Client] = {}
    with ExitStack() as stack:
        for file in files:
            try:
                document = Document.read(find_curriculum(file))
                if (agent := Agent.of(document, connect, timeout)) not in clients:
                    clients[agent] = stack.enter_context(agent.opened())
                _check(document, clients[agent])
                problems[str(file)] = None
            except InputError as fault:
                problems[str(file)] = str(fault)
    return problems


def _check(document: Document, client: Client) -> None:
    if not document.split("stages")[0]:
        Map.checked(document, client.schema).load(client, 0)
        return
    for stage in read_stages(document, client.schema):
        match = Match(client, stage.load(client, 0))
        stage.work(match.state)
        with stage.document.blamed("demonstration"):
            for command in stage.in_turn(stage.demonstration, match):
                match.perform(command, stage.frames)


def agent_problems(
    agent: Connection, map: Data | None, timeout: float, simulate: File | None
) -> dict[str, str | None]:
    if not (agent or simulate):
        raise InputError("name a game or module:Class, or give --connect or --simulate")
    chosen = Agent.simulating(simulate, agent, timeout) if simulate else Agent(None, agent, timeout)
    with chosen.connection() as client:
        if not (map or client.schema.example):
            raise InputError("the agent's schema has no `example`; give a scenario with --map")
        example = Document.of("the schema's example", client.schema.example)
        found = Map.checked(read_map(map) if map else example, client.schema)
        checker = Checker(client, found.scenario)
        return {finding.check: finding.problem for finding in checker.findings()}
