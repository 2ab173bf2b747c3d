"""An event as a reader takes it in: one short sentence, then each part in words and as a relation."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from drillmaster.kb import terms as t
from drillmaster.kb.events import OTHERWISE, Event, Knowledge, Precondition
from drillmaster.kb.relations import Expr, Relation, atoms, is_variable, subject, text
from drillmaster.kb.schema import Schema
from drillmaster.priors.genres import is_rts
from drillmaster.priors.rts.provenance import detects_effect, offers_quantity
from drillmaster.render.english import phrases
from drillmaster.render.english.glossary import meanings
from drillmaster.render.english.terms import listed

MAX_WORDS = 30  # of a headline
RESULT_WORDS = 14  # of them, for the effects
NESTED = ("when", "forall", "probabilistic")


@dataclass(frozen=True)
class Part:
    words: str
    relations: tuple[Expr, ...]
    notes: tuple[str, ...] = ()


class Reading:
    def __init__(self, event: Event, schema: Schema) -> None:
        self.event, self.schema = event, schema
        self.terms = {} if OTHERWISE in event.preconditions else meanings(schema, [event])

    @cached_property
    def headline(self) -> str:
        return headline(self.event, self.schema)

    @property
    def needs(self) -> list[Part]:
        needs = (p for p in self.event.preconditions if p != OTHERWISE)
        return [self._need(p) for p in needs if not is_trivial(p, self.event, self.schema)]

    @property
    def trivial(self) -> list[Part]:
        needs = self.event.preconditions
        return [self._need(p) for p in needs if is_trivial(p, self.event, self.schema)]

    @property
    def effects(self) -> list[Part]:
        return self._results(self.event.effects)

    @property
    def prevented(self) -> list[Part]:
        return [Part(part.words, part.relations) for part in self._results(self.event.prevents)]

    @property
    def searched(self) -> str:
        """What it says itself, without the words that stand on every event."""
        parts = (*self.needs, *self.trivial, *self.effects, *self.prevented)
        said = (f"{part.words} {text(part.relations)}" for part in parts)
        return " ".join((phrases.command_of(self.event), self.headline, *said))

    def _need(self, need: Precondition) -> Part:
        notes = (
            f"the bound is uncertain by ±{need.spread:.0%}" * bool(need.spread),
            "unconfirmed: no failure shows that it matters" * (not need.confirmed),
            "offered by the prior" * offers_quantity(need.quantity, self.schema),
        )
        said = phrases.need(need, self.event, self.schema)
        return Part(said, (need.relation,), tuple(filter(None, notes)))

    def _results(self, effects: tuple[Relation, ...]) -> list[Part]:
        """Effects that read alike, such as a move's x and y, are one part."""
        said: dict[str, list[Relation]] = {}
        for effect in effects:
            said.setdefault(phrases.result(effect, self.event, self.schema), []).append(effect)
        note = ("detected by the prior",)
        return [
            Part(phrase, tuple(own), note * detects_effect(own[0], self.event, self.schema))
            for phrase, own in said.items()
        ]


def is_trivial(need: Precondition, event: Event, schema: Schema) -> bool:
    """A success is presumed to need that its entities exist, and are of the types that they were."""
    head = need.quantity[0] if isinstance(need.quantity, tuple) else None
    is_plain = head == t.TYPE or (head == schema.role.get("existence", "") and need.op == ">=")
    return event.success and bool(event.command) and is_plain and not need.confirmed


def headline(event: Event, schema: Schema) -> str:
    """Parts that do not fit are counted, so that it never passes for the whole rule."""
    if OTHERWISE in event.preconditions:
        return "Where no success event applies, nothing happens."
    often = (
        "" if event.probability >= 0.9 else "often, " if event.probability >= 0.5 else "sometimes, "
    )
    needs = [p for p in event.preconditions if not is_trivial(p, event, schema)]
    if event.effects:  # which name the type that is made
        needs = [p for p in needs if not (is_rts(schema) and is_variable(p.quantity))]
    start = often + gist(event, schema, RESULT_WORDS if needs else MAX_WORDS - 5)
    needs.sort(key=lambda need: (not need.confirmed, _is_price(need, event)))
    said = [phrases.need(need, event, schema, alone=not needs[1:]) for need in needs]
    room = MAX_WORDS - len(start.split()) - 1
    kept = said if _size(said) <= room else _fitting(said, room - 5)
    if left := len(said) - len(kept):
        noun = "more condition" if kept else "condition"
        kept.append(f"{phrases.counted(left, noun)} hold{'s' * (left == 1)}")
    whole = f"{start} if {listed(kept)}" if kept else start
    return f"{whole[0].upper()}{whole[1:]}."


def gist(event: Event, schema: Schema, room: int = RESULT_WORDS) -> str:
    """What it chiefly does."""
    ranked = sorted(event.effects, key=lambda effect: _rank(effect, schema))
    chief = [effect for effect in ranked if _rank(effect, schema) == _rank(ranked[0], schema)]
    said = list(dict.fromkeys(phrases.result(_bare(effect), event, schema) for effect in chief))
    if not said:
        wanted = event.prevents and phrases.result(event.prevents[0], event, schema)
        return f"it is not so that {wanted}" if wanted else "nothing happens"
    kept, cases = _fitting(said, room), [e for e in ranked if e[0] in NESTED]
    if not kept or (cases and chief[0] in cases and kept != said):  # one case of many would mislead
        changed = phrases.changed(event, schema)
        return f"{listed(changed[:3] + ['more'] * (len(changed) > 3))} may change"
    is_part = kept != said or (cases and chief[0] not in cases)
    return listed(kept) + " first" * bool(event.prevents) + " (and more)" * bool(is_part)


def _bare(effect: Relation) -> Relation:
    """Without the limit of a fixed amount, which is only its range."""
    is_fixed = effect[0] in ("increase", "decrease") and not isinstance(effect[2], tuple)
    return effect[:3] if is_fixed else effect


def _rank(effect: Relation, schema: Schema) -> int:
    """Last come a price, what depends on more, a mere record, and the values of a new entity."""
    if effect[0] == "create" or (effect[0] == "increase" and effect[1][0] == "count"):
        return 0
    if effect[0] in NESTED:
        return 3
    head = subject(effect)[0]
    is_record = head in schema.attribute and schema.attribute[head].role == "milestone"
    if is_record or head == "near" or "?new" in atoms(effect):
        return 4
    is_put_away = head in schema.position and effect[0] == "=" and effect[2] == -1  # off the map
    return 2 if is_put_away or (effect[0] == "decrease" and head in schema.stocks) else 1


def _is_price(need: Precondition, event: Event) -> bool:
    return any(effect[:2] == ("decrease", need.quantity) for effect in event.effects)


def _size(said: list[str]) -> int:
    return len(listed(said).split())


def _fitting(said: list[str], room: int) -> list[str]:
    kept: list[str] = []
    for phrase in said:
        kept += [phrase] if _size([*kept, phrase]) <= room else []
    return kept


def common_needs(knowledge: Knowledge) -> list[Precondition]:
    """Those of over half of the commands, if there are many commands."""
    pairs = dict.fromkeys((e.command, p) for e in knowledge.events for p in e.preconditions)
    half = max(4, len(knowledge.executions) / 2)
    return [need for need, number in Counter(p for _, p in pairs).items() if number > half]


def rule(event: Event) -> str:
    """On one line, as `diff` prints it."""
    needs, result = " ".join(map(str, event.preconditions)), " ".join(map(text, event.effects))
    instead = f", preventing {' '.join(map(text, event.prevents))}" if event.prevents else ""
    odds = phrases.odds(event.probability) if event.formula is None else text(event.formula)
    name = f"{phrases.command_of(event)}, {'success' if event.success else 'fail'} {odds}"
    return f"{name}: {needs or 'always'} -> {result or 'nothing'}{instead}"


def origin(schema: Schema) -> str:
    if not is_rts(schema):
        return "Every precondition, effect and number below was learned; no prior supplied any."
    return (
        "The RTS prior, which is built in, offered the quantities and detects the effects that are "
        "marked so. Which of them matter, and every bound and probability, was learned."
    )
