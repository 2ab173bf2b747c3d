"""The files that one call writes. Each may replace only an earlier output of its kind."""

from collections.abc import Callable, Iterable, Mapping
from itertools import permutations
from os import PathLike
from pathlib import Path

from drillmaster.files.kinds import Kind
from drillmaster.files.paths import File, check_writable, is_same, real, write_whole, writing
from drillmaster.kb.errors import InputError


class Outputs:
    """Make it before the work, so that a refusal costs nothing and changes nothing."""

    def __init__(self, files: Mapping[Kind, File | None], inputs: Iterable[object]) -> None:
        self.paths = {kind: Path(file) for kind, file in files.items() if file is not None}
        self.inputs = [Path(each) for each in inputs if isinstance(each, str | PathLike)]
        for kind in self.paths:
            self._check(kind)
        for (kind, path), (other, place) in permutations(self.paths.items(), 2):
            if is_same(path, place) or real(path) in real(place).parents:
                raise InputError(
                    f"{path} is needed for both the {kind.name} and the {other.name}; "
                    "give each a name of its own"
                )

    def write(self, kind: Kind, content: Callable[[], str | bytes]) -> None:
        """Does nothing if that output was not asked for."""
        if path := self.paths.get(kind):
            made = content()
            sealed = made if isinstance(made, bytes) else kind.sealed(made)
            self._check(kind)  # the user may have saved something there meanwhile
            write_whole(path, sealed, self.inputs)

    def _check(self, kind: Kind) -> None:
        with writing(path := self.paths[kind]):
            check_writable(path, self.inputs)
            if not (path.exists() and path.stat().st_size):
                return
            with path.open(encoding="utf-8", errors="replace") as file:
                if not kind.recognises(file):
                    raise InputError(
                        f"{path} exists, and is not a {kind.name} as Drillmaster wrote it; "
                        "choose another name to write to, or remove the file"
                    )
