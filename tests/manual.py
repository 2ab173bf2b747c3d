"""Reads the manual's examples, and runs its sessions as a user would."""

import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml
from conftest import cli

from drillmaster.curricula.curriculum import find_curriculum

ROOT = Path(__file__).parent.parent


def blocks(page, language, section=None):
    text = (ROOT / page).read_text(encoding="utf-8")
    if section:
        text = text.split(f"\n## {section}\n")[1].split("\n## ")[0]
    return re.findall(rf"```{language}\n(.*?)```", text, re.S)


def follow(page, folder, section=None, learned=None, stages=None):
    """Each call must exit as its comment says, and print the lines that stand under it.

    A curriculum in `learned` is copied from that file, since learning it again would take long.
    With `stages`, a shipped one is cut down to those whose names start so.
    """
    folder, address = Path(folder), None
    for block in blocks(page, "yaml", section):
        if named := re.match(r"# (\S+)\n", block):
            (folder / named[1]).write_text(block)
    calls = re.findall(
        r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(blocks(page, "console", section)), re.M
    )
    assert calls
    with ExitStack() as stack:
        for line, quoted in calls:
            match shlex.split(line, comments=True):
                case "cd", name:
                    folder /= name
                case "node", script, _, "&":
                    address = _served(script, folder, stack)
                case "drillmaster", "learn", name, "--kb", kb if name in (learned or ()):
                    shutil.copy(learned[name], folder / kb)
                case "drillmaster", "learn", name, *rest if stages:
                    course = yaml.safe_load(find_curriculum(name).read_text())
                    course["stages"] = [s for s in course["stages"] if s["name"].startswith(stages)]
                    (folder / "short.yaml").write_text(yaml.safe_dump(course))
                    assert cli("learn", "short.yaml", *rest, cwd=folder).returncode == 0, line
                case "drillmaster", *words, "&":
                    call = [sys.executable, "-m", "drillmaster", *words, "--port", "0"]
                    assert _first_line(call, folder, stack).startswith(quoted.split(":")[0])
                case words:
                    assert words[0] == "drillmaster"
                    words = (address if w.startswith("127.0.0.1:") else w for w in words[1:])
                    done = cli(*words, cwd=folder)
                    assert done.returncode == line.endswith("# exits with 1"), (line, done.stderr)
                    printed = " ".join(done.stdout.split())
                    for each in quoted.splitlines():
                        assert " ".join(each.split()) in printed, line


def _served(script, folder, stack):
    """On a free port, in place of the manual's."""
    if not shutil.which("node"):
        pytest.skip("needs node")
    return _first_line(["node", script, "0"], folder, stack)


def _first_line(call, folder, stack):
    agent = stack.enter_context(subprocess.Popen(call, cwd=folder, stdout=subprocess.PIPE))
    stack.callback(agent.kill)
    return agent.stdout.readline().decode().strip()
