"""Fuzzes one of our parsers, guided by coverage. Any other exception than ours, or a hang, stops it.

Run: python benchmarks/fuzz.py goals|protocol|trajectories|traces|yaml [SECONDS]
"""

import re
import socket
import sys
import tempfile
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path
from random import Random

import atheris
import msgspec

OURS = [f"drillmaster.{name}" for name in ("agent_bridge", "curricula", "kb")]
COMPILED = ["drillmaster.agent_bridge.games.skirmish.engine"]
with atheris.instrument_imports(include=OURS, exclude=COMPILED):
    import drillmaster.api.watching
    from drillmaster.agent_bridge import protocol
    from drillmaster.agent_bridge.client import Client
    from drillmaster.agent_bridge.games.skirmish.game import Skirmish
    from drillmaster.agent_bridge.server import Host
    from drillmaster.curricula.curriculum import SHIPPED, STARTERS, read_stages
    from drillmaster.curricula.documents import Document
    from drillmaster.curricula.maps import Map
    from drillmaster.curricula.match import Match
    from drillmaster.kb.language import Reader
    from drillmaster.kb.relations import alternatives
    from drillmaster.kb.scenario import Scenario
    from drillmaster.kb.situation import is_true
    from drillmaster.kb.state import State


SCHEMA, FOLDER = Skirmish.schema, Path((scratch := tempfile.TemporaryDirectory()).name)
HOST, SCENARIO = Host(Skirmish()), msgspec.convert(SCHEMA.example | {"jitter": False}, Scenario)
DOMAIN = b"""(define (domain d) (:types t) (:constants c - t) (:predicates (p ?a ?b - t))
  (:functions (f ?a - t)) (:action go :parameters (?a ?b - t)))"""
TRAJECTORY = b"""(:trajectory (:state (p a c) (= (f a) 1)) (:action (go a b))
  (:state (p b c) (= (f a) 2)) (:action (go a c)) (:state (= (f a) 3.5)))"""
LOAD = protocol.Load(SCHEMA.example)
REQUESTS = [
    LOAD,
    protocol.Order([["move", 1, 5, 5], ["attack", 1, 2], ["build", 1, "Terran_Bunker", 9, 9]]),
    protocol.Run(9),
    protocol.Snapshot(),
    protocol.Edit([2], SCHEMA.example["units"], {"gas": 5}),
    protocol.Query(1, "x"),
    protocol.Restore(1),
    protocol.Say("hello"),
]
LAMPS = drillmaster.Schema(
    "lamps",
    (drillmaster.EntityType("lamp", {"r": 2}),),
    (*(drillmaster.Attribute(n, role=n) for n in ("x", "y", "life")), drillmaster.Attribute("r")),
    (drillmaster.Signature("press", (drillmaster.Parameter("lamp", "actor"),)),),
    (drillmaster.Figure("f", "(+ (r ?a) 1)", "effort"),),
)
LAMP = {"id": 1, "type": "lamp", "x": 1, "y": 2, "life": 3}
REPLIES = [
    protocol.Welcome(1, LAMPS),
    protocol.View(0, [LAMP], (9, 9)),
    protocol.Ordered(),
    protocol.Frames(2, [(1, 1, "x", 4)], [1]),
]
TRACE = {
    "command": ["press", 1],
    "entities": [LAMP],
    "size": [9, 9],
    "frame": 0,
    "changes": [[2, 1, "r", 1]],
}
lines = msgspec.json.Encoder().encode_lines


def written(name, data):
    (FOLDER / name).write_bytes(data)
    return FOLDER / name


def goals(data):
    reader, source = Reader(SCHEMA, SCENARIO.types(), SCENARIO.size), data.decode(errors="replace")
    with suppress(drillmaster.InputError):
        reader.command(source)
    next(alternatives(goal := reader.goal(source)))
    is_true(goal, STATE)


def requests(data):
    """The server reports a game's own exceptions as errors of the game, so those count too."""
    list(HOST.replies(LOAD))
    for line in data.splitlines()[:20]:
        try:
            request = msgspec.json.decode(line, type=protocol.Request)
        except (ValueError, RecursionError):
            return
        request = (
            protocol.Run(min(request.frames, 50)) if isinstance(request, protocol.Run) else request
        )
        for reply in HOST.replies(request):
            assert not (isinstance(reply, protocol.Error) and reply.kind == "game"), reply


def replies(data):
    def answer():
        with LISTENER.accept()[0] as link, suppress(OSError):
            link.sendall(data)
            link.shutdown(socket.SHUT_WR)
            while link.recv(4096):
                pass

    threading.Thread(target=answer, daemon=True).start()
    client = Client(f"127.0.0.1:{LISTENER.getsockname()[1]}")
    try:
        match = Match(client, client.load(SCENARIO))
        if "press" in client.schema.command and len(client.schema.command["press"].parameters) == 1:
            match.perform(("press", 1))
    finally:
        client.close()


def trajectories(data):
    domain, _, steps = data.partition(b"\0")
    drillmaster.watch(written("run", steps), domain=written("domain", domain))


def yaml_file(data):
    document = Document.read(written("file.yaml", data))
    with suppress(drillmaster.InputError):
        read_stages(document, SCHEMA)
    Map.checked(document, SCHEMA)


PARSERS = {
    "goals": (
        goals,
        [
            b"(and (= (x 1) 3) (or (not (alive 2)) (won)) (>= (count any self) (distance 1 2)))",
            b'"(= (ATR:XCoord getX (ENT:Terran_Marine 1))" + "(VAL:XCoord 370))"',
            b"(and (= (owner 1) self) (< (powerDifferential 1 2) (minerals self)) (= (alive 1) true))",
            b"(build 1 Terran_Bunker 5 5.5) ; here",
        ],
    ),
    "protocol": (
        lambda data: replies(data) if b"welcome" in data else requests(data),
        [lines(REPLIES), lines(REQUESTS), *(lines([request]) for request in REQUESTS)],
    ),
    "trajectories": (trajectories, [DOMAIN + b"\0" + TRAJECTORY]),
    "traces": (
        lambda data: drillmaster.watch(written("traces", data)),
        [lines([{"drillmaster": 1, "schema": LAMPS}, TRACE])],
    ),
    "yaml": (
        yaml_file,
        [path.read_bytes() for path in (*STARTERS.iterdir(), SHIPPED / "tactics.yaml")],
    ),
}

TOKEN = re.compile(rb'"[^"]*"|[\w.?:=<>+-]+|\([^()]*\)|\[[^\[\]]*\]')
ODD = (
    b'0 -1 0.5 1e308 99999999999999999999 nan null true "" "self" "id" "type" self any [] {} () ?a'
)


def mutated(words, data, longest, seed):
    """Half of the time it swaps whole words, which gets past the syntax far more often."""
    dice, places = Random(seed), list(TOKEN.finditer(data))
    if not places or dice.random() < 0.5:
        return atheris.Mutate(data, longest)
    place, word = dice.choice(places), dice.choice(dice.choice([words, ODD.split()]))
    return (data[: place.start()] + word + data[place.end() :])[:longest]


if __name__ == "__main__":
    parse, seeds = PARSERS[sys.argv[1]]
    [view], LISTENER = HOST.replies(LOAD), socket.create_server(("127.0.0.1", 0))
    STATE = State.of(SCHEMA, view.entities)
    (corpus := FOLDER / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        (corpus / str(number)).write_bytes(seed)

    def attempt(data):
        with suppress(drillmaster.DrillmasterError):
            parse(data)

    seconds = sys.argv[2] if sys.argv[2:] else 600
    options = [sys.argv[0], str(corpus), f"-max_total_time={seconds}", "-timeout=10"]
    atheris.Setup(
        options, attempt, custom_mutator=partial(mutated, TOKEN.findall(b" ".join(seeds)))
    )
    atheris.Fuzz()
