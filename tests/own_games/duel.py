"""A mage's fight: accuracy less evasion, armour, elemental weaknesses, mana, and foes that answer."""

from drillmaster import Attribute, EntityType, Parameter, Schema, Signature

from .boards import Board
from .turns import is_a

STATS = ("max_hp", "attack", "armour", "accuracy", "evasion")
FIGHTERS = {
    "mage": dict(zip(STATS, (30, 6, 1, 95, 10), strict=True)),
    "bat": dict(zip(STATS, (8, 3, 0, 90, 45), strict=True)) | {"weakness": "ice"},
    "wolf": dict(zip(STATS, (14, 5, 1, 80, 15), strict=True)) | {"weakness": "fire"},
    "golem": dict(zip(STATS, (22, 7, 4, 60, 0), strict=True)) | {"weakness": "ice"},
}
FOES = ("bat", "wolf", "golem")
SPELL, SPELL_COST, HEAL, HEAL_COST = 5, 3, 12, 4
MAGE, FOE = Parameter("mage", "actor", "mage"), Parameter("foe", "entity")


class Duel(Board):
    schema = Schema(
        game="duel",
        types=tuple(EntityType(name, values) for name, values in FIGHTERS.items()),
        attributes=(
            Attribute("owner", "name", "owner"),
            Attribute("alive", "flag", "existence"),
            Attribute("hp", role="life", limit="max_hp", settable=True),
            Attribute("mana", settable=True),
            Attribute("weakness", "name"),
            *map(Attribute, STATS),
        ),
        commands=(
            Signature("strike", (MAGE, FOE)),
            Signature("cast", (MAGE, FOE, Parameter("element", "choice", choices=("fire", "ice")))),
            Signature("heal", (MAGE,)),
        ),
        example={
            "units": [
                {"id": "mia", "type": "mage", "owner": "self"},
                {"id": "foe", "type": "wolf", "owner": "enemy"},
            ]
        },
    )

    def defaults(self, kind):
        return {"alive": 1, "hp": FIGHTERS[kind]["max_hp"]} | ({} if kind in FOES else {"mana": 10})

    def blow(self, attacker, target):
        a, b = FIGHTERS[attacker["type"]], FIGHTERS[target["type"]]
        if self.rng.randrange(100) < a["accuracy"] - b["evasion"]:
            hurt(target, max(1, a["attack"] - b["armour"]))

    def world(self):
        for foe in self.all(*FOES):
            for mage in self.all("mage")[:1]:
                self.blow(foe, mage)

    def do_strike(self, mage, foe):
        if is_a(mage, "mage") and is_a(foe, *FOES):
            self.blow(mage, foe)

    def do_cast(self, mage, foe, element):
        if is_a(mage, "mage") and is_a(foe, *FOES) and mage["mana"] >= SPELL_COST:
            mage["mana"] -= SPELL_COST
            hurt(foe, SPELL * (2 if FIGHTERS[foe["type"]]["weakness"] == element else 1))

    def do_heal(self, mage):
        if is_a(mage, "mage") and mage["mana"] >= HEAL_COST:
            mage["mana"] -= HEAL_COST
            mage["hp"] = min(FIGHTERS["mage"]["max_hp"], mage["hp"] + HEAL)

    @staticmethod
    def random_map(rng):
        kinds = rng.choices(FOES, k=rng.randint(1, 2))
        foes = [{"id": f"foe{n}", "type": kind, "owner": "enemy"} for n, kind in enumerate(kinds)]
        mage = {"id": "zed", "type": "mage", "owner": "self"}
        mage |= {"hp": rng.randint(8, 30), "mana": rng.randint(3, 16)}
        goal = ("and", ("alive", "zed"), *(("not", ("alive", foe["id"])) for foe in foes))
        return {"units": [mage, *foes]}, goal

    def script(self, goal):
        mage = self.things["zed"]
        while foes := self.all(*FOES):
            if mage["hp"] <= 7 and mage["mana"] >= HEAL_COST:
                yield ("heal", "zed")
            elif mage["mana"] >= SPELL_COST and (foes[0]["hp"] > 4 or len(foes) == 1):
                yield ("cast", "zed", foes[0]["id"], FIGHTERS[foes[0]["type"]]["weakness"])
            else:
                yield ("strike", "zed", foes[0]["id"])


def hurt(target, damage):
    target["hp"] = max(0, target["hp"] - damage)
    target["alive"] = int(target["hp"] > 0)
