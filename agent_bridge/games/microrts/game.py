"""microRTS behind the protocol."""

from copy import copy
from typing import Any

import msgspec

from drillmaster.agent_bridge.game import Game, not_ours
from drillmaster.agent_bridge.games.microrts.install import started_engine
from drillmaster.agent_bridge.games.microrts.maps import PATCH, Layout, layout_of
from drillmaster.agent_bridge.games.microrts.schema import schema_for, type_values
from drillmaster.agent_bridge.games.sight import Memory
from drillmaster.agent_bridge.protocol import Edit, Frames, View
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.relations import Command
from drillmaster.kb.scenario import Scenario, number
from drillmaster.kb.state import Change, Entity

ENGINE = started_engine()  # before the imports that need its JVM

from jpype import JClass  # noqa: E402

from drillmaster.agent_bridge.games.microrts.orders import Done, Driver, Order  # noqa: E402

OPPONENTS = {
    "PassiveAI": "ai.PassiveAI",
    "RandomAI": "ai.RandomAI",
    "RandomBiasedAI": "ai.RandomBiasedAI",
    **{
        f"{kind}Rush": f"ai.abstraction.{kind}Rush"
        for kind in ("Worker", "Light", "Heavy", "Ranged")
    },
    **{
        f"{kind}Defense": f"ai.abstraction.{kind}Defense"
        for kind in ("Worker", "Light", "Heavy", "Ranged")
    },
    "CoacAI": "ai.coac.CoacAI",
    "mayari": "mayariBot.mayari",
}
Unit, Table = JClass("rts.units.Unit"), JClass("rts.units.UnitTypeTable")


class MicroRTS(Game):
    schema = schema_for(Table())
    capabilities = ("snapshot", "edit", "fog")
    committed: list[tuple[int, Order]]  # production that goes on though its order was replaced

    def load(self, scenario: Scenario, seed: int) -> None:
        settings = scenario.settings
        self.side = int(number(settings.get("side", 0), "side", ("side",), 0, 1))
        self.table = Table(int(number(settings.get("table", 1), "table", ("table",), 1, 3)))
        self.opponent = pick(
            settings.get("opponent", "PassiveAI"), OPPONENTS, "opponent", ("opponent",)
        )
        layout = layout_of(scenario, self.side, ENGINE)
        # The competition's limits, by the map's size. A passive opponent sets no clock.
        usual = (
            20_000
            if self.opponent == "PassiveAI"
            else 2000 + 125 * max(layout.width, layout.height)
        )
        self.last_frame = number(
            settings.get("max_frames", usual), "max_frames", ("max_frames",), 1
        )
        self.game = JClass("rts.GameState")(_board(layout), self.table)
        values = type_values(self.table)
        extras = {
            k: dict(v.items() - self.schema.type_values[k].items()) for k, v in values.items()
        }
        # Each unit carries the values in which this table differs from the schema's.
        self.extras = {kind: dict(sorted(changed.items())) for kind, changed in extras.items()}
        self.view = Memory(self.schema, scenario.fog)
        self.orders: dict[int, Order] = {}
        self.seed, self.next_id = seed, 0
        self._place(layout.units, ("map",) if "map" in settings else ("units",))
        self._wake()

    def observe(self) -> View:
        self._look()
        board = self.game.getPhysicalGameState()
        size = (int(board.getWidth()), int(board.getHeight()))
        return View(
            int(self.game.getTime()), list(self.view.entities.values()), size, self.view.fog
        )

    def order(self, command: Command) -> None:
        name, actor, *arguments = command
        if self.view.entities.get(actor, {}).get("owner") != "self":
            raise not_ours(actor)
        old = self.orders.pop(actor, None)
        if old and old.producing:  # the engine cannot cancel it
            self.committed = [*self.committed, (actor, old)]
        self.orders[actor] = self._order(name, actor, arguments)

    def run(self, frames: int) -> Frames:
        chunk = Frames(0)
        for _ in range(frames):
            chunk.ended = self._play_frame()
            changes, appeared = self._look()
            chunk.changes += changes
            if chunk.ended or appeared or (changes and self._over()):
                break
        chunk.frame = int(self.game.getTime())
        return chunk

    def snapshot(self) -> Any:
        """The opponent's own plans are not part of it; it thinks afresh after a restore."""
        orders = {actor: copy(order) for actor, order in self.orders.items()}
        return vars(self) | {"game": self.game.clone(), "view": copy(self.view), "orders": orders}

    def restore(self, snapshot: Any) -> None:
        vars(self).update(snapshot)
        vars(self).update(self.snapshot())
        self._wake()

    def edit(self, edit: Edit) -> None:
        units = self._units()
        for key in [*edit.remove, *(unit["id"] for unit in edit.place)]:
            if key in units:
                self.game.removeUnit(units[key])
            self.view.forget([key])
        self._place(edit.place, ("place",))
        for amount in edit.resources.values():
            self.game.getPlayer(self.side).setResources(int(amount))

    def _wake(self) -> None:
        self.bot = JClass(OPPONENTS[self.opponent])(self.table)
        self.paths = JClass("ai.abstraction.pathfinding.AStarPathFinding")()
        self.committed = []
        for owner, name in (
            ("util.Sampler", "generator"),
            ("rts.UnitAction", "r"),
            ("rts.GameState", "r"),
        ):
            dice = JClass(owner).class_.getDeclaredField(name)
            dice.setAccessible(True)
            dice.get(None).setSeed(self.seed)

    def _place(self, units: list[Any], place: tuple[str, ...]) -> None:
        board = self.game.getPhysicalGameState()
        taken = {(unit.getX(), unit.getY()) for unit in board.getUnits()}
        for at, unit in enumerate(units):
            where = (*place, at) if place == ("units",) else place
            kind = self.table.getUnitType(
                pick(unit["type"], self.schema.type_values, "unit type", where)
            )
            x, y = unit["x"], unit["y"]
            if not isinstance(unit["id"], int) or unit["id"] < 0 or x != int(x) or y != int(y):
                raise InputError("in microRTS, ids and coordinates are whole numbers from 0", where)
            if not (0 <= x < board.getWidth() and 0 <= y < board.getHeight()) or (x, y) in taken:
                raise InputError(
                    f"cell {x}, {y} is off the map or taken; move unit {unit['id']}", where
                )
            if (unit["owner"] == "neutral") != bool(kind.isResource) or unit["owner"] == "ally":
                raise InputError(
                    "a Resource is neutral, and all else is self's or the enemy's", where
                )
            player = {"self": self.side, "enemy": 1 - self.side}.get(unit["owner"], -1)
            made = Unit(
                unit["id"],
                player,
                kind,
                int(x),
                int(y),
                int(unit.get("resources", PATCH * kind.isResource)),
            )
            made.setHitPoints(int(unit.get("hp", kind.hp)))
            board.addUnit(made)
            taken.add((x, y))
            self.next_id = max(self.next_id, unit["id"] + 1)
        board.resetUnitPositions()

    def _order(self, name: str, actor: int, arguments: list[Any]) -> Order:
        if name in ("attack", "harvest"):
            return Order(name, arguments[0] if arguments[0] in self.view.entities else None)
        if name == "move":
            return Order(name, point=(round(arguments[0]), round(arguments[1])))
        kind, maker = (
            self.table.getUnitType(n) for n in (arguments[0], self.view.entities[actor]["type"])
        )
        products = maker.getClass().getField("produces").get(maker)  # a method hides this field
        if (
            kind not in products
            or bool(maker.canMove) != (name == "build")
            or kind.cost > self._funds()
        ):
            return Order("move")  # to nowhere, so it ends at once
        return Order(
            name,
            point=(round(arguments[1]), round(arguments[2])) if arguments[1:] else None,
            kind=kind,
        )

    def _funds(self) -> int:
        """The engine takes a price when the work is done; a player cannot spend it meanwhile."""
        orders = [*self.orders.values(), *(order for _, order in self.committed)]
        return int(
            self.game.getPlayer(self.side).getResources()
            - sum(o.kind.cost for o in orders if o.kind)
        )

    def _units(self) -> dict[Any, Any]:
        return {int(unit.getID()): unit for unit in self.game.getUnits()}

    def _play_frame(self) -> list[Any]:
        game, ended = self.game, []
        actions = JClass("rts.PlayerAction")()
        units = self._units() if self.orders or self.committed else {}
        idle = [actor for actor in self.orders if self._is_idle(units.get(actor))]
        driver = Driver(game, self.side, units) if idle else None
        for actor in idle:
            try:
                if actor not in units or driver is None:
                    raise Done
                if (
                    action := driver.action(units[actor], self.orders[actor], self.paths)
                ) is not None:
                    actions.addUnitAction(units[actor], action)
            except Done:
                ended.append(actor)
        if driver and any(
            o.blocked > 1 and o.name not in ("attack", "move") for o in self.orders.values()
        ):
            self._make_way(driver, actions)
        if not self._over():
            sees = (
                JClass("rts.PartiallyObservableGameState")(game, 1 - self.side)
                if self.view.fog
                else game
            )
            theirs = self.bot.getAction(1 - self.side, sees)
            for each in (actions, theirs) if self.side == 0 else (theirs, actions):
                game.issueSafe(each)
        Unit.next_ID = self.next_id
        game.cycle()
        self.next_id = int(Unit.next_ID)
        ended += [
            a
            for a, order in self.orders.items()
            if a not in ended and self._is_done(units.get(a), order)
        ]
        self.orders = {actor: order for actor, order in self.orders.items() if actor not in ended}
        self.committed = [
            (a, order) for a, order in self.committed if not self._is_idle(units.get(a))
        ]
        return ended

    def _make_way(self, driver: Driver, actions: Any) -> None:
        """Units that are going nowhere step out of the way of work that is held up."""
        for key, unit in driver.units.items():
            order = self.orders.get(key)
            loitering = order is None or (order.blocked > 1 and order.name in ("attack", "move"))
            if loitering and unit.getPlayer() == self.side and self._is_idle(unit):
                action = driver.step_aside(unit)
                if action is not None:
                    actions.addUnitAction(unit, action)

    def _is_idle(self, unit: Any) -> bool:
        return unit is None or self.game.getActionAssignment(unit) is None

    def _is_done(self, unit: Any, order: Order) -> bool:
        return unit is None or unit.getHitPoints() <= 0 or (order.producing and self._is_idle(unit))

    def _over(self) -> bool:
        return bool(self.view.entities.get("self", {}).get("game_over"))

    def _look(self) -> tuple[list[Change], bool]:
        writer, frame = JClass("java.io.StringWriter")(), int(self.game.getTime())
        self.game.getPhysicalGameState().toJSON(writer)  # several times as fast as reading fields
        units = [self._entity(unit) for unit in msgspec.json.decode(writer.toString())["units"]]
        over = frame >= self.last_frame or all(unit["owner"] != "self" for unit in units)
        player = {"resources": self._funds(), "contested": 1, "game_over": int(over)}
        return self.view.refreshed(frame, units, player)

    def _entity(self, unit: dict[str, Any]) -> Entity:
        owner = {-1: "neutral", self.side: "self"}.get(unit["player"], "enemy")
        values = {
            "x": unit["x"],
            "y": unit["y"],
            "hp": unit["hitpoints"],
            **self.extras[unit["type"]],
        }
        values |= {"resources": unit["resources"]} if owner == "neutral" else {}
        return {"id": unit["ID"], "type": unit["type"], "owner": owner, **values}


def _board(layout: Layout) -> Any:
    board = JClass("rts.PhysicalGameState")(layout.width, layout.height)
    for at, wall in enumerate(layout.walls):
        board.setTerrain(at % layout.width, at // layout.width, int(wall))
    for player in (0, 1):
        board.addPlayer(JClass("rts.Player")(player, layout.resources[player]))
    return board.clone()  # one built in code cannot cycle until it is cloned
