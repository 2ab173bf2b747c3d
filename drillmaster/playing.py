"""Plays maps for the API: by planning, or by given commands."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from random import Random

from drillmaster.additions import adding
from drillmaster.agent_bridge.client import Client
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.dispatch import executor_for
from drillmaster.curricula.experience import Entries, Experience
from drillmaster.curricula.maps import Map
from drillmaster.curricula.match import Match
from drillmaster.files import File
from drillmaster.jobs import Spread, batches, schema_of
from drillmaster.kb.errors import InputError
from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Command, text
from drillmaster.kb.state import State, Trace
from drillmaster.kb.store import Store
from drillmaster.opening import read_command, read_maps
from drillmaster.priors.rts.planning.selectors import selector_named
from drillmaster.results import Outcome
from drillmaster.rules import knowledge_on

MAX_FILMS = 20
BATCH = 200  # files to read in one piece of work


@dataclass(frozen=True)
class Rules:
    """How each map is to be played, and what is kept of it."""

    max_commands: int
    selector: str
    seed: int
    film: bool
    traces: bool
    kb: Path | None = None  # whose executions the events are refitted on, after a surprise

    def play(self, source: Knowledge | Bank, client: Client, job: tuple[int, Map]) -> Outcome:
        (number, found), bank = job, source if isinstance(source, Bank) else None
        knowledge = source.knowledge(exact=number == 0) if isinstance(source, Bank) else source
        selector = selector_named(self.selector, self.seed + number)
        start, goal = found.load(client, self.seed), found.needed_goal()
        match = Match(client, start, goal)
        if self.film and number < MAX_FILMS:
            facts = [(*fact, value) for fact, value in start.facts.items()]
            match.film = Trace(
                (), list(start.entities.values()), start.size, start.frame, facts=facts
            )
        experience = Experience(knowledge, bank, found.name, self._evidence)
        executor = executor_for(match, experience, Random(self.seed), self.max_commands, selector)
        outcome = _outcome(found, start, match, executor.run(), self.traces)
        return replace(outcome, revisions=tuple(executor.revisions))

    def _evidence(self) -> Entries:
        if self.kb:
            with Store(self.kb) as store:
                yield from store.experience()


def checked_maps(spread: Spread, paths: list[File], goal: str | None, remote: bool) -> list[Map]:
    """The workers read the files, unless they are on other machines."""
    if remote:
        schema = schema_of(spread)
        return [Map.checked(document, schema, goal) for document in read_maps(paths)]
    return list(chain.from_iterable(spread(partial(_checked, goal), batches(paths, BATCH))))


def _checked(goal: str | None, client: Client, paths: list[File]) -> list[Map]:
    return [Map.checked(document, client.schema, goal) for document in read_maps(paths)]


def play_maps(
    spread: Spread, maps: list[Map], kb: File | Knowledge, learn: bool, rules: Rules
) -> Iterator[Outcome]:
    selector_named(rules.selector)  # what can be refused is, before any map is played
    for found in maps:
        found.needed_goal()
    if learn:
        yield from chain.from_iterable(spread(partial(_learning, _file(kb), rules), [maps]))
    else:
        yield from spread(partial(rules.play, knowledge_on(kb, maps, spread)), enumerate(maps))


def _learning(kb: Path, rules: Rules, client: Client, maps: list[Map]) -> Iterator[Outcome]:
    with adding(kb, "play", client, maps, rules.seed) as (bank, recorder):
        yield from (rules.play(bank, recorder, job) for job in enumerate(maps))


def _file(kb: File | Knowledge) -> Path:
    if isinstance(kb, Knowledge):
        raise InputError("learning needs a file; give `kb` as a path")
    return Path(kb)


def do_commands(
    client: Client,
    maps: list[Map],
    sources: list[str],
    seed: int,
    kb: File | Knowledge | None,
    traces: bool,
) -> Iterator[Outcome]:
    knowledge = knowledge_on(kb, maps, client) if kb else None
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
        yield _outcome(found, start, match, verdict, traces)


def told(
    outcomes: Iterable[Outcome], listener: Callable[[Outcome], None] | None, keep: bool = True
) -> list[Outcome]:
    heard = []
    for outcome in outcomes:
        heard += [outcome] if keep else []
        if listener:
            listener(outcome)
    return heard


def _script(found: Map, sources: list[str]) -> Iterator[Command]:
    for source in sources:
        yield (command := read_command(found, source))
        if found.reader.schema.command[command[0]].variable("type"):
            # Later ones may name what it makes.
            found = replace(found, reader=replace(found.reader, units=None))


def _outcome(found: Map, start: State, match: Match, verdict: str, traces: bool) -> Outcome:
    end = match.state.frame if match.achieved_at is None else match.achieved_at
    return Outcome(
        str(found.document.path),
        match.achieved if found.goal else None,
        tuple(map(text, match.commands)),
        end - start.frame,
        verdict,
        start.entities,
        match.state.entities,
        tuple(match.traces) if traces else (),
        tuple(match.timeline),
        match.film,
        result=match.result,
        reached=tuple(map(text, match.reached)),
    )
