"""Plays maps for the API: by planning, or by given commands."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, product
from pathlib import Path
from random import Random
from typing import NamedTuple

from drillmaster.agent_bridge.client import Client
from drillmaster.api.adding import adding
from drillmaster.api.jobs import Spread, batches, schema_of
from drillmaster.api.opening import read_command, read_maps
from drillmaster.api.rules import knowledge_on
from drillmaster.curricula.bank import Bank
from drillmaster.curricula.dispatch import executor_for
from drillmaster.curricula.experience import Entries, Experience
from drillmaster.curricula.film import Film
from drillmaster.curricula.maps import Map
from drillmaster.curricula.match import Match
from drillmaster.files.paths import Data, File
from drillmaster.kb.errors import InputError
from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Command, Value, text
from drillmaster.kb.state import State
from drillmaster.kb.store import Store
from drillmaster.priors.rts.planning.selectors import Ranking, selector_named
from drillmaster.results import MAX_FILMS, Outcome

BATCH = 200  # files to read in one piece of work


class Job(NamedTuple):
    number: int
    map: Map
    seed: int


@dataclass(frozen=True)
class PlayOptions:
    """How each map is to be played, and what is kept of it."""

    max_commands: int
    selector: Ranking
    seeds: Sequence[int]
    film: bool
    traces: bool
    kb: Path | None = None  # whose executions the events are refitted on, after a surprise

    def play(self, source: Knowledge | Bank, client: Client, job: Job) -> Outcome:
        (number, found, seed), bank = job, source if isinstance(source, Bank) else None
        knowledge = source.knowledge(exact=number == 0) if isinstance(source, Bank) else source
        selector = selector_named(self.selector, seed + number)
        start, goal = found.load(client, seed), found.needed_goal()
        match = Match(client, start, goal)
        match.film = Film.of(start) if self.film else None
        experience = Experience(knowledge, bank, found.name, self._evidence)
        executor = executor_for(match, experience, Random(seed), self.max_commands, selector)
        outcome = _outcome(found, start, match, executor.run(), self.traces, seed)
        # The page shows failures first, so those keep their films however late they come.
        film = outcome.film if number < MAX_FILMS or not outcome.achieved else None
        return replace(outcome, revisions=tuple(executor.revisions), film=film)

    def jobs(self, maps: list[Map]) -> Iterator[Job]:
        return (Job(number, *each) for number, each in enumerate(product(maps, self.seeds)))

    def _evidence(self) -> Entries:
        if self.kb:
            with Store(self.kb) as store:
                yield from store.experience()


def checked_maps(
    spread: Spread, maps: list[Data], goal: str | None, settings: Mapping[str, Value], remote: bool
) -> list[Map]:
    """The workers read the files, unless they are on other machines."""
    if remote:
        schema = schema_of(spread)
        return [Map.checked(each.given_too(settings), schema, goal) for each in read_maps(maps)]
    pieces = enumerate(batches(maps, BATCH))
    return list(chain.from_iterable(spread(partial(_checked, goal, settings), pieces)))


def _checked(
    goal: str | None, settings: Mapping[str, Value], client: Client, piece: tuple[int, list[Data]]
) -> list[Map]:
    documents = read_maps(piece[1], first=piece[0] * BATCH + 1)
    return [Map.checked(each.given_too(settings), client.schema, goal) for each in documents]


def play_maps(
    spread: Spread, maps: list[Map], kb: File | Knowledge, learn: bool, options: PlayOptions
) -> Iterator[Outcome]:
    selector_named(options.selector)  # what can be refused is, before any map is played
    for found in maps:
        found.needed_goal()
    outcomes: Iterable[Outcome]
    if learn:
        outcomes = chain.from_iterable(spread(partial(_learning, _file(kb), options), [maps]))
    else:
        outcomes = spread(partial(options.play, knowledge_on(kb, maps, spread)), options.jobs(maps))
    failures = 0
    for outcome in outcomes:
        failures += not outcome.achieved
        yield replace(outcome, film=None) if failures > MAX_FILMS and outcome.film else outcome


def _learning(kb: Path, options: PlayOptions, client: Client, maps: list[Map]) -> Iterator[Outcome]:
    with adding(kb, "play", client, maps, options.seeds[0]) as (bank, recorder):
        yield from (options.play(bank, recorder, job) for job in options.jobs(maps))


def _file(kb: File | Knowledge) -> Path:
    if isinstance(kb, Knowledge):
        raise InputError("learning needs a file; give `kb` as a path")
    return Path(kb)


def do_commands(
    client: Client,
    maps: list[Map],
    sources: list[list[str]],
    seed: int,
    kb: File | Knowledge | None,
    traces: bool,
) -> Iterator[Outcome]:
    knowledge = knowledge_on(kb, maps, client) if kb else None
    scripts = [list(_script(found, sources)) for found in maps]
    for found, commands in zip(maps, scripts, strict=True):
        start = found.load(client, seed)
        match = Match(client, start, found.goal, knowledge)
        for number, together in enumerate(commands, 1):
            _run(match, together, is_last=number == len(commands))
        verdict = "achieved" if match.achieved else "the commands ran out" if found.goal else "done"
        yield _outcome(found, start, match, verdict, traces, seed)


def _run(match: Match, commands: list[Command], is_last: bool) -> None:
    """Gives the commands at once, and waits for each."""
    for execution in match.start(commands):
        while not match.settled(execution) and (is_last or execution.trace.ended is None):
            match.advance()
        match.keep(match.stop(execution))


def collected(
    outcomes: Iterable[Outcome], listener: Callable[[Outcome], None] | None, keep: bool = True
) -> list[Outcome]:
    heard = []
    for outcome in outcomes:
        heard += [outcome] if keep else []
        if listener:
            listener(outcome)
    return heard


def _script(found: Map, sources: list[list[str]]) -> Iterator[list[Command]]:
    schema = found.reader.schema
    for group in sources:
        together = [read_command(found, source) for source in group]
        if len({schema.actor(command) for command in together}) < len(together):
            raise InputError(f"{' and '.join(group)} have one actor; give them one after another")
        yield together
        if any(schema.command[command[0]].variable("type") for command in together):
            # Later ones may name what it makes.
            found = replace(found, reader=replace(found.reader, units=None))


def _outcome(
    found: Map, start: State, match: Match, verdict: str, traces: bool, seed: int
) -> Outcome:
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
        seed=seed,
        goal=text(found.goal) if found.goal else None,
        opponent=str(found.scenario.settings.get("opponent", "")),
        cause=_cause(match),
    )


def _cause(match: Match) -> str:
    state, player = match.state, match.state.schema.player
    if match.result not in ("lost", "drawn"):
        return "its program threw or hung" if state.by_role(player, "forfeit") else ""
    if match.losses() and not state.living(player):
        whose = "both sides'" if match.result == "drawn" else "our"
        return f"all {whose} units were destroyed"
    if spent := [life for life in state.schema.lives if state.get(player, life) == 0]:
        return f"the player's {spent[0]} fell to 0"
    if state.by_role(player, "expired"):
        return "the game's time ran out"
    return "the game ended with no winner" if match.result == "drawn" else "the game ended"
