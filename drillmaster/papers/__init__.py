"""Reruns the experiments of the papers behind the tactics, beside their published results.

Each module has `experiment(rerun)`, and `lines` and `draw` for its result.
"""

import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from drillmaster.files import File
from drillmaster.kb.errors import InputError, pick
from drillmaster.kb.events import Knowledge
from drillmaster.kb.state import ANY_TYPE
from drillmaster.knowledge import knowledge_for
from drillmaster.priors.rts.recipes import Recipes
from drillmaster.results import Lesson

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
    learn: Callable[..., Lesson]  # the API's, which is handed in since the API imports this

    def knowledge(self, *curricula: str, makes: Iterable[str] = ()) -> Knowledge:
        """What these curricula teach, or that of the given file, if it `makes` these types."""
        if self.kb:
            known = knowledge_for(self.kb)
            if known.schema.game != "skirmish" or not set(makes) <= set(Recipes(known).recipes):
                raise InputError(
                    f"{self.kb} knows too little; learn {' and '.join(curricula)} into it"
                )
            return known
        with tempfile.TemporaryDirectory() as folder:
            lessons = [self.learn(name, Path(folder, "a.kb"), seed=self.seed) for name in curricula]
        return lessons[-1].knowledge
