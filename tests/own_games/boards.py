"""What the further games add to turns: facts, terrain, new entities and edits."""

from drillmaster import Frames, View

from .turns import TurnBased


class Board(TurnBased):
    """Its facts and terrain never change."""

    capabilities = ("edit",)

    def load(self, scenario, seed):
        super().load(scenario, seed)
        self.facts = [
            tuple(fact.strip("()").split()) if isinstance(fact, str) else tuple(fact[:-1])
            for fact in scenario.facts or ()
        ]
        self.rows = scenario.terrain

    def observe(self):
        things = list(self.things.values())
        return View(self.frame, things, self.size, facts=self.facts, terrain=self.rows)

    def run(self, frames):
        run = super().run(frames)
        return Frames(run.frame, [each for each in run.changes if each[2] != "id"], run.ended)

    def edit(self, edit):
        for name in edit.remove:
            self.things.pop(name, None)
        for unit in edit.place:
            self.things[unit["id"]] = self.defaults(unit["type"]) | unit
        self.things["self"] |= edit.resources
        self.facts = [fact for fact in self.facts if all(n in self.things for n in fact[1:])]
