"""The running game: a private home folder, one process, and its HTTP interface on loopback."""

import http.client
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec

from drillmaster.kb.errors import GameError

VERSION = "0.0.26"  # later ones have other units and buildings
PATCH = 64  # metres
MOST_PATCHES = 17
START_SECONDS = 60
NOBODY = 65534  # the game declines to run as root
OFFLINE = """userreport.enabledversion = "0"
userreport.url_upload = ""
lobby.server = ""
lobby.stun.enabled = "false"
lobby.stun.server = ""
modio.v1.baseurl = ""
"""
FLAT_MAP = """<?xml version="1.0" encoding="UTF-8"?>
<Scenario version="7">
<Terrain patches="{patches}" texture="blackness" priority="0" height="4096"/>
<ScriptSettings><![CDATA[{{"Name": "flat", "PlayerData": [{{"Civ": "athen"}}, {{"Civ": "athen"}}]}}]]></ScriptSettings>
<Entities/>
</Scenario>
"""


def script(name: str) -> str:
    return files(__package__).joinpath(f"{name}.js").read_text(encoding="utf-8")


def executable() -> str | None:
    return shutil.which("pyrogenesis", path=os.environ.get("PATH", "") + os.pathsep + "/usr/games")


class Engine:
    """Stopped, and its folder removed, when it is collected or the program ends."""

    def __init__(self) -> None:
        user: dict[str, Any] = {}
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        program = _checked_program(user)
        home = Path(tempfile.mkdtemp(prefix="drillmaster-0ad-"))
        _furnish(home)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        if user:
            for path in (home, *home.rglob("*")):
                os.chown(path, NOBODY, NOBODY)
        options = [
            "-mod=public",
            "-mod=drillmaster",
            "-autostart=scenarios/flat2",
            "-autostart-nonvisual",
        ]
        options += ["-autostart-disable-replay", f"--rl-interface=127.0.0.1:{self._port}"]
        quiet = subprocess.DEVNULL
        environment = {"HOME": str(home), "PATH": os.environ.get("PATH", "")}
        self._process = subprocess.Popen(
            [program, *options],
            stdin=quiet,
            stdout=quiet,
            stderr=quiet,
            env=environment,
            cwd=home,
            **user,
        )
        self._stop, self._closing = (
            weakref.finalize(self, _stop, self._process, home),
            threading.Lock(),
        )
        self._wait_for_port()

    def close(self) -> None:
        with self._closing:  # a second caller must not return, and exit, before the first is done
            self._stop()

    def post(self, path: str, body: str) -> Any:
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=START_SECONDS)
        try:
            connection.request("POST", path, body.encode())
            return msgspec.json.decode(connection.getresponse().read())
        except (OSError, http.client.HTTPException, msgspec.DecodeError) as fault:
            raise GameError(f"0 A.D. stopped answering ({fault}); run this again") from None
        finally:
            connection.close()

    def _wait_for_port(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as link:
                if link.connect_ex(("127.0.0.1", self._port)) == 0:
                    return
            time.sleep(0.05)
        raise GameError(
            "0 A.D. did not open its interface; check that `pyrogenesis` starts by itself"
        )


def _checked_program(user: dict[str, Any]) -> str:
    if sys.platform in ("win32", "darwin"):  # there it would not find the mod in its private home
        raise GameError("0 A.D. can be driven only on Linux; serve it there, and use --connect")
    program = executable()
    if program is None:
        raise GameError(
            f"0 A.D. is not installed; install version {VERSION} (`apt install 0ad`), with pyrogenesis on the PATH"
        )
    said = subprocess.run([program, "-version"], capture_output=True, timeout=START_SECONDS, **user)
    found = re.search(r"Pyrogenesis (\d+(\.\d+)*)", said.stdout.decode(errors="replace"))
    if (version := found[1] if found else "unknown") != VERSION:
        raise GameError(
            f"the version of {program} is {version}; install 0 A.D. {VERSION}, and put it first on the PATH"
        )
    return program


def _furnish(home: Path) -> None:
    mod = home / ".local/share/0ad/mods/drillmaster"
    about = {
        "name": "drillmaster",
        "version": "1",
        "label": "Drillmaster",
        "description": "Flat maps",
        "dependencies": [],
    }
    contents = {
        home / ".config/0ad/config/user.cfg": OFFLINE,
        mod / "mod.json": msgspec.json.encode(about).decode(),
        mod / "simulation/components/ZzDrillmaster.js": script("rules"),  # loaded last
        **{
            mod / f"maps/scenarios/flat{n}.xml": FLAT_MAP.format(patches=n)
            for n in range(2, MOST_PATCHES + 1)
        },
    }
    for path, content in contents.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")


def _stop(process: "subprocess.Popen[bytes]", home: Path) -> None:
    process.kill()
    process.wait()
    shutil.rmtree(home, ignore_errors=True)
