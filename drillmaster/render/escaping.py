"""Makes a name from a file safe to show."""

import re

# Control codes, what reorders or breaks a line, and a file name's bytes that are not UTF-8.
_CODES = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
CONTROLS = re.compile(rf"[\t\n{_CODES}]")
_BESIDE_LAYOUT = re.compile(rf"[{_CODES}]")


def visible(line: str) -> str:
    return CONTROLS.sub(_spelled, line)


def visible_lines(text: str) -> str:
    """Keeps line ends and tabs."""
    return _BESIDE_LAYOUT.sub(_spelled, text)


def _spelled(found: re.Match[str]) -> str:
    is_byte = "\udc80" <= found[0] <= "\udcff"
    return f"\\x{ord(found[0]) & 0xFF:x}" if is_byte else ascii(found[0])[1:-1]
