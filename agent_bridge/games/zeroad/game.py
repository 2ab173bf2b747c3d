"""0 A.D. behind the protocol. A frame is one turn of 200 ms."""

import json
import math
from typing import Any

from drillmaster.agent_bridge.game import Game, not_ours
from drillmaster.agent_bridge.games.sight import Memory
from drillmaster.agent_bridge.games.zeroad.engine import MOST_PATCHES, PATCH, Engine, script
from drillmaster.agent_bridge.games.zeroad.schema import RESOURCES, schema_for
from drillmaster.agent_bridge.protocol import Edit, Frames, View
from drillmaster.kb.errors import GameError, InputError
from drillmaster.kb.relations import Command, Id
from drillmaster.kb.scenario import Scenario
from drillmaster.kb.state import Change, Entity

MARGIN = PATCH // 2  # the engine's map has an edge that cannot be walked on
THERE = 1.5  # metres from its point, within which the engine lets a unit stop
LONGEST_RUN = 100  # turns for one answer, so that on a busy machine it still comes in time
PLAYERS = {"neutral": 0, "self": 1, "enemy": 2, "ally": 3}
OWNERS = {number: owner for owner, number in PLAYERS.items()}


class ZeroAD(Game):
    capabilities = ("edit", "fog")

    def __init__(self, engine: Any = None) -> None:
        self.engine = engine or Engine()
        self._reset(2, fog=False, seed=0)
        self.schema = schema_for(self._call("types"))

    def close(self) -> None:
        self.engine.close()

    def load(self, scenario: Scenario, seed: int) -> None:
        longest = (MOST_PATCHES - 1) * PATCH
        if not scenario.units or max(scenario.size) > longest:
            raise InputError(f"give `units`, and a `size` of at most {longest} metres a side")
        self._reset(1 + math.ceil(max(scenario.size) / PATCH), scenario.fog, seed)
        self.size, self.frame, self.memory = scenario.size, 0, Memory(self.schema, scenario.fog)
        self.ids: dict[int, Id] = {}  # by the engine's number
        self.orders: dict[Id, str] = {}
        self.points: dict[Id, list[float]] = {}  # where each unit was last sent
        self.unsent: list[str] = []
        self.edit(
            Edit(place=scenario.units, resources=dict.fromkeys(RESOURCES, 0.0) | scenario.resources)
        )

    def observe(self) -> View:
        return View(self.frame, list(self.memory.entities.values()), self.size, self.memory.fog)

    def edit(self, edit: Edit) -> None:
        gone = [*edit.remove, *(unit["id"] for unit in edit.place)]
        units: list[Any] = edit.place
        placed = [
            {
                "type": u["type"],
                "player": PLAYERS[u["owner"]],
                "x": u["x"] + MARGIN,
                "z": u["y"] + MARGIN,
                "hp": u.get("hp"),
            }
            for u in units
        ]
        numbers = [number for number, unit in self.ids.items() if unit in gone]
        made = self._call("edit", {"remove": numbers, "place": placed, "resources": edit.resources})
        self.ids = {n: unit for n, unit in self.ids.items() if unit not in gone}
        self.ids |= zip(made, (unit["id"] for unit in units), strict=True)
        self.memory.forget(gone)
        self._step()  # only a turn gives the state, and lets new units be seen

    def order(self, command: Command) -> None:
        name, actor, *arguments = command
        if self.memory.entities.get(actor, {}).get("owner") != "self":
            raise not_ours(actor)
        numbers = {
            unit: number for number, unit in self.ids.items() if unit in self.memory.entities
        }
        body: dict[str, Any] = {
            "entities": [numbers[actor]],
            "queued": False,
            "allowCapture": False,
        }
        if name in ("move", "attack_move", "construct"):
            body |= {"x": arguments[-2] + MARGIN, "z": arguments[-1] + MARGIN}
        kinds: dict[str, dict[str, Any]] = {
            "move": {"type": "walk"},
            "attack_move": {
                "type": "attack-walk",
                "targetClasses": {"attack": ["Unit", "Structure"]},
            },
            "attack": {"type": "attack", "target": numbers.get(arguments[0], 0)},
            "gather": {"type": "gather", "target": numbers.get(arguments[0], 0)},
            "train": {"type": "train", "template": arguments[0], "count": 1},
            "construct": {
                "type": "construct",
                "template": arguments[0],
                "angle": 0,
                "autorepair": True,
            },
        }
        body |= kinds[name]
        self.orders[actor] = name
        if name in ("move", "attack_move"):
            self.points[actor] = arguments
        if name == "construct":
            if "unitAIState" not in self.raw.get(actor, {}):
                return  # the engine would take the price from a building too, and build nothing
            body |= self._call("site", body)
        self.unsent.append(f"1;{json.dumps(body)}")

    def run(self, frames: int) -> Frames:
        chunk = Frames(0)
        for _ in range(min(frames, LONGEST_RUN)):
            self.frame += 1
            changes, appeared = self._step()
            chunk.changes += changes
            chunk.ended = [
                actor for actor, name in self.orders.items() if self._has_ended(actor, name)
            ]
            if chunk.ended or appeared:
                break
        self.orders = {
            actor: order for actor, order in self.orders.items() if actor not in chunk.ended
        }
        chunk.frame = self.frame
        return chunk

    def _reset(self, patches: int, fog: bool, seed: int) -> None:
        players = [{"Civ": "athen", "Team": team} for team in (0, 1, 0)]
        settings = {
            "PlayerData": players,
            "VictoryConditions": [],
            "Seed": seed % 2**31,
            "AISeed": 0,
            "RevealMap": not fog,
            "CircularMap": False,
        }
        self.engine.post(
            "/reset?playerID=1",
            json.dumps(
                {
                    "mapType": "scenario",
                    "map": f"maps/scenarios/flat{patches}",
                    "settings": settings,
                }
            ),
        )

    def _call(self, name: str, argument: object = None) -> Any:
        """Runs one of our own scripts. Whatever comes from a scenario goes in as JSON."""
        result = self.engine.post("/evaluate", f"({script(name)})({json.dumps(argument)})")
        if result is None:
            raise GameError(f"0 A.D. failed in the script {name}; check that it is version 0.0.26")
        return result

    def _step(self) -> tuple[list[Change], bool]:
        state = self.engine.post("/step", "\n".join(self.unsent))
        self.unsent, self.raw = [], {}
        for raw in state["entities"].values():
            if (
                raw.get("position")
                and raw["template"].removeprefix("foundation|") in self.schema.type_values
            ):
                self.raw[self._id_of(raw)] = raw
        player = state["players"][1]
        stocks = {name: int(player["resourceCounts"][name]) for name in RESOURCES}
        stocks["population"] = max(0, player["popLimit"] - player["popCount"])
        if player["trainingBlocked"]:
            self._cancel_blocked()
        return self.memory.refreshed(
            self.frame,
            [_entity(unit, raw, self.points.get(unit)) for unit, raw in self.raw.items()],
            stocks,
        )

    def _cancel_blocked(self) -> None:
        """An order to train without room would wait for ever. It is called off, and its price returned."""
        for raw in self.raw.values():
            for item in raw.get("trainingQueue", [])[:1]:
                if item.get("neededSlots"):
                    body = {"type": "stop-production", "entity": raw["id"], "id": item["id"]}
                    self.unsent.append(f"1;{json.dumps(body)}")

    def _id_of(self, raw: dict[str, Any]) -> Id:
        """A finished building is a new entity to the engine; here it keeps its foundation's id."""
        if raw["id"] not in self.ids:
            now, known = _entity(0, raw, None), self.memory.entities.values()
            sites = [
                e
                for e in known
                if not e.get("completed", 1) and all(e[k] == now[k] for k in ("type", "x", "y"))
            ]
            fresh = 1 + max(
                (unit for unit in self.ids.values() if isinstance(unit, int)), default=0
            )
            self.ids[raw["id"]] = int(sites[0]["id"]) if sites else fresh
        return self.ids[raw["id"]]

    def _has_ended(self, actor: Id, name: str) -> bool:
        raw = self.raw.get(actor, {})
        if name == "train":
            return not raw.get("trainingQueue")
        if name in ("gather", "construct"):
            return bool(raw.get("idle", True))
        # What a unit then does of its own accord is not forced.
        return not any(order and order.get("force") for order in raw.get("unitAIOrderData", ()))


def _entity(unit: Id, raw: dict[str, Any], sent_to: list[float] | None) -> Entity:
    kind, (x, y) = raw["template"].removeprefix("foundation|"), raw["position"]
    x, y = x - MARGIN, y - MARGIN
    x, y = sent_to if sent_to and math.dist(sent_to, (x, y)) <= THERE else (round(x), round(y))
    values = {
        "x": x,
        "y": y,
        "hp": math.ceil(raw.get("hitpoints", 1)),
    }
    flags = {"idle": int(raw.get("idle", True)), "completed": int(kind == raw["template"])}
    return {"id": unit, "type": kind, "owner": OWNERS[raw["owner"]], **values, **flags}
