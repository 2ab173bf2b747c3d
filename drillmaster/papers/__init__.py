"""Reruns the experiments of the papers behind the tactics, beside their published results.

Each module has `experiment(rerun)`, and `lines` and `draw` for its result.
"""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from drillmaster.api import learn
from drillmaster.api.knowledge import knowledge_for
from drillmaster.files.paths import File
from drillmaster.kb.errors import InputError, missing_extra, pick
from drillmaster.kb.events import Knowledge
from drillmaster.kb.state import ANY_TYPE
from drillmaster.priors.rts.recipes import Recipes

WON = ("=", ("count", ANY_TYPE, "enemy"), 0)


def tactics(
    name: str,
    *,
    games: int | None = None,
    kb: File | None = None,
    jobs: int | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Reruns a paper's experiment: targeting, kiting, forces or cooperation."""
    result: dict[str, Any] = paper_named(name).experiment(Rerun(seed, games, jobs, kb))
    return result


def paper_named(name: str) -> ModuleType:
    name = pick(name, ("targeting", "kiting", "forces", "cooperation"), "tactic")
    if name in ("targeting", "cooperation") and not find_spec("pymoo"):
        raise InputError(missing_extra(name, "tactics"))
    return import_module(f"{__name__}.{name}")


@dataclass(frozen=True)
class Rerun:
    seed: int
    games: int | None  # by default, as many as the experiment calls for
    jobs: int | None
    kb: File | None

    def knowledge(self, *curricula: str, makes: Iterable[str] = ()) -> Knowledge:
        """What these curricula teach, or that of the given file, if it `makes` these types."""
        if self.kb:
            known = knowledge_for(self.kb)
            if known.schema.game != "skirmish" or not set(makes) <= set(Recipes(known).by_product):
                raise InputError(
                    f"{self.kb} knows too little; learn {' and '.join(curricula)} into it"
                )
            return known
        with tempfile.TemporaryDirectory() as folder:
            lessons = [learn(name, Path(folder, "a.kb"), seed=self.seed) for name in curricula]
        return lessons[-1].knowledge
