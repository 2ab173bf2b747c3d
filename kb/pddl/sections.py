"""Cuts a trajectory file into its sections, such as (:state ...), without holding it in memory.

Files run to hundreds of megabytes, so the work is left to a few string methods: every section
starts at a colon, and no name has one.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from drillmaster.kb.errors import InputError

MAX_SECTION = 16 * 2**20
BLOCK = 2**20
EXPECTED = "expected a trajectory, as in (:trajectory (:state ...) (:action ...) ...)"

_COMMENT = re.compile(r";[^\n]*")
_OPENING = re.compile(r"\s*\(\s*(:?trajectory|:?observation|)\s*\(\s*")
_KEYWORD = re.compile(r"[^\s()]*")
_NEGATION = re.compile(r"\(\s*not\s*\(")


class Sections:
    """Yields each keyword with the text inside its section, in lower case."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.form = ""  # "observation", "trajectory" or none: the word that the file opens with
        self._lines, self._pieces, self._at = 0, [""], 0

    @property
    def line(self) -> int:
        """Where the latest section starts."""
        return 1 + self._lines + "".join(self._pieces[: self._at]).count("\n")

    def __iter__(self) -> Iterator[tuple[str, str]]:
        pieces = self._split()
        opening, last = next(pieces)
        if opening.strip() == "(" and not last:
            word, last = next(pieces)
            opening += f":{word}"
        if last or not (found := _OPENING.fullmatch(opening)):
            raise InputError(EXPECTED)
        self.form = found[1].lstrip(":")
        for piece, last in pieces:
            found = _KEYWORD.match(piece)
            keyword, text = found[0] if found else "", piece.rstrip()
            inside = text[len(keyword) : -1].rstrip()
            if text[-1:] != (")" if last else "(") or inside[-1:] != ")":
                raise unclosed(keyword)
            yield keyword, inside[:-1]

    def has_negation(self) -> bool:
        return any("not" in block and _NEGATION.search(block) for block in self._blocks())

    def _split(self) -> Iterator[tuple[str, bool]]:
        """The text between colons, and whether it is the last."""
        rest = ""
        for block in self._blocks():
            self._lines = self.line - 1
            if "operator" in (text := rest + block):
                text = text.replace("operator:", ":action").replace("operators:", ":actions")
            *self._pieces, rest = text.split(":")
            self._at = 0
            for piece in self._pieces:
                yield piece, False
                self._at += 1
            if len(rest) > MAX_SECTION:
                raise InputError(
                    f"a state is larger than {MAX_SECTION >> 20} MB; use a smaller map"
                )
        yield rest, True

    def _blocks(self) -> Iterator[str]:
        """They end with a line, if lines are of any sane length, so that no comment is cut."""
        with self.path.open(encoding="utf-8-sig", errors="replace") as file:
            while block := file.read(BLOCK):
                block = (block + file.readline(MAX_SECTION)).lower()
                yield _COMMENT.sub("", block) if ";" in block else block


def unclosed(keyword: str) -> InputError:
    return InputError(
        f"this :{keyword[:40]} is not a list of (...) that is closed;"
        " check its parentheses, and whether the file is cut short"
    )


def items(keyword: str, text: str) -> list[str]:
    """What is inside each pair of a section's outer parentheses."""
    text = text.strip()
    if "\n" in text or "\t" in text or "  " in text or ")(" in text or not text.isascii():
        text = " ".join(text.replace(")(", ") (").split())
    if not text:
        return []
    if text[0] != "(" or text[-1] != ")":
        raise unclosed(keyword)
    return text[1:-1].split(") (")
