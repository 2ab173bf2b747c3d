"""Reruns the experiments of the papers behind the tactics, beside their published results.

Each module has `experiment(rerun)`, and `lines` and `draw` for its result.
"""

import tempfile
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from drillmaster import api
from drillmaster.files import File
from kb.errors import InputError, pick
from kb.events import Knowledge
from kb.state import ANY_TYPE

WON = ("=", ("count", ANY_TYPE, "enemy"), 0)


def paper_named(name: str) -> ModuleType:
    name = pick(name, ("targeting", "kiting", "forces", "cooperation"), "tactic")
    if name in ("targeting", "cooperation") and not find_spec("pymoo"):
        raise InputError(f"{name} needs an extra; run `pip install '.[tactics]'` in the checkout")
    return import_module(f"{__name__}.{name}")


@dataclass(frozen=True)
class Rerun:
    seed: int
    games: int | None  # by default, as many as the experiment calls for
    jobs: int | None
    kb: File | None

    def knowledge(self, *curricula: str) -> Knowledge:
        """That of the given file, or else what these curricula teach."""
        if self.kb:
            return api.load(self.kb)
        with tempfile.TemporaryDirectory() as folder:
            lessons = [api.learn(name, Path(folder, "a.kb"), seed=self.seed) for name in curricula]
        return lessons[-1].knowledge
