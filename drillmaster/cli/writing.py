"""Commands that help to write scenarios and curricula."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from drillmaster import api
from drillmaster.agent_bridge.protocol import TIMEOUT
from drillmaster.cli.common import Connect, Json, Seed, Timeout, app
from drillmaster.cli.terminal import emit
from drillmaster.kb.errors import InputError


@app.command()
def new(
    file: Annotated[Path, Argument(help="The file to write.")],
    kind: Annotated[str, Option(metavar="curriculum|map")] = "curriculum",
    json: Json = False,
) -> None:
    """Write a curriculum or a map to start from."""
    api.new(file, kind)
    emit(json, {"file": str(file)}, [f"Wrote {file}."])


@app.command()
def check(
    files: Annotated[list[str], Argument(metavar="FILE...", help="Scenarios and curricula.")],
    json: Json = False,
    connect: Connect = None,
    timeout: Timeout = TIMEOUT,
) -> None:
    """Check files without running them."""
    problems = api.check(files, connect=connect, timeout=timeout)
    emit(json, problems, [f"{file}: {'faulty' if bad else 'ok'}" for file, bad in problems.items()])
    if faults := list(filter(None, problems.values())):
        raise InputError("\nerror: ".join(faults))


@app.command(name="maps")
def write_maps(
    folder: Annotated[Path, Argument(help="Where to write them.")],
    like: Annotated[
        str, Option(metavar="CURRICULUM", help="Gives the types and sizes.")
    ] = "combat",
    count: Annotated[int, Option(min=1, max=100_000)] = 10,
    json: Json = False,
    seed: Seed = 0,
) -> None:
    """Write random scenario files."""
    paths = [str(path) for path in api.write_maps(folder, like=like, count=count, seed=seed)]
    emit(json, {"maps": paths}, paths)
