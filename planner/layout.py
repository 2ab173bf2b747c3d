"""Lays a part of a circuit out in arrays, with a state as a string of bytes: numbers, then bits."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import accumulate, chain
from typing import TypeAlias

import numpy as np

from drillmaster.kb.relations import Value
from drillmaster.kb.state import Ground
from drillmaster.planner import kernels as k
from drillmaster.planner.circuit import FALSE, TRUE, Circuit

Key: TypeAlias = bytes  # a state


class Layout:
    def __init__(
        self, circuit: Circuit, roots: Iterable[int], binary: Collection[int] = ()
    ) -> None:
        """`binary` are the fluents that are always 0 or 1."""
        self.circuit = circuit
        live = sorted(circuit.below([FALSE, TRUE, *roots], set()))
        fluents = [node for node in live if node in circuit.fluents]
        self.fluents = sorted(fluents, key=binary.__contains__)
        constants = [node for node in live if node in circuit.constants]
        gates = [node for node in live if circuit.gates[node].op > k.CONSTANT]
        self.nodes = [*self.fluents, *constants, *gates]
        self.place = place = {node: at for at, node in enumerate(self.nodes)}
        self.gates = k.Gates(
            integers(circuit.gates[node].op for node in self.nodes),
            *lists([[place[n] for n in circuit.gates[node].operands] for node in self.nodes]),
        )
        self._first_gate = len(self.nodes) - len(gates)
        self._order = np.arange(len(self.nodes), dtype=np.int32)
        self.values = np.zeros(len(self.nodes))
        codes = [circuit.code(circuit.constants[node]) for node in constants]
        self.values[len(fluents) : self._first_gate] = codes
        self.numbers = sum(node not in binary for node in fluents)
        self._bytes = 8 * self.numbers + (len(fluents) - self.numbers + 7) // 8
        self._buffer, self._views = self.buffer()
        self._loaded: Key | None = None
        self.size = len(self.nodes) + len(self.gates.operands)

    def places(self, nodes: Iterable[int]) -> k.Array:
        return integers(map(self.place.__getitem__, nodes))

    def buffer(self) -> tuple[bytearray, tuple[k.Array, k.Array]]:
        """Room for a state, with views of its numbers and its bits."""
        whole = np.frombuffer(room := bytearray(self._bytes), np.uint8)
        return room, (whole[: 8 * self.numbers].view(float), whole[8 * self.numbers :])

    def key(self, values: Iterable[Value | None]) -> Key:
        """The state in which the fluents have these values."""
        codes = np.array(list(map(self.circuit.code, values)), float) + 0.0  # no negative zero
        bits = np.packbits(codes[self.numbers :] > 0, bitorder="little")
        return bytes(codes[: self.numbers].tobytes() + bits.tobytes())

    def load(self, key: Key) -> bool:
        """Gives every node its value in the state. False if they had it already."""
        if key == self._loaded:
            return False
        self._buffer[:] = self._loaded = key
        k.unpack(*self._views, len(self.fluents), self._first_gate, self.values)
        k.compute(self.gates, self.values, self._order, self._first_gate, len(self.nodes))
        return True


def integers(values: Iterable[int]) -> k.Array:
    return np.fromiter(values, np.int32)


def starts(groups: Iterable[Collection[object]]) -> k.Array:
    return integers(accumulate(map(len, groups), initial=0))


def lists(groups: Sequence[Collection[int]]) -> tuple[k.Array, k.Array]:
    """Where each list starts, and all their members."""
    return starts(groups), integers(chain.from_iterable(groups))


def tables(groups: Sequence[Collection[Sequence[int]]], width: int) -> tuple[k.Array, k.Array]:
    """The same for lists of rows."""
    cells = chain.from_iterable(chain.from_iterable(groups))
    return starts(groups), integers(cells).reshape(-1, width)


def evaluated(circuit: Circuit, node: int, fluents: Callable[[Ground], Value | None]) -> float:
    """The value of one node."""
    if node in circuit.constants:
        return circuit.code(circuit.constants[node])
    layout = Layout(circuit, [node])
    layout.load(layout.key(fluents(circuit.fluents[each]) for each in layout.fluents))
    return float(layout.values[layout.place[node]])
