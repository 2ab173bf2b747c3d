"""The kinds of output file, and how each is told from a file of the user's.

A format with comments carries a checksum, so a file that was edited counts as the user's. The other
formats, and the files of release 0.2.0, are known by their exact layout.
"""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TextIO

import msgspec

from drillmaster.kb.trace_files import MAX_LINE

MAX_READ = 2**28
SEAL = "Written by Drillmaster, which replaces it unless it is edited:"
GIF_COMMENT = "A replay written by Drillmaster"


@dataclass(frozen=True)
class Kind:
    name: str
    has_layout: Callable[[TextIO], bool]
    comment: str = ""  # the form of a comment line, if the format has one

    def sealed(self, content: str) -> str:
        """The content, with its checksum before the last line."""
        if not self.comment:
            return content
        checksum = hashlib.sha256((self.name + content).encode()).hexdigest()[:12]
        at = content.rstrip().rfind("\n") + 1
        return f"{content[:at]}{self.comment.format(f'{SEAL} {checksum}')}\n{content[at:]}"

    def recognises(self, file: TextIO) -> bool:
        if self.comment and SEAL in (content := file.read(MAX_READ)):
            before, _, after = content.rpartition(SEAL)
            rest = before[: before.rfind("\n") + 1] + after.partition("\n")[2]
            return self.sealed(rest) == content
        file.seek(0)
        return self.has_layout(file)


def _layout(pattern: str) -> Callable[[TextIO], bool]:
    return lambda file: bool(re.fullmatch(pattern, file.read(MAX_READ)))


def _is_record(file: TextIO) -> bool:
    """One header, then traces with every field in order, and not a space or a comment."""
    keys = ["drillmaster", "schema"]
    for line in iter(lambda: file.readline(MAX_LINE), ""):
        try:
            data = msgspec.json.decode(line, type=dict)
        except (msgspec.DecodeError, RecursionError):
            return False
        fields = [key for key in data if key not in ("facts", "fact_changes")]  # 0.2.0 had neither
        if fields != keys or msgspec.json.encode(data).decode() + "\n" != line:
            return False
        keys = ["command", "entities", "size", "frame", "changes", "frames", "ended", "shared"]
    return True


_AND = r"\(and(\n {6}\([^;\n]*\))*\)"
_DOMAIN = (
    r"\(define \(domain \S+\)\n  \(:requirements :strips :typing[ :a-z-]*\)\n"
    r"(  \(:(types|constants) [^;\n]*\)\n)*"
    r"(  \(:(predicates|functions)(\n    \([^;()\n]*\))+\)\n)*"
    rf"(  \(:action \S+\n    :parameters \([^;\n]*\)\n    :precondition {_AND}\n    :effect {_AND}\)\n)*"
    r"\)\n"
)
_PROBLEM = (
    r"\(define \(problem map\) \(:domain \S+\)\n  \(:objects (\S+ - entity ?)*\)\n"
    rf"  \(:init(\n {{6}}\([^;\n]*\))*\)\n  \(:goal {_AND}\)\)\n"
)
_REPORT = (
    r'\s*<!doctype html>\n<html lang="en">\n<head>\n(<(meta|link) .*\n){4}'
    r"<title>(Drillmaster at play|What [^<]* knows)</title>\n"
    r"<style>:root \{ --ink: #1d2430; --quiet: #5d6778;(?s:.*)</script>\n</body>\n</html>\s*"
)
_PLOT = (
    r'<\?xml .*\n<!DOCTYPE svg .*\n.*\n<svg .* width="720pt" height="288pt" .*\n'
    r" <metadata>\n.*\n   <cc:Work>\n    <dc:type .*\n    <dc:format>.*\n   </cc:Work>\n"
    r"(?=(?s:.*)>(Maps where the commands differ|Lead in win rate, in points|Share of useful damage"
    r"|Hypervolume gained a second|retreat, fire)</text>)(?s:.*)</svg>\n"
)
_SCORES = (
    "row,method,executions,success,success_low,success_high,success_differing,"
    "success_differing_low,success_differing_high,calibration_error\n"
    r"((final|curve),[^,\n]+(,[\d.e-]*){8}\n)+"
)

RECORD = Kind("record", _is_record)
SCORES = Kind("table of scores", _layout(_SCORES))
REPORT = Kind("report", _layout(_REPORT), "<!-- {} -->")
PLOT = Kind("plot", _layout(_PLOT), "<!-- {} -->")
GIF = Kind("GIF", lambda file: (head := file.read(2000)).startswith("GIF") and GIF_COMMENT in head)
PLAN = Kind("plan", lambda _: False, "; {}")
PROBLEM = Kind("PDDL problem", _layout(_PROBLEM), "; {}")
DOMAIN = Kind("PDDL domain", _layout(rf"(; Left out: .*\n)+{_DOMAIN}"), "; {}")


def domain_like(content: str) -> Kind:
    """Release 0.2.0 put no mark on a domain that left nothing out: only its words show it ours."""

    def has_layout(file: TextIO) -> bool:
        old = file.read(MAX_READ)
        file.seek(0)
        is_same = old.split() == content.split() and bool(re.fullmatch(_DOMAIN, old))
        return is_same or DOMAIN.has_layout(file)

    return replace(DOMAIN, has_layout=has_layout)
