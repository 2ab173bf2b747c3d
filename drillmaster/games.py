"""Opens games and maps for the API, and plays them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from random import Random

from agent_bridge.client import Client
from agent_bridge.conformance import Checker
from agent_bridge.game import installed_game
from agent_bridge.launch import open_agent, open_game
from curricula.documents import Document
from curricula.maps import Map, game_of
from curricula.match import Match
from drillmaster.api import File, knowledge_for, listed
from drillmaster.files import write_whole
from drillmaster.results import Outcome
from kb.errors import InputError
from kb.events import Knowledge
from kb.relations import Command, text
from kb.schema import Schema
from kb.state import State, Trace
from kb.store import Store
from kb.trace_files import trace_lines
from planner.tactics import with_tactics


@contextmanager
def opened_game(document: Document, connect: str | None, timeout: float) -> Iterator[Client]:
    name = game_of(document)
    with document.blamed("game"):
        name = name if connect else installed_game(name)
    with open_game(name, connect, timeout) as client:
        client.schema = with_tactics(client.schema)
        yield client


@contextmanager
def opened_maps(
    files: File | Iterable[File], goal: str | None, connect: str | None, timeout: float
) -> Iterator[tuple[Client, list[Map]]]:
    """The game, with every map checked before any is played."""
    documents = [Document.read(path) for path in listed(files)]
    if not documents:
        raise InputError("give at least one map")
    with opened_game(documents[0], connect, timeout) as client:
        yield client, [Map.checked(document, client.schema, goal) for document in documents]


def play_maps(
    client: Client,
    maps: list[Map],
    kb: File | Knowledge,
    max_commands: int,
    selector: str,
    learn: bool,
    film: bool,
    seed: int,
) -> Iterator[Outcome]:
    from curricula.executor import Executor
    from learner.bank import Bank
    from planner.planner import Planner
    from planner.selectors import selector_named

    goals, chooser = [found.needed_goal() for found in maps], selector_named(selector, seed)
    with ExitStack() as stack:
        bank = None
        if learn:
            if isinstance(kb, Knowledge):
                raise InputError("learning needs a file; give `kb` as a path")
            bank = Bank(stack.enter_context(Store(Path(kb), client.schema)))
        knowledge = bank.knowledge() if bank else knowledge_for(kb, client.schema)
        for found, goal in zip(maps, goals, strict=True):
            start = found.load(client, seed)
            planner = Planner(bank.knowledge(exact=False) if bank else knowledge, chooser)
            match = Match(client, start, goal)
            match.film = (
                Trace((), list(start.entities.values()), start.size, start.frame) if film else None
            )
            executor = Executor(match, planner, goal, Random(seed), max_commands, bank, found.name)
            outcome = _outcome(found, start, match, executor.run())
            yield replace(outcome, revisions=tuple(executor.revisions))
        if bank:
            bank.save()


def do_commands(
    client: Client, maps: list[Map], sources: list[str], seed: int, kb: File | Knowledge | None
) -> Iterator[Outcome]:
    knowledge = knowledge_for(kb, client.schema) if kb else None
    scripts = [list(_script(found, sources)) for found in maps]
    for found, commands in zip(maps, scripts, strict=True):
        start = found.load(client, seed)
        match = Match(client, start, found.goal, knowledge)
        for number, command in enumerate(commands, 1):
            [execution] = match.start([command])
            last = number == len(commands)
            while not match.settled(execution) and (last or execution.trace.ended is None):
                match.advance()
            match.keep(match.stop(execution))
        verdict = "achieved" if match.achieved else "the commands ran out" if found.goal else "done"
        yield _outcome(found, start, match, verdict)


def agent_problems(agent: str, map: File | None, timeout: float) -> dict[str, str | None]:
    if not agent:
        raise InputError("name a game or module:Class, or give --connect")
    with open_agent(agent, timeout) as client:
        if not (map or client.schema.example):
            raise InputError("the agent's schema has no `example`; give a scenario with --map")
        document = (
            Document.read(map)
            if map
            else Document("the schema's example", client.schema.example, {(): 1})
        )
        checker = Checker(client, Map.checked(document, client.schema).scenario)
        return {finding.check: finding.problem for finding in checker.findings()}


def told(outcomes: Iterable[Outcome], listener: Callable[[Outcome], None] | None) -> list[Outcome]:
    heard = []
    for outcome in outcomes:
        heard.append(outcome)
        if listener:
            listener(outcome)
    return heard


def recorded(outcomes: list[Outcome], schema: Schema, file: File | None) -> list[Outcome]:
    if file is not None:
        traces = (trace for outcome in outcomes for trace in outcome.traces)
        write_whole(Path(file), trace_lines(schema, traces), [Path(o.map) for o in outcomes])
    return outcomes


def _script(found: Map, sources: list[str]) -> Iterator[Command]:
    for source in sources:
        yield (command := read_command(found, source))
        if found.reader.schema.command[command[0]].variable(
            "type"
        ):  # later ones may name what it makes
            found = replace(found, reader=replace(found.reader, units=None))


def read_command(found: Map, source: str) -> Command:
    try:
        return found.command(source)
    except InputError as fault:
        raise InputError(f"a command for {found.document.path}, {fault}") from None


def _outcome(found: Map, start: State, match: Match, verdict: str) -> Outcome:
    end = match.state.frame if match.achieved_at is None else match.achieved_at
    return Outcome(
        str(found.document.path),
        match.achieved if found.goal else None,
        tuple(map(text, match.commands)),
        end - start.frame,
        verdict,
        start.entities,
        match.state.entities,
        tuple(match.traces),
        tuple(match.timeline),
        match.film,
    )
