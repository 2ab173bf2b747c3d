"""A small game with no positions, snapshots or edits."""

from drillmaster.agent_bridge.game import Game
from drillmaster.agent_bridge.protocol import Frames, View
from drillmaster.kb.schema import Attribute, EntityType, Parameter, Schema, Signature

BOX = Parameter("box", "actor")


class Boxes(Game):
    """A dial turns only while its box is open. `jam` looks as if it set the dial, but sets 7."""

    schema = Schema(
        "boxes",
        (EntityType("box"),),
        (Attribute("open", "flag", settable=True), Attribute("dial", settable=True)),
        (
            Signature("lift", (BOX,)),
            Signature("shut", (BOX,)),
            Signature("turn", (BOX, Parameter("to", "number"))),
            Signature("jam", (BOX, Parameter("to", "number"))),
        ),
        rivals=(),
    )

    def load(self, scenario, seed):
        self.boxes = {box["id"]: {"open": 0, "dial": 0, **box} for box in scenario.units}
        self.frame, self.orders = 0, []

    def observe(self):
        return View(self.frame, list(self.boxes.values()))

    def order(self, command):
        self.orders.append(command)

    def run(self, frames):
        self.frame += 1
        changes, orders, self.orders = [], self.orders, []
        for name, box, *to in orders:
            if name in ("lift", "shut"):
                changes.append((self.frame, box, "open", int(name == "lift")))
            elif self.boxes[box]["open"]:
                changes.append((self.frame, box, "dial", to[0] if name == "turn" else 7))
        for _, box, attribute, value in changes:
            self.boxes[box][attribute] = value
        return Frames(self.frame, changes, [order[1] for order in orders])
