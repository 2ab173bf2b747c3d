"""The command line: a thin layer over the API."""

import sys

from drillmaster.cli import learning, looking, playing, serving, tactics  # noqa: F401
from drillmaster.cli.common import BAD_INPUT, GAME_FAILED, app
from kb.errors import GameError, InputError


def main() -> None:
    try:
        app(prog_name="drillmaster")
    except (InputError, GameError) as fault:
        print(f"error: {fault}", file=sys.stderr)
        sys.exit(BAD_INPUT if isinstance(fault, InputError) else GAME_FAILED)
