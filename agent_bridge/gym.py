"""A Gymnasium environment as a game: one command is one step, and the game remembers what it saw."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from drillmaster.agent_bridge.game import Game
from drillmaster.agent_bridge.protocol import Frames, View
from drillmaster.kb.errors import GameError
from drillmaster.kb.relations import Command, Value
from drillmaster.kb.scenario import Scenario, whole
from drillmaster.kb.schema import Attribute, Schema
from drillmaster.kb.state import Entity, changes_between

Cells = Mapping[tuple[int, int], str]  # the kind at each x and y

SEED = "level_seed"
MAX_SEED = 2**63 - 1
ENDINGS = (
    Attribute("over", "flag", role="over"),  # the episode has terminated
    Attribute("rewarded", "flag"),  # and its last reward was above 0
    Attribute("expired", "flag", role="expired"),  # it was truncated
)
DEADLINE = Attribute("step_limit", role="deadline")


def with_endings(schema: Schema) -> Schema:
    return replace(
        schema,
        attributes=(*schema.attributes, *ENDINGS, DEADLINE),
        goals={"won": f"(rewarded {schema.player})"} | schema.goals,
        settings=(*schema.settings, SEED),
    )


class GymGame(Game):
    """Give it a `schema`, `make` and `entities`.

    The schema gains the player's flags `over`, `rewarded` and `expired`, its `step_limit`, the goal
    `(won)`, and the scenario key `level_seed`, which `reset` gets in place of the call's seed.
    """

    env: Any = None
    size: tuple[int, ...] = ()  # of the map; by default, as far as `cells` reach

    def __init_subclass__(cls) -> None:
        if (schema := vars(cls).get("schema")) and SEED not in schema.settings:
            cls.schema = with_endings(schema)

    @abstractmethod
    def make(self, scenario: Scenario) -> Any:
        """A new environment, as from `gymnasium.make`."""

    @abstractmethod
    def entities(self, observation: Any) -> Iterable[Entity]:
        """Those in sight. The one with the id `self` is the player."""

    def cells(self, observation: Any) -> Cells:
        """Those in sight, in a game with a terrain. It is asked before `entities`."""
        return {}

    def action(self, command: Command) -> Any:
        """What `step` gets; by default, the command's place in the schema."""
        return list(self.schema.command).index(command[0])

    def load(self, scenario: Scenario, seed: int) -> None:
        seed = whole(scenario.settings.get(SEED, seed), SEED, (SEED,), 0, MAX_SEED)
        env = self._made(scenario)
        self.close()
        self.env, self.fog = env, scenario.fog
        self._frame, self._orders = 0, list[Command]()
        self._known: dict[Any, Entity] = {}
        self._terrain: dict[tuple[int, int], str] = {}
        self._ending: dict[str, Value] = {each.name: 0 for each in ENDINGS}
        self._see(env.reset(seed=seed)[0])

    def observe(self) -> View:
        size = self.size or tuple(max(axis) + 1 for axis in zip(*self._terrain, strict=True))
        width, height = size if self._terrain else (0, 0)
        rows = [[self._terrain.get((x, y)) for x in range(width)] for y in range(height)]
        return View(self._frame, list(self._known.values()), size, self.fog, terrain=rows)

    def order(self, command: Command) -> None:
        self._orders.append(command)

    def run(self, frames: int) -> Frames:
        """The environment moves only in answer to a command."""
        before, orders, self._orders = dict(self._known), self._orders, []
        cells: dict[tuple[int, int], str] = {}
        for command in orders:
            if not any(self._ending.values()):
                observation, reward, terminated, truncated, _ = self.env.step(self.action(command))
                flags = (terminated, terminated and reward > 0, truncated and not terminated)
                self._ending = {a.name: int(flag) for a, flag in zip(ENDINGS, flags, strict=True)}
                cells |= self._see(observation)
        self._frame += 1
        changes = changes_between(before, self._known, self._frame)
        ended = [actor for actor in map(self.schema.actor, orders) if actor is not None]
        return Frames(self._frame, changes, ended, terrain=[(*xy, k) for xy, k in cells.items()])

    def close(self) -> None:
        if self.env is not None:
            self.env.close()
            self.env = None

    def _made(self, scenario: Scenario) -> Any:
        try:
            env = self.make(scenario)
        except ModuleNotFoundError as fault:
            raise GameError(f"{self.schema.game} needs {fault.name}; install it") from None
        commands, is_indexed = len(self.schema.commands), type(self).action is GymGame.action
        if is_indexed and getattr(env.action_space, "n", None) != commands:
            env.close()
            raise GameError(
                f"the schema has {commands} commands, but the action space is {env.action_space}; "
                "declare one for each action, in order, or override `action`"
            )
        return env

    def _see(self, observation: Any) -> Cells:
        """Takes an observation in, and gives the cells that are news.

        An entity that is not in sight stays as it was last seen, until its cell is seen without it.
        """
        role, player, cells = self.schema.role, self.schema.player, self.cells(observation)
        exists, visible = ([role[r]] if r in role else [] for r in ("existence", "visible"))
        entities = list(self.entities(observation))
        if not all(isinstance(e, Mapping) and "id" in e for e in entities):
            raise GameError('`entities` must give dicts with an id, as in [{"id": "self", "x": 0}]')
        seen = {e["id"]: dict.fromkeys(exists + visible, 1) | e for e in entities}
        own = seen.get(player, {"id": player})
        seen[player] = {n: v for n, v in own.items() if n not in exists + visible} | self._ending
        if limit := getattr(getattr(self.env, "spec", None), "max_episode_steps", None):
            seen[player][DEADLINE.name] = limit
        for entity, old in self._known.items():
            if entity not in seen:
                is_gone = not cells or tuple(map(old.get, self.schema.position)) in cells
                if ended := [name for name in visible + exists * is_gone if old[name]]:
                    seen[entity] = old | dict.fromkeys(ended, 0)
        self._known |= {entity: _plain(own) for entity, own in seen.items()}
        news = {
            (int(x), int(y)): k for (x, y), k in cells.items() if self._terrain.get((x, y)) != k
        }
        self._terrain |= news
        return news


def _plain(entity: Mapping[str, Any]) -> Entity:
    """With numpy's numbers, and truth values, as the protocol has them."""
    values = ((name, getattr(v, "item", lambda v=v: v)()) for name, v in entity.items())
    return {name: int(value) if isinstance(value, bool) else value for name, value in values}
