"""The learned laws of a fight, with guesses from the attributes for whatever has not been met."""

from functools import cached_property
from typing import Any, NamedTuple

from drillmaster.kb.schema import Schema
from drillmaster.kb.state import State
from drillmaster.priors.rts.fights import form as f
from drillmaster.priors.rts.fights.damage import PLAIN, POOLS, attribute_of, guessed_damage
from drillmaster.priors.rts.fights.form import Values

UNNAMED, RIVAL = "", "rival"  # an opponent that the game does not name, and one that it says plays


class Stance(NamedTuple):
    """What an opponent has its units do unprovoked."""

    onset: str = "never"
    quarry: str = "nearest"


WAITS = Stance()
HUNTS = [Stance("always", quarry) for quarry in f.CHOICES[:3]]
STRANGER = dict.fromkeys([*HUNTS, Stance("alarmed"), WAITS], 0.2)  # before any stage with it


def opponent_in(state: State) -> str:
    player = state.schema.player
    return str(
        state.by_role(player, "opponent", RIVAL if state.by_role(player, "contested") else UNNAMED)
    )


class Laws:
    def __init__(self, schema: Schema, values: Values) -> None:
        self.schema, self.values = schema, values
        self._damage: dict[tuple[str, str, str], float] = {}

    def declared(self, role: str, kind: str) -> float:
        return attribute_of(self.schema, self.schema.role.get(role, PLAIN), kind)

    def trait(self, name: str, kind: str) -> Any:
        """What was learned of the type; else what the attribute that goes with it suggests."""
        if (name, kind) in self.values:
            return self.values[name, kind]
        for key, ratio in self.values.items():
            if key[:2] == ("like", name):
                return ratio * attribute_of(self.schema, key[2], kind)
        match name:
            case "notice":
                ratio = self.trait("reach", kind) / (self.declared("reach", kind) or 1)
                return max(self.declared(name, kind) * min(1, ratio), self.trait("reach", kind))
            case "splash":  # half of a blow is taken to reach as far as is declared
                return 2 * self.declared(name, kind)
            case _ if name in f.SHARED:
                return self.rule(name)
            case "armed":
                return float(self.damage(kind, kind) > 0)
            case "radius" if self.declared("width", kind):
                return 0.0
        return {"accuracy": 1.0, "temper": "fights"}.get(name) or self.declared(name, kind)

    def rule(self, name: str) -> Any:
        if (name,) not in self.values and name == "glance":
            glances = (self.declared(name, kind) for kind in self.schema.type_values)
            return max(1, next(glances, 1) if name in self.schema.role else 1)
        return self.values.get((name,), f.RULES[name])

    def damage(self, striker: str, victim: str, pool: str = POOLS[0]) -> float:
        """Of one blow."""
        if (key := (pool, striker, victim)) not in self._damage:
            known = self.values.get(key)
            self._damage[key] = known or guessed_damage(self.schema, self.values, *key)
        return self._damage[key]

    def rate(self, striker: str, victim: str) -> float:
        """Damage a frame."""
        return self.damage(striker, victim) / max(1.0, float(self.trait("period", striker)))

    def conduct(self, name: str) -> str:
        signature = self.schema.command[name]
        if signature.tactic:
            return f.TACTICS[name]
        if signature.variable("type"):
            return "rests"
        usual = "visits" if signature.variable("entity") else "walks"
        is_aimed = signature.variable("entity") or signature.variable("x")
        return str(self.values.get(("conduct", name), usual if is_aimed else "rests"))

    def stances(self, state: State) -> dict[Stance, float]:
        """How the opponent may behave, with the chance of each way; the likeliest first."""
        name = opponent_in(state)
        return self._stances.get(name) or ({WAITS: 1.0} if name == UNNAMED else STRANGER)

    @cached_property
    def _stances(self) -> dict[str, dict[Stance, float]]:
        found: dict[str, dict[Stance, float]] = {}
        laws = [(key, chance) for key, chance in self.values.items() if key[0] == "stance"]
        for (_, name, *stance), chance in sorted(laws, key=lambda law: -law[1]):
            found.setdefault(name, {})[Stance(*stance)] = chance
        return found
