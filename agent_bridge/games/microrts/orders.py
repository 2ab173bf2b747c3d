"""Turns standing orders into the engine's one-step actions, with the engine's own path finder."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

from jpype import JClass

from drillmaster.agent_bridge.games.microrts.maps import STEPS
from drillmaster.agent_bridge.games.microrts.view import (
    DELIVER,
    MINE,
    PRIMITIVES,
    PRODUCE,
    STEP,
    STRIKE,
    action_for,
)
from drillmaster.kb.state import Entity

GIVE_UP_AFTER = 60  # frames without a way forward
MAX_DODGES = 4


@dataclass
class Order:
    name: str
    target: int | None = None
    point: tuple[int, int] | None = None
    kind: Any = None  # the type to make, whose price is set aside until it is made
    is_last: bool = False  # the order ends with the action that is under way
    blocked: int = 0
    dodges: int = 0  # steps taken close to the target, without getting at it


class Done(Exception):
    """The order has ended, one way or the other."""


class Driver:
    """Chooses actions for one frame, from the game as the player sees and remembers it.

    `used` keeps two units from being sent into one cell.
    """

    def __init__(self, game: Any, player: int, known: dict[Any, Entity]) -> None:
        self.game, self.player, self.known = game, player, known
        self.board = game.getPhysicalGameState()
        self.width, self.height = self.board.getWidth(), self.board.getHeight()
        self.used = game.getResourceUsage()
        self._action = JClass("rts.UnitAction")

    @cached_property
    def units(self) -> dict[Any, Any]:
        return {int(unit.getID()): unit for unit in self.game.getUnits()}

    def action(self, unit: Any, order: Order, paths: Any) -> Any:
        """The unit's next action, or None to wait."""
        self._paths = paths
        name = "primitive" if order.name in PRIMITIVES else order.name
        action = getattr(self, f"_{name}")(unit, order)
        order.blocked = 0 if action is not None else order.blocked + 1
        if order.blocked > GIVE_UP_AFTER:
            raise Done
        if action is not None:
            self.used.merge(action.resourceUsage(unit, self.board))
        return action

    def step_aside(self, unit: Any) -> Any:
        """A step away from the building or patch that the unit stands next to, if it does."""
        fixed = [_cell(u) for u in self.units.values() if not u.getType().canMove]

        def room(cell: tuple[int, int]) -> int:
            return min((_steps(cell, other) for other in fixed), default=self.width)

        x, y = _cell(unit)
        free = [(x + dx, y + dy) for dx, dy in STEPS if self._free((x + dx, y + dy))]
        cell = max(free, key=room, default=None)
        if cell is None or not room((x, y)) <= min(2, room(cell)) or not unit.getType().canMove:
            return None
        action = self._action(STEP, _direction(unit, cell))
        self.used.merge(action.resourceUsage(unit, self.board))
        return action

    def site_near(self, point: tuple[int, int], builder: Any) -> tuple[int, int] | None:
        """The nearest free cell; if possible one that is in nobody's way."""
        fixed = [_cell(u) for u in self.units.values() if not u.getType().canMove]
        x, y = point
        cells = [c for c in product(range(x - 4, x + 5), range(y - 4, y + 5)) if self._free(c)]
        patches = [_cell(u) for u in self.units.values() if u.getType().isResource]

        def cost(cell: tuple[int, int]) -> tuple[bool, int, int]:
            cramped = any(max(abs(cell[0] - a), abs(cell[1] - b)) <= 1 for a, b in fixed)
            cramped |= any(_steps(cell, patch) <= 2 for patch in patches)
            return cramped, _steps(cell, point), _steps(cell, _cell(builder))

        return min(cells, key=cost, default=None)

    def _primitive(self, unit: Any, order: Order) -> Any:
        """One that the engine would turn into a wait is not given."""
        cell = order.point or self._last_seen(order.target, visible=1)
        if cell is None or not self._on_board(cell):
            raise Done
        plain = action_for(order.name, _cell(unit), cell, None)
        rest = cell if plain.type == STRIKE else (plain.parameter, *filter(None, [order.kind]))
        action = self._action(plain.type, *rest)
        if not unit.canExecuteAction(action, self.game) or (order.point and not self._free(cell)):
            raise Done
        order.is_last = True
        return action

    def _last_seen(self, target: int | None, visible: int) -> tuple[int, int] | None:
        known: Any = self.known.get(target, {})
        is_there = known.get("alive") and known["visible"] == visible
        return (known["x"], known["y"]) if is_there else None

    def _seek(self, unit: Any, order: Order) -> Any:
        """Walks to where the target was last seen."""
        cell = self._last_seen(order.target, visible=0)
        if cell is None or _steps(_cell(unit), cell) <= 1 or not unit.getType().canMove:
            raise Done
        return self._towards(unit, cell, 1)

    def _move(self, unit: Any, order: Order) -> Any:
        if _cell(unit) == order.point or order.point is None or not unit.getType().canMove:
            raise Done
        return self._towards(unit, order.point, 0) if self._on_board(order.point) else None

    def _attack(self, unit: Any, order: Order) -> Any:
        target, kind = self.units.get(order.target), unit.getType()
        if target is None and kind.canAttack:
            return self._seek(unit, order)
        if target is None or not kind.canAttack or target.getPlayer() in (-1, self.player):
            raise Done
        (x, y), (a, b) = _cell(unit), _cell(target)
        if (x - a) ** 2 + (y - b) ** 2 <= kind.attackRange**2:
            order.dodges = 0
            return self._action(STRIKE, a, b)
        # Two units that go for each other can sidestep, or claim one cell, for ever.
        if order.dodges >= MAX_DODGES and order.blocked < 2 * kind.moveTime:
            return None
        close = target.getType().canMove and _steps((x, y), (a, b)) <= kind.attackRange + 2
        order.dodges = (order.dodges + 1) % (MAX_DODGES + 1) if close else 0
        return self._towards(unit, (a, b), kind.attackRange)

    def _harvest(self, unit: Any, order: Order) -> Any:
        patch = self.units.get(order.target)
        bases = [
            u
            for u in self.units.values()
            if u.getType().isStockpile and u.getPlayer() == self.player
        ]
        if not (bases and unit.getType().canHarvest) or (patch and not patch.getType().isResource):
            raise Done
        if unit.getResources():
            base = min(bases, key=lambda base: _steps(_cell(base), _cell(unit)))
            return self._next_to(unit, _cell(base), DELIVER)
        if patch is None:
            return self._seek(unit, order)
        return self._next_to(unit, _cell(patch), MINE)

    def _train(self, unit: Any, order: Order) -> Any:
        """The new unit comes out on the side nearest to where it is likely to be wanted."""
        x, y = _cell(unit)
        exits = [(x + dx, y + dy) for dx, dy in STEPS if self._free((x + dx, y + dy))]
        middle = (self.width // 2, self.height // 2)
        cell = min(exits, key=lambda cell: _steps(cell, middle), default=None)
        return cell and self._produce(unit, order, cell)

    def _build(self, unit: Any, order: Order) -> Any:
        if order.point is None or not self._free(order.point):
            order.point = self.site_near(order.point or _cell(unit), unit)
        if order.point is None:
            raise Done
        if _steps(_cell(unit), order.point) > 1:
            return self._towards(unit, order.point, 1)
        return self._produce(unit, order, order.point)

    def _produce(self, unit: Any, order: Order, cell: tuple[int, int]) -> Any:
        order.is_last = True
        return self._action(PRODUCE, _direction(unit, cell), order.kind)

    def _next_to(self, unit: Any, cell: tuple[int, int], action: int) -> Any:
        if _steps(_cell(unit), cell) == 1:
            return self._action(action, _direction(unit, cell))
        return self._towards(unit, cell, 1)

    def _towards(self, unit: Any, cell: tuple[int, int], within: int) -> Any:
        place = cell[0] + cell[1] * self.width
        return self._paths.findPathToPositionInRange(unit, place, within, self.game, self.used)

    def _on_board(self, cell: tuple[int, int]) -> bool:
        return bool(0 <= cell[0] < self.width and 0 <= cell[1] < self.height)

    def _free(self, cell: tuple[int, int]) -> bool:
        if not (self._on_board(cell) and self.game.free(*cell)):
            return False
        return cell[0] + cell[1] * self.width not in set(self.used.getPositionsUsed())


def _cell(unit: Any) -> tuple[int, int]:
    return int(unit.getX()), int(unit.getY())


def _steps(a: tuple[int, int], b: tuple[int, int]) -> int:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def _direction(unit: Any, cell: tuple[int, int]) -> int:
    x, y = _cell(unit)
    return STEPS.index((cell[0] - x, cell[1] - y))
