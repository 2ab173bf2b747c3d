"""A PDDL file as its name and sections."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from drillmaster.kb.errors import InputError, prefixed
from drillmaster.kb.formulas import word
from drillmaster.kb.syntax import Node, parse, read_text


@dataclass(frozen=True)
class PddlFile:
    root: Node
    name: str
    sections: dict[str, list[Node]]  # by keyword

    def items(self, keyword: str) -> list[Node]:
        return [item for section in self.sections.get(keyword, ()) for item in section.parts[1:]]

    def refuse_all_but(self, *keywords: str) -> None:
        for keyword, found in self.sections.items():
            if keyword not in keywords:
                raise found[0].error(f"({keyword} ...) is not supported; remove it")


@contextmanager
def opened(path: Path, kind: str) -> Iterator[PddlFile]:
    """A domain or a problem. An error in the block is given the file's name."""
    remedy = f"give a {kind} file"
    if not (source := read_text(path)).strip():
        raise InputError(f"{path}: the file is empty; {remedy}")
    with prefixed(f"{path}: "):
        root = parse(source)
        if word(root) != "define" or len(root.parts) < 2 or word(root.parts[1]) != kind:
            raise root.error(f"expected (define ({kind} NAME) ...); {remedy}")
        sections: dict[str, list[Node]] = {}
        for section in root.parts[2:]:
            if not section.parts:
                example = ":predicates" if kind == "domain" else ":init"
                raise section.error(f"expected a section such as ({example} ...)")
            sections.setdefault(word(section), []).append(section)
        yield PddlFile(root, word(root.parts[1], 1), sections)
