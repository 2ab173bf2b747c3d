"""What there is to produce with, read once from a draft, and the jobs that a goal calls for."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from drillmaster.kb.relations import HUGE, Id
from drillmaster.planner.plan import Step
from drillmaster.priors.rts.battlefield import gap_between, hostiles_in
from drillmaster.priors.rts.drafts import Draft, stock_of
from drillmaster.priors.rts.fights.forecast import Variant
from drillmaster.priors.rts.fights.laws import WAITS
from drillmaster.priors.rts.fights.model import model_of
from drillmaster.priors.rts.outlook import Outlook
from drillmaster.priors.rts.planning.rehearsal import Rehearsal
from drillmaster.priors.rts.recipes import Recipe, Recipes

PER_TARGET = 2  # gatherers that a scarce target has room for
TRIAL_ROUNDS = 5  # that are rehearsed, to see whether a target is safe
FAR = 2.5  # times the quickest round: a target slower than that is left for later


class Impossible(Exception):
    """The goal cannot be produced from what there is."""


@dataclass
class Unit:
    entity: Id
    kind: str
    ready_at: float = 0
    free_at: float = 0
    stock: str | None = None  # that it is gathering


class ProductionState:
    def __init__(self, recipes: Recipes, draft: Draft) -> None:
        self.recipes, self.state = recipes, draft.state
        state, self.player = draft.state, draft.state.schema.player
        self.now = max((step.start or 0 for step in draft.steps), default=0)
        self.stocks = {name: state.get(self.player, name) or 0 for name in state.schema.stocks}
        self.pending: list[tuple[float, str, float]] = []  # stocks that steps under way will give
        self.units = {e: Unit(e, state.get(e, "type")) for e in state.ready(self.player)}
        self.others = Counter(
            (state.get(e, "type"), owner)
            for e in state.living()
            if (owner := state.by_role(e, "owner", self.player)) != self.player
        )
        self._frames: dict[Recipe, float] = {}
        self._targets: dict[Recipe, list[Id]] = {}
        self._hostiles = hostiles_in(state)
        self._allow_for(draft)

    def _allow_for(self, draft: Draft) -> None:
        for step in draft.steps:
            end = (step.start or 0) + step.frames
            if step.made in self.units:
                self.units[step.made].ready_at = self.units[step.made].free_at = end
            for unit in filter(None, map(self.units.get, step.actors(self.state.schema))):
                unit.stock, unit.free_at = stock_of(step), 0 if stock_of(step) else end
            for effect in step.effects if end > self.now else ():
                if effect[0] == "increase" and effect[1][0] in self.stocks:
                    self.stocks[effect[1][0]] -= effect[2]
                    self.pending.append((end, effect[1][0], effect[2]))

    def frames(self, recipe: Recipe) -> float:
        """How long a job, or one round at a source's best target, is expected to take."""
        if recipe not in self._frames:
            targets = self.targets(recipe) or self._sites(recipe) or [None]
            self._frames[recipe] = max(1, min(self.frames_at(recipe, target) for target in targets))
        return self._frames[recipe]

    def frames_at(self, recipe: Recipe, target: Id | None) -> float:
        duration = recipe.event.duration
        if isinstance(duration, int | float):
            return duration
        actors = [u.entity for u in self.units.values() if u.kind in recipe.actors] or list(
            self.units
        )
        command = recipe.command(actors[0], target, self.state.position(actors[0]))
        frames = Outlook(self.recipes.knowledge, self.state, command).value(duration)
        return frames if frames and frames < HUGE / 100 else recipe.event.usual_frames

    def targets(self, source: Recipe) -> list[Id]:
        """Those at which a gatherer would be hurt least."""
        if source not in self._targets:
            state, hostile = self.state, set(self._hostiles)
            found = [e for e in state.living() if state.get(e, "type") in source.targets]
            found = [e for e in found if e not in hostile and state.by_role(e, "ready", True)]
            safety = {target: self._safety(source, target) for target in found}
            self._targets[source] = [e for e in found if safety[e] == max(safety.values())]
        return self._targets[source]

    def _safety(self, source: Recipe, target: Id) -> tuple[float, float]:
        """The life that it keeps, or the time that it lasts. Enemies that hunt are the same for all."""
        state, model = self.state, model_of(self.recipes.knowledge)
        workers = [unit.entity for unit in self.units.values() if unit.kind in source.actors]
        if not (workers and self._hostiles and state.position(target)):
            return 1, 0
        worker = min(workers, key=lambda unit: gap_between(state, unit, target))
        way = gap_between(state, worker, target)
        if all(
            gap_between(state, e, target) > 2 * way + 2 * model.alertness(e, state)
            for e in self._hostiles
        ):
            return 1, 0
        command, frames = source.command(worker, target, None), self.frames_at(source, target)
        step = Step(command, effects=(source.effect,), frames=frames, start=0)
        lives = ((state.schema.role["existence"], worker),)
        trip = Rehearsal(model, state, lives, TRIAL_ROUNDS * frames, True)
        result = trip.played([step], Variant(WAITS))
        return result.life, 0 if result.life else result.frames

    def places(self, source: Recipe) -> list[Id]:
        """A target for each gatherer that the near ones have room for, the quickest first."""
        rounds = {target: max(1, self.frames_at(source, target)) for target in self.targets(source)}
        near = [target for target in rounds if rounds[target] <= FAR * min(rounds.values())]
        return sorted(near, key=rounds.__getitem__) * PER_TARGET

    def is_scarce(self, source: Recipe) -> bool:
        """Whether its targets hold only so much, and so cannot take any number of gatherers."""
        return any(self.state.get(target, source.product) for target in self.targets(source))

    def _sites(self, source: Recipe) -> list[Id | None]:
        """Where a target that is yet to be made would stand: on what making it uses up."""
        makers = filter(None, map(self.recipes.by_product.get, source.targets))
        return [
            e for r in makers for kind, owner in r.uses_up for e in self.state.ready(owner, kind)
        ]

    def jobs(
        self, wanted: dict[str, float], reserves: dict[str, float], invest: dict[str, int]
    ) -> list[Recipe]:
        """What must be made to have so many of each type: first what others need, then the rest."""
        jobs: list[Recipe] = []
        have = Counter(unit.kind for unit in self.units.values())

        def need(kinds: tuple[str, ...], number: float, above: tuple[str, ...]) -> None:
            missing = number - sum(have[kind] for kind in kinds)
            if missing <= 0:
                return
            kind = next((k for k in kinds if k in self.recipes.by_product and k not in above), None)
            if kind is None:
                raise Impossible
            prepare(self.recipes.by_product[kind], (*above, kind))
            missing = number - sum(have[kind] for kind in kinds)
            jobs.extend([self.recipes.by_product[kind]] * int(missing))
            have[kind] += int(missing)

        def prepare(recipe: Recipe, above: tuple[str, ...]) -> None:
            need(recipe.actors, 1, above)
            for (kind, owner), number in recipe.requires.items():
                if owner == self.player:
                    need((kind,), number, above)
            if recipe.targets and not self.targets(recipe):
                need(recipe.targets, 1, above)

        for kind, number in wanted.items():
            if have[kind] < number:
                prepare(self.recipes.by_product[kind], (kind,))
        early = len(jobs)
        for kind, number in (*invest.items(), *wanted.items()):
            need((kind,), number, ())
        made = len(jobs)
        for name, source in self.recipes.sources.items():
            if (
                sum(job.costs.get(name, 0) for job in jobs) + reserves.get(name, 0)
                > self.stocks[name]
            ):
                prepare(source, ())
        return jobs[:early] + jobs[made:] + jobs[early:made]
