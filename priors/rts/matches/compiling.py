"""Compiles the events of primitive commands into the numbers of the forward model.

It reads no name and no formula. It asks the events what would come of each command in tiny states, and
the answers tell whether that is a walk, a blow, a taking, a giving or a making, and with what numbers.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, combinations_with_replacement
from typing import Any, NamedTuple

from msgspec.structs import replace

from drillmaster.kb.events import Event, Knowledge
from drillmaster.kb.relations import Value, atoms
from drillmaster.kb.schema import TERRAIN, Schema
from drillmaster.kb.state import Ground, State
from drillmaster.planner.plan import Prediction
from drillmaster.planner.successors import successors
from drillmaster.priors.rts.matches.learning import Variant, narrow_schema
from drillmaster.priors.rts.matches.records import DRAWS, GIVE, MAKE, STRIKE, TAKE, WALK
from drillmaster.priors.rts.matches.rules import Kind, Rules

ACTOR, OTHER = 1, 2
PLENTY = 1000  # of life, of a stock, or in a source
HERE = 20  # both coordinates of the actor, and the longest reach


class Probe(NamedTuple):
    variant: Variant
    ground: str
    other: tuple[str, str] | None = None  # the type and owner of the target
    load: int = 0
    offset: tuple[int, int] = (0, 1)


def rules_of(knowledge: Knowledge) -> Rules:
    return _Compiler(knowledge).rules()


class _Compiler:
    def __init__(self, knowledge: Knowledge) -> None:
        self._schema = schema = narrow_schema(knowledge.schema)
        events = [e for e in knowledge.events if e.success and e.command in schema.command]
        self._variants: dict[Variant, list[Event]] = defaultdict(list)
        for event in events:
            for variant in self._variants_of(event):
                self._variants[variant].append(_trusted(event, schema))
        role, given = schema.role, knowledge.schema.type_values
        full = knowledge.schema.attribute[role["life"]].limit or ""
        kinds = [Kind(life=int(values.get(full, 1))) for values in given.values()]
        numbers = {name: n for n, name in enumerate(given)}
        self._rules = Rules(numbers, kinds, {}, set(), role["stock"], role["load"])

    def rules(self) -> Rules:
        for variant, events in self._variants.items():
            kind = self._rules.kinds[self._rules.numbers[variant.actor]]
            frames = max([1, *(e.duration for e in events if isinstance(e.duration, int | float))])
            for probe in self._probes(variant):
                if verb := self._read(probe, kind, round(frames)):
                    self._rules.verbs[variant.command] = verb
        return self._rules

    def _variants_of(self, event: Event) -> Iterator[Variant]:
        """Those that its preconditions do not rule out."""
        signature, types = self._schema.command[event.command], list(self._schema.type_values)
        actor, product = ("type", signature.variable("actor")), signature.variable("type")

        def allowed(quantity: object) -> list[Any]:
            needs = [p for p in event.preconditions if p.quantity == quantity]
            return [kind for kind in types if all(need.holds(kind) for need in needs)]

        for kind in allowed(actor):
            yield from (
                Variant(event.command, kind, p) for p in (allowed(product) if product else [None])
            )

    def _probes(self, variant: Variant) -> Iterator[Probe]:
        schema = self._schema
        if not schema.command[variant.command].variable("entity"):
            yield from (Probe(variant, ground) for ground in schema.terrain)
            return
        neutral = next(
            o for o in reversed(schema.owners) if o not in (schema.player, *schema.rivals)
        )
        for kind in schema.type_values:
            for owner, load in ((schema.rivals[0], 0), (neutral, 0), (schema.player, 1)):
                yield Probe(variant, schema.terrain[0], (kind, owner), load)

    def _read(self, probe: Probe, kind: Kind, frames: int) -> int:
        """Enters what the probe shows, and returns its verb; 0 if it shows nothing."""
        rules, role, player = self._rules, self._schema.role, self._schema.player
        outcomes = self._outcomes(probe)
        changes: dict[Ground, Any] = next((o.changes for o in outcomes if o.changes), {})
        other = rules.numbers[probe.other[0]] if probe.other else 0
        stock = changes.get((role["stock"], player), PLENTY) - PLENTY
        if made := next((fluent[1] for fluent in changes if fluent[0] == "type"), None):
            product = rules.numbers[changes["type", made]]
            kind.make[product], new = frames, rules.kinds[product]
            new.price, new.maker = -int(stock), rules.numbers[probe.variant.actor]
            new.life = int(changes.get((role["life"], made)) or new.life)
            return MAKE
        if changes.get((role["y"], ACTOR)) == HERE + 1:
            kind.walk = frames
            rules.floors.add(probe.ground)
            return WALK
        if amount := not probe.load and changes.get((role["load"], ACTOR)):
            kind.take, kind.amount, rules.kinds[other].is_source = frames, int(amount), True
            return TAKE
        if stock > 0:
            kind.give, rules.kinds[other].is_depot = frames, True
            return GIVE
        if any(damage := self._damage(outcomes)) and probe.other and probe.other[1] != player:
            kind.strike, kind.damage[other] = frames, damage
            kind.reach = kind.reach or self._reach(probe)
            return STRIKE
        return 0

    def _damage(self, outcomes: list[Prediction]) -> list[int]:
        """Equally likely amounts, from the least up."""
        life, exists = ((self._schema.role[role], OTHER) for role in ("life", "existence"))
        dealt = []
        for outcome in outcomes:
            left: Any = outcome.changes.get(life, PLENTY) if outcome.changes.get(exists, 1) else 0
            dealt.append((0 if left is None else round(PLENTY - left), outcome.probability))
        dealt.sort()
        bounds = list(accumulate(share for _, share in dealt))
        draws = ((draw + 0.5) / DRAWS * bounds[-1] for draw in range(DRAWS))
        return [dealt[sum(bound < draw for bound in bounds)][0] for draw in draws]

    def _reach(self, probe: Probe) -> int:
        """The square of the distance up to which every blow lands."""
        reach = 1
        offsets = combinations_with_replacement(range(HERE), 2)
        for gap, offset in sorted((a * a + b * b, (a, b)) for a, b in offsets)[2:]:
            if not any(self._damage(self._outcomes(probe._replace(offset=offset)))):
                break
            reach = gap
        return reach

    def _outcomes(self, probe: Probe) -> list[Prediction]:
        schema, role = self._schema, self._schema.role
        name, actor, product = probe.variant
        aim = (HERE + probe.offset[0], HERE + probe.offset[1])
        units = [(ACTOR, (actor, schema.player), (HERE, HERE), probe.load)]
        units += [(OTHER, probe.other, aim, 0)] if probe.other else []
        entities: list[dict[str, Value]] = [{"id": schema.player, role["stock"]: PLENTY}]
        for key, what, place, load in units:
            amounts = {
                role["life"]: PLENTY,
                role["stock"]: PLENTY * (key == OTHER),
                role["load"]: load,
            }
            entities.append(
                schema.fresh(key, *what) | amounts | dict(zip(schema.position, place, strict=True))
            )
        state = State.of(schema, entities, (2 * HERE + 1, 2 * HERE + 1))
        state.facts = {(TERRAIN, HERE, HERE): schema.terrain[0], (TERRAIN, *aim): probe.ground}
        events = tuple(self._variants[probe.variant])
        return successors(
            Knowledge(schema, events), state, schema.order(name, ACTOR, OTHER, aim, product)
        )


def _trusted(event: Event, schema: Schema) -> Event:
    """What has harmed only some types so far is taken to harm the others too."""
    harms = {schema.role["life"], schema.role["existence"]} & {*atoms(event.effects)}
    if not harms or {schema.role["load"], schema.role["stock"]} & {*atoms(event.effects)}:
        return event
    kept = (p for p in event.preconditions if p.confirmed or "type" not in atoms(p.relation))
    return replace(event, preconditions=tuple(kept))
