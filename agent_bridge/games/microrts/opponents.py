"""The bots in the engine's jars and the user's, and one of them at play."""

import threading
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

from jpype import JClass, JException

from drillmaster.agent_bridge.games.microrts.install import jars_in, started_engine
from drillmaster.kb.errors import InputError, pick

PATIENCE = 10  # seconds for one frame, after which a bot has hung; the client waits for 15
ANALYSIS = 1000  # milliseconds that it may take before the game
OUTSIDE = ("ai.socket.", "ai.jni.", "gui.")  # these wait for another program, or for a person


@cache
def _bots() -> dict[str, Any]:
    """Their constructors, by full and by short name. The user's jars have the first say on those."""
    found: dict[str, Any] = {}
    for jar in reversed(jars_in(started_engine())):
        for name in _classes_in(jar):
            if name not in found and (maker := _constructor(name)):
                found[name] = maker
                found.setdefault(name.rpartition(".")[2], maker)
    return found


def _classes_in(jar: Path) -> list[str]:
    try:
        with zipfile.ZipFile(jar) as archive:
            files = [name for name in archive.namelist() if name.endswith(".class")]
    except (OSError, zipfile.BadZipFile) as fault:
        raise InputError(f"{jar} cannot be read as a jar ({fault}); check the path") from None
    names = (name.removesuffix(".class").replace("/", ".") for name in files)
    return [name for name in names if "$" not in name and not name.startswith(OUTSIDE)]


def _constructor(name: str) -> Any:
    """Nothing of the class is run to find it."""
    base = JClass("ai.core.AI").class_
    with suppress(JException):  # it lacks that constructor, or a library
        if base.isAssignableFrom(kind := base.getClassLoader().loadClass(name)):
            return kind.getConstructor(JClass("rts.units.UnitTypeTable"))
    return None


def bot_named(name: object) -> Any:
    return _bots()[pick(name, _bots(), "opponent", ("opponent",))]


class Opponent:
    """It thinks in a thread of its own, which is left behind if it hangs."""

    def __init__(self, maker: Any, table: Any) -> None:
        self._maker, self._table, self._bot = maker, table, None
        self._questions: SimpleQueue[Callable[[], Any] | None] = SimpleQueue()
        self._answers: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def actions(self, player: int, game: Any) -> Any:
        """None if it threw or hung."""
        self._questions.put(lambda: self._think(player, game))
        try:
            return self._answers.get(timeout=PATIENCE)
        except Empty:
            return None

    def close(self) -> None:
        self._questions.put(None)

    def _think(self, player: int, game: Any) -> Any:
        if self._bot is None:
            self._bot = bot = self._maker.newInstance(self._table)
            if not game.getTime():
                bot.preGameAnalysis(game.clone(), ANALYSIS)
        assert self._bot is not None
        return self._bot.getAction(player, game)

    def _serve(self) -> None:
        JClass("java.lang.Thread").attachAsDaemon()
        while question := self._questions.get():
            try:
                self._answers.put(question())
            except JException:
                self._answers.put(None)
        JClass("java.lang.Thread").detach()
