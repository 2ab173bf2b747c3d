"""The listening end of the engine's `ai.socket.SocketAI`, in XML or JSON. It needs no JVM.

Each message is a line with a keyword, then for most a line of data, and gets one line in answer.
"""

import socketserver
from collections.abc import Callable
from typing import Any, Protocol
from xml.etree import ElementTree

import msgspec

from drillmaster.agent_bridge.facts import cells_of
from drillmaster.agent_bridge.games.microrts.maps import MAX_SIDE, only_child, walls_of
from drillmaster.agent_bridge.games.microrts.replay_files import Action, board_as_json
from drillmaster.agent_bridge.games.microrts.view import (
    WAIT,
    Moment,
    action_for,
    entities_of,
    funds,
    terrain_of,
)
from drillmaster.agent_bridge.games.sight import Memory
from drillmaster.agent_bridge.protocol import View
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.relations import Command
from drillmaster.kb.schema import Schema
from drillmaster.kb.state import State

PORT = 9898
MAX_LINE = 2**22


class Entrant(Protocol):
    """Plays the games of one connection."""

    def meet(self, prices: dict[str, int]) -> None: ...

    def analyse(self, states: list[State], seconds: float) -> None:
        """Of a map, as each side has it."""

    def begin(self, state: State, side: int) -> None: ...

    def commands(self, state: State) -> list[Command]: ...


class Tournament(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True

    def __init__(
        self,
        address: tuple[str, int],
        schema: Schema,
        entrant: Callable[[], Entrant],
        tell: Callable[[str], None],
    ) -> None:
        self.schema, self.entrant, self.tell = schema, entrant, tell
        try:
            super().__init__(address, _Connection)
        except OSError as fault:
            raise InputError(
                f"cannot listen on {address[0]}:{address[1]} ({fault.strerror}); choose another port"
            ) from None


class _Connection(socketserver.StreamRequestHandler):
    server: Tournament
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self._entrant, self._prices = self.server.entrant(), dict[str, int]()
        self._state: State | None = None
        try:
            self.wfile.write(b"Drillmaster\n")
            while line := self._line():
                if words := line.split():
                    self.wfile.write(self._answer(*words[:2]).encode() + b"\n")
        except (
            InputError,
            ValueError,
            LookupError,
            SyntaxError,
            TypeError,
            RecursionError,
        ) as fault:
            self.server.tell(f"a connection was closed, as it is not SocketAI's protocol: {fault}")
        except OSError:
            pass  # the engine has gone

    def _line(self) -> str:
        if len(line := self.rfile.readline(MAX_LINE)) == MAX_LINE:
            raise InputError(f"a line is longer than {MAX_LINE >> 20} MB")
        return line.decode()

    def _answer(self, keyword: str, number: str = "0") -> str:
        keywords = ("budget", "utt", "preGameAnalysis", "getAction", "gameOver")
        match pick(keyword, keywords, "message"):
            case "utt":
                self._prices = _prices(self._line())
                self._entrant.meet(self._prices)
            case "preGameAnalysis":
                moment = _moment(self._line())
                states = [self._seen(moment, side, is_new=True) for side in (0, 1)]
                self._entrant.analyse(states, int(number) / 1000)
                self._state = None
            case "getAction":
                source = self._line()
                return _written(self._actions(_moment(source), int(number)), _is_xml(source))
            case "gameOver":
                side, self._state = getattr(self, "_side", None), None
                result = "drawn" if int(number) < 0 else "won" if int(number) == side else "lost"
                self.server.tell(f"a game was {result}")
        return "ack"

    def _actions(self, moment: Moment, side: int) -> dict[int, Action]:
        """A unit that got none would wait for 10 frames."""
        is_new = self._state is None or moment.time <= self._state.frame
        state = self._seen(moment, side, is_new)
        if is_new:
            self._entrant.begin(state, side)
        busy = {assignment.unit for assignment in moment.actions}
        ours = (u.id for u in moment.board.units if u.player == side and u.id not in busy)
        actions = dict.fromkeys(ours, Action(WAIT, 1))
        place: Any = state.position
        for name, actor, *rest in self._entrant.commands(state):
            cell = place(rest[0]) if len(rest) == 1 else (rest[-2], rest[-1])
            actions[actor] = action_for(name, place(actor), cell, rest[0] if rest[2:] else None)
        return actions

    def _seen(self, moment: Moment, side: int, is_new: bool) -> State:
        """There is fog if the game starts without a rival in sight."""
        schema, board = self.server.schema, moment.board
        if is_new or not self._state:
            if not 0 < min(board.width, board.height) <= max(board.width, board.height) <= MAX_SIDE:
                raise InputError(f"a side of the map is not from 1 to {MAX_SIDE}")
            fog = all(unit.player != 1 - side for unit in board.units)
            self._memory, self._side = Memory(schema, fog, is_told_all=False), side
            walls = walls_of(board.terrain, board.width * board.height)
            cells = cells_of(View(0, [], terrain=terrain_of(walls, board.width)))
            facts = {cell[:-1]: cell[-1] for cell in cells}
            self._state = State(schema, {}, (board.width, board.height), fog=fog, facts=facts)
        player = {"resources": funds(moment, side, self._prices)}
        if not self._memory.fog:
            player["rival_resources"] = funds(moment, 1 - side, self._prices)
        self._memory.refreshed(moment.time, entities_of(moment, side, {}), player)
        self._state.entities, self._state.frame = self._memory.entities, moment.time
        return self._state


def _is_xml(source: str) -> bool:
    return source.lstrip().startswith("<")


def _prices(source: str) -> dict[str, int]:
    if _is_xml(source):
        kinds = [kind.attrib for kind in ElementTree.fromstring(source.strip())]
    else:
        kinds = msgspec.json.decode(source)["unitTypes"]
    return {kind["name"]: int(kind["cost"]) for kind in kinds}


def _moment(source: str) -> Moment:
    if not _is_xml(source):
        return msgspec.json.decode(source, type=Moment)
    root = ElementTree.fromstring(source.strip())
    actions = [
        each.attrib | {"action": only_child(each, "UnitAction").attrib}
        for each in only_child(root, "actions")
    ]
    data = root.attrib | {"pgs": board_as_json(root), "actions": actions}
    return msgspec.convert(data, Moment, strict=False)


def _written(actions: dict[int, Action], as_xml: bool) -> str:
    plain = {
        unit: {
            key: value for key, value in msgspec.to_builtins(action).items() if value is not None
        }
        for unit, action in actions.items()
    }
    if not as_xml:
        orders = [{"unitID": unit, "unitAction": action} for unit, action in plain.items()]
        return msgspec.json.encode(orders).decode()
    root = ElementTree.Element("PlayerAction")
    for unit, action in plain.items():
        order = ElementTree.SubElement(root, "action", unitID=str(unit))
        ElementTree.SubElement(order, "UnitAction", {k: str(v) for k, v in action.items()})
    return ElementTree.tostring(root, "unicode")
