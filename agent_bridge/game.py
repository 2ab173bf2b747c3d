"""What a game written in Python fills in, and how one is found by name."""

import os
import pkgutil
import sys
from abc import ABC, abstractmethod
from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from typing import Any

from drillmaster.agent_bridge.protocol import Capability, Edit, Frames, View
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.relations import Command
from drillmaster.kb.scenario import Scenario, checked_scenario
from drillmaster.kb.schema import Schema


class Game(ABC):
    """One running game. The server checks scenarios, commands and edits on the schema first."""

    schema: Schema
    capabilities: tuple[Capability, ...] = ()

    @abstractmethod
    def load(self, scenario: Scenario, seed: int) -> None:
        """Starts the scenario afresh."""

    @abstractmethod
    def observe(self) -> View:
        """All that the player knows now."""

    @abstractmethod
    def order(self, command: Command) -> None:
        """Replaces the actor's order. One that cannot be carried out just ends in the next run."""

    @abstractmethod
    def run(self, frames: int) -> Frames:
        """Runs at most so many frames, stopping when an order ends or something new is seen.

        With `more` set in the result, the server asks again for the frames that are left.
        """

    def checked_scenario(self, data: dict[str, Any]) -> Scenario:
        return checked_scenario(data, self.schema)

    def close(self) -> None:  # noqa: B027
        """Frees what the game holds, when its connection ends."""

    def say(self, text: str) -> None:
        raise InputError(f"{self.schema.game} has no chat")

    def snapshot(self) -> Any:
        raise InputError(f"{self.schema.game} has no snapshots")

    def restore(self, snapshot: Any) -> None:
        raise InputError(f"{self.schema.game} has no snapshots")

    def edit(self, edit: Edit) -> None:
        raise InputError(f"{self.schema.game} has no edits")


def not_ours(actor: object) -> InputError:
    return InputError(f"you have no unit {actor}; command a unit whose owner is self")


def described(fault: Exception) -> str:
    """With the last line of the user's own code that it passed through."""
    from traceback import walk_tb

    place = ""
    for frame, line in walk_tb(fault.__traceback__):
        package, file = frame.f_globals.get("__name__", "").split(".")[0], frame.f_code.co_filename
        if package not in ("drillmaster", *sys.stdlib_module_names) and "site-packages" not in file:
            place = f"{os.path.basename(file)}:{line}: "
    return f"{place}{type(fault).__name__}: {fault}"


@cache
def _installed() -> Any:
    from importlib.metadata import entry_points  # slow to import

    return entry_points(group="drillmaster.games")


def installed_game(name: object) -> str:
    """The installed game's name in its own spelling."""
    return pick(name, sorted(_installed().names), "game")


def entry_point(name: str) -> str:
    """An installed game's `module:Class`."""
    point = _installed()[installed_game(name)]
    return f"{point.module}:{point.attr}"


def game_class(name: str) -> type[Game]:
    """An installed game, or `module:Class`, whose module is sought in the current folder first."""
    if ":" not in name:
        return installed_class(entry_point(name))
    try:
        found = pkgutil.resolve_name(_from_current_folder(name))
    except Exception as fault:  # whatever the user's module raises
        raise InputError(
            f"cannot load {name} ({described(fault)}); check the name and the module"
        ) from None
    return _checked(name, found)


def installed_class(point: str) -> type[Game]:
    return _checked(point, pkgutil.resolve_name(point))


def _checked(name: str, found: object) -> type[Game]:
    if not (isinstance(found, type) and issubclass(found, Game)):
        raise InputError(f"{name} is not a game; make it a subclass of drillmaster.Game")
    return found


def _from_current_folder(name: str) -> str:
    """Imports the module of `name` if the current folder holds it, and says what it is called now."""
    folder, top = os.getcwd(), name.partition(":")[0].partition(".")[0]
    sys.path.append(folder)  # last, so that its other files cannot replace what we import
    here = PathFinder.find_spec(top, [folder])
    if top == "drillmaster" or not (here and here.origin):
        return name
    usual = find_spec(top)
    if usual and usual.origin == here.origin:
        return name
    # A `platform.py` or `lark.py` leaves its name to the library. A package, such as the checkout
    # of an installed game, takes it if it can, since its files import each other by it.
    is_free = top not in sys.modules and top not in sys.stdlib_module_names
    alias = top if is_free and here.submodule_search_locations else f"_here_{top}"
    spec = spec_from_file_location(alias, here.origin)
    assert spec and spec.loader
    sys.modules[alias] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[alias])
    return alias + name.removeprefix(top)
