"""microRTS behind the protocol."""

from copy import copy
from typing import Any

import msgspec

from drillmaster.agent_bridge.game import Game, not_ours
from drillmaster.agent_bridge.games.microrts.install import started_engine
from drillmaster.agent_bridge.games.microrts.maps import PATCH, Layout, layout_of
from drillmaster.agent_bridge.games.microrts.schema import schema_for, type_values
from drillmaster.agent_bridge.games.microrts.view import Moment, entities_of, funds, terrain_of
from drillmaster.agent_bridge.games.sight import Memory
from drillmaster.agent_bridge.protocol import Edit, Frames, View
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.relations import Command
from drillmaster.kb.scenario import Scenario, number, whole
from drillmaster.kb.state import Change

ENGINE = started_engine()  # before the imports that need its JVM

from jpype import JClass, JException  # noqa: E402

from drillmaster.agent_bridge.games.microrts.opponents import Opponent, bot_named  # noqa: E402
from drillmaster.agent_bridge.games.microrts.orders import Done, Driver, Order  # noqa: E402
from drillmaster.agent_bridge.games.microrts.tables import table_of  # noqa: E402

Unit, Table, PlayerAction = map(
    JClass, ("rts.units.Unit", "rts.units.UnitTypeTable", "rts.PlayerAction")
)
Writer, Fogged = map(JClass, ("java.io.StringWriter", "rts.PartiallyObservableGameState"))
_MOMENTS = msgspec.json.Decoder(Moment)


class MicroRTS(Game):
    schema = schema_for(Table())
    capabilities = ("snapshot", "edit", "fog")
    committed: list[tuple[int, Order]]  # production that goes on though its order was replaced
    opponent: Opponent | None = None

    def load(self, scenario: Scenario, seed: int) -> None:
        settings = scenario.settings
        self.side = whole(settings.get("side", 0), "side", ("side",), 0, 1)
        self.table = table_of(scenario)
        self.prices = {kind.name: int(kind.cost) for kind in self.table.getUnitTypes()}
        self.bot = bot_named(settings.get("opponent", "PassiveAI"))
        layout = layout_of(scenario, self.side, ENGINE)
        self.terrain = terrain_of(layout.walls, layout.width)
        # The competition's limits, by the map's size. A passive opponent sets no clock.
        is_passive = self.bot.getName() == "ai.PassiveAI"
        usual = 20_000 if is_passive else 2000 + 125 * max(layout.width, layout.height)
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
        self.seed, self.next_id, self.has_forfeited = seed, 0, False
        self._place(layout.units, ("map",) if "map" in settings else ("units",))
        self._wake()

    def observe(self) -> View:
        self._look()
        board = self.game.getPhysicalGameState()
        size = (int(board.getWidth()), int(board.getHeight()))
        entities = list(self.view.entities.values())
        return View(int(self.game.getTime()), entities, size, self.view.fog, terrain=self.terrain)

    def order(self, command: Command) -> None:
        name, actor, *arguments = command
        if self.view.entities.get(actor, {}).get("owner") != "self":
            raise not_ours(actor)
        old = self.orders.pop(actor, None)
        if old and old.is_last:  # the engine cannot cancel it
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
        state = {name: value for name, value in vars(self).items() if name != "opponent"}
        return state | {"game": self.game.clone(), "view": copy(self.view), "orders": orders}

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

    def close(self) -> None:
        if self.opponent:
            self.opponent.close()

    def _wake(self) -> None:
        self.close()
        self.opponent = Opponent(self.bot, self.table)
        self.paths = JClass("ai.abstraction.pathfinding.AStarPathFinding")()
        self.committed = []
        for owner, name in (
            ("util.Sampler", "generator"),
            ("rts.UnitAction", "r"),
            ("rts.GameState", "r"),
        ):
            generator = JClass(owner).class_.getDeclaredField(name)
            generator.setAccessible(True)
            generator.get(None).setSeed(self.seed)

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
            is_inside = 0 <= x < board.getWidth() and 0 <= y < board.getHeight()
            if (
                not is_inside
                or (x, y) in taken
                or (place != ("map",) and board.getTerrain(int(x), int(y)))
            ):
                raise InputError(
                    f"cell {x}, {y} is off the map, a wall or taken; move unit {unit['id']}", where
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
                int(unit.get("resources", unit.get("load", PATCH * kind.isResource))),
            )
            made.setHitPoints(int(unit.get("hp", kind.hp)))
            board.addUnit(made)
            taken.add((x, y))
            self.next_id = max(self.next_id, unit["id"] + 1)
        board.resetUnitPositions()
        self._read()

    def _order(self, name: str, actor: int, arguments: list[Any]) -> Order:
        if name in ("attack", "harvest", "strike", "mine", "deliver"):
            return Order(name, arguments[0] if arguments[0] in self.view.entities else None)
        if name in ("move", "step"):
            return Order(name, point=(round(arguments[0]), round(arguments[1])))
        kind, maker = (
            self.table.getUnitType(n) for n in (arguments[0], self.view.entities[actor]["type"])
        )
        products = maker.getClass().getField("produces").get(maker)  # a method hides this field
        if (
            kind not in products
            or (name != "produce" and bool(maker.canMove) != (name == "build"))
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
        game, actions = self.game, PlayerAction()
        ended = self._drive(actions)
        if not self._over():
            assert self.opponent
            rival, theirs = 1 - self.side, PlayerAction()
            if not self.has_forfeited:
                theirs = self.opponent.actions(rival, self._seen_by(rival))
            for each in (actions, theirs) if self.side == 0 else (theirs, actions):
                if each is None or not _issues(game, each):
                    self._forfeit()
        Unit.next_ID = self.next_id
        game.cycle()
        self.next_id = int(Unit.next_ID)
        self._read()
        ended += [
            a for a, order in self.orders.items() if a not in ended and self._is_done(a, order)
        ]
        self.orders = {actor: order for actor, order in self.orders.items() if actor not in ended}
        self.committed = [(a, order) for a, order in self.committed if a in self.busy]
        return ended

    def _drive(self, actions: Any) -> list[Any]:
        """Adds the next action of each order, and returns the actors whose order has ended."""
        idle, ended = [actor for actor in self.orders if actor not in self.busy], []
        if not idle:
            return []
        driver = Driver(self._seen_by(self.side), self.side, self.view.entities)
        for actor in idle:
            try:
                if (unit := self.game.getUnit(actor)) is None:
                    raise Done
                if (action := driver.action(unit, self.orders[actor], self.paths)) is not None:
                    actions.addUnitAction(unit, action)
            except Done:
                ended.append(actor)
        if any(o.blocked > 1 and o.name not in ("attack", "move") for o in self.orders.values()):
            self._make_way(driver, actions)
        return ended

    def _seen_by(self, player: int) -> Any:
        return Fogged(self.game, player) if self.view.fog else self.game

    def _forfeit(self) -> None:
        self.has_forfeited = True
        for unit in self._units().values():
            if unit.getPlayer() == 1 - self.side:
                self.game.removeUnit(unit)

    def _make_way(self, driver: Driver, actions: Any) -> None:
        """Units that are going nowhere step out of the way of work that is held up."""
        for key, unit in driver.units.items():
            order = self.orders.get(key)
            loitering = order is None or (order.blocked > 1 and order.name in ("attack", "move"))
            if loitering and unit.getPlayer() == self.side and key not in self.busy:
                action = driver.step_aside(unit)
                if action is not None:
                    actions.addUnitAction(unit, action)

    def _is_done(self, actor: int, order: Order) -> bool:
        return actor not in self.living or (order.is_last and actor not in self.busy)

    def _over(self) -> bool:
        return bool(self.view.entities.get("self", {}).get("game_over"))

    def _read(self) -> None:
        self.game.toJSON(writer := Writer())  # several times as fast as reading fields
        self.moment = _MOMENTS.decode(writer.toString())
        self.living = {unit.id for unit in self.moment.board.units}
        self.busy = {assignment.unit for assignment in self.moment.actions}

    def _look(self) -> tuple[list[Change], bool]:
        frame, units = self.moment.time, entities_of(self.moment, self.side, self.extras)
        over = frame >= self.last_frame or all(unit["owner"] != "self" for unit in units)
        player = {"resources": self._funds(), "contested": 1, "game_over": int(over)}
        player |= {"by_forfeit": 1} if self.has_forfeited else {}
        if not self.view.fog:
            player["rival_resources"] = funds(self.moment, 1 - self.side, self.prices)
        return self.view.refreshed(frame, units, player)


def _issues(game: Any, actions: Any) -> bool:
    """The engine throws at a set of actions that does not hold together."""
    try:
        game.issueSafe(actions)
    except JException:
        return False
    return True


def _board(layout: Layout) -> Any:
    board = JClass("rts.PhysicalGameState")(layout.width, layout.height)
    for at, wall in enumerate(layout.walls):
        board.setTerrain(at % layout.width, at // layout.width, int(wall))
    for player in (0, 1):
        board.addPlayer(JClass("rts.Player")(player, layout.resources[player]))
    return board.clone()  # one built in code cannot cycle until it is cloned
