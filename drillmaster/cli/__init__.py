"""The command line: a thin layer over the API."""

import io
import sys

from drillmaster.cli import learning, looking, playing, serving, tactics, writing  # noqa: F401
from drillmaster.cli.common import BAD_INPUT, GAME_FAILED, app
from drillmaster.cli.terminal import Escaped
from drillmaster.kb.errors import GameError, InputError


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8")  # whatever the locale
    sys.stderr = sys.stderr and Escaped(sys.stderr)
    try:
        app(prog_name="drillmaster")
    except (InputError, GameError, OSError) as fault:  # the last, if the output itself has no room
        print(f"error: {fault}", file=sys.stderr)
        sys.exit(GAME_FAILED if isinstance(fault, GameError) else BAD_INPUT)
