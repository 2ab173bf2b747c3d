"""What a player knows of its teammate: the units that it sees, and what has been announced."""

from dataclasses import dataclass, field

from drillmaster.kb.errors import InputError
from drillmaster.kb.relations import Id
from drillmaster.kb.state import Point
from drillmaster.kb.syntax import parse


@dataclass
class Teammate:
    """It announces `(defend)`, `(ready)` to attack, or `(attack X Y)`."""

    stance: str = "defend"
    target: Point | None = None
    squad: list[Id] = field(default_factory=list)
    buildings: list[Id] = field(default_factory=list)

    def hear(self, announcement: str) -> None:
        """Anything else is just talk."""
        try:
            said = parse(announcement).expression()
        except InputError:
            return
        match said:
            case ("defend" | "ready" as stance,):
                self.stance, self.target = stance, None
            case ("attack", int() | float() as x, int() | float() as y):
                self.stance, self.target = "attack", (x, y)
