"""A knight fights monsters by turns. Blows may miss, potions heal, and each monster answers."""

from drillmaster import Attribute, EntityType, Parameter, Schema, Signature

from .turns import TurnBased, is_a

FIGHTERS = {
    "knight": {"max_hp": 20},
    "goblin": {"max_hp": 8, "attack": 2},
    "troll": {"max_hp": 18, "attack": 4},
}
MONSTERS = ("goblin", "troll")
KNIGHT, TARGET = Parameter("knight", "actor"), Parameter("monster", "entity")


class Fight(TurnBased):
    schema = Schema(
        game="fight",
        types=tuple(EntityType(name, values) for name, values in FIGHTERS.items()),
        attributes=(
            Attribute("owner", "name", "owner"),
            Attribute("alive", "flag", "existence"),
            Attribute("hp", role="life", limit="max_hp", settable=True),
            Attribute("max_hp"),
            Attribute("attack"),
            Attribute("potions", role="stock"),
        ),
        commands=(
            Signature("jab", (KNIGHT, TARGET)),
            Signature("smash", (KNIGHT, TARGET)),
            Signature("drink", (KNIGHT,)),
        ),
        example={
            "units": [
                {"id": 1, "type": "knight", "owner": "self"},
                {"id": 2, "type": "troll", "owner": "enemy"},
            ]
        },
    )

    def defaults(self, kind):
        return {"alive": 1, "hp": FIGHTERS[kind]["max_hp"]}

    def blow(self, target, chance, damage):
        if self.rng.random() < chance:
            target["hp"] = max(0, target["hp"] - damage)
            target["alive"] = int(target["hp"] > 0)

    def world(self):
        for monster in self.all(*MONSTERS):
            for knight in self.all("knight")[:1]:
                self.blow(knight, 0.6, FIGHTERS[monster["type"]]["attack"])

    def do_jab(self, knight, monster):
        if is_a(knight, "knight") and is_a(monster, *MONSTERS):
            self.blow(monster, 0.9, 3)

    def do_smash(self, knight, monster):
        if is_a(knight, "knight") and is_a(monster, *MONSTERS):
            self.blow(monster, 0.6, 7)

    def do_drink(self, knight):
        if is_a(knight, "knight") and self.things["self"]["potions"]:
            self.things["self"]["potions"] -= 1
            knight["hp"] = min(20, knight["hp"] + 10)

    @staticmethod
    def random_map(rng):
        kinds = rng.choice([["goblin"], ["troll"], ["troll"], ["goblin"] * 2, ["goblin", "troll"]])
        foes = [{"id": f"foe{n}", "type": kind, "owner": "enemy"} for n, kind in enumerate(kinds)]
        knight = {"id": "kay", "type": "knight", "owner": "self", "hp": rng.randint(5, 20)}
        goal = ("and", ("alive", "kay"), *(("not", ("alive", foe["id"])) for foe in foes))
        return {"units": [knight, *foes], "resources": {"potions": rng.randint(0, 4)}}, goal

    def script(self, goal):
        while foes := self.all(*MONSTERS):
            if self.things["kay"]["hp"] <= 8 and self.things["self"]["potions"]:
                yield ("drink", "kay")
            else:
                yield ("jab" if foes[0]["hp"] <= 3 else "smash", "kay", foes[0]["id"])
