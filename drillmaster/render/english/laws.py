"""The laws of a fight: tables of each type's numbers, and the rules in plain words."""

from collections.abc import Iterator
from typing import NamedTuple

from drillmaster.kb.events import Knowledge, Law
from drillmaster.priors.rts.fights.damage import ONE, PLAIN, POOLS
from drillmaster.priors.rts.fights.form import values_of
from drillmaster.priors.rts.fights.laws import RIVAL, UNNAMED, Laws
from drillmaster.render.english.phrases import initials

CONDUCTS = {
    "walks": "walks to the point and never strikes",
    "marches": "walks to the point, and fights what it notices on the way",
    "visits": "walks up to the target",
    "pursues": "goes for its target alone",
}
TEMPERS = {
    "fights": "attacks",
    "stands": "stands and strikes",
    "flees": "flees when hit",
    "endures": "does nothing",
}
TRAITS = {"speed": "Speed", "reach": "Reach", "notice": "Notice", "period": "Period"}
AT_LEAST = "at_least"  # the law of a blow that has only been seen to kill
CHOICES = {
    "nearest": "the nearest",
    "weakest": "the one with least life",
    "central": "the one nearest to their centre",
    "farthest": "the farthest",
    "strongest": "the one with most life",
    "fiercest": "the one that would hurt it most",
    "first": "the first on the map",
}
SHARED = {
    "wind_up": "The first blow of a {} takes {:.0%} of its period.",
    "on_the_move": "A {} does {:.0%} of its damage to a unit that is moving.",
}
ONSETS = {
    "never": "stay where they are",
    "alarmed": "wait until one is in a fight, and then all go for {}",
    "always": "all go for {}",
}


class Table(NamedTuple):
    caption: str
    rows: list[list[str]]  # the headings first


def conduct(knowledge: Knowledge, command: str) -> Iterator[str]:
    for law in knowledge.laws:
        if (law.name, *law.about) == ("conduct", command):
            yield f"In a fight, the unit {CONDUCTS[str(law.value)]}."


def tables(knowledge: Knowledge) -> list[Table]:
    """None, unless a blow has been seen."""
    model, pairs = _model(knowledge), _pairs(knowledge)
    return [_traits(model, pairs), _blows(model, pairs)] if pairs else []


def sentences(knowledge: Knowledge) -> Iterator[str]:
    if pairs := _pairs(knowledge):
        model = _model(knowledge)
        yield from _rules(model)
        yield from (_stance(law) for law in knowledge.laws if law.name == "stance")
        yield from (said for kind in _strikers(pairs) for said in _remarks(model, kind))
        yield from (_formula(model, pool) for pool in POOLS if ("soak", pool) in model.values)


def _model(knowledge: Knowledge) -> Laws:
    return Laws(knowledge.schema, values_of(knowledge.laws))


def _pairs(knowledge: Knowledge) -> list[tuple[str, ...]]:
    """Each striker with each victim that it was seen to hit."""
    return [law.about for law in knowledge.laws if law.name in (POOLS[0], AT_LEAST)]


def _strikers(pairs: list[tuple[str, ...]]) -> list[str]:
    return sorted({striker for striker, _ in pairs})


def _traits(model: Laws, pairs: list[tuple[str, ...]]) -> Table:
    rows = [
        [
            kind,
            *(_number(model.trait(name, kind)) for name in TRAITS),
            TEMPERS[model.trait("temper", kind)],
        ]
        for kind in _strikers(pairs)
    ]
    return Table(
        "A unit moves its speed in a frame, reacts to enemies within its notice, and strikes "
        "within its reach once in a period of so many frames.",
        [["Type", *TRAITS.values(), "Left alone, it"], *rows],
    )


def _blows(model: Laws, pairs: list[tuple[str, ...]]) -> Table:
    def blow(striker: str, victim: str) -> str:
        if (key := (POOLS[0], striker, victim)) in model.values:
            return _number(model.values[key])
        least = model.values.get((AT_LEAST, striker, victim))
        return "-" if least is None else f"{_number(least)}+"

    strikers, short = _strikers(pairs), initials(kind.name for kind in model.schema.types)
    victims = sorted({kind for pair in pairs for kind in pair})
    rows = [[f"{v} ({short[v]})", *(blow(s, v) for s in strikers)] for v in victims]
    marks = {cell[-1] for row in rows for cell in row[1:]}
    caption = (
        f"The {model.schema.lives[0]} that the row's type loses to one blow of the column's."
        + " A dash stands for a blow not yet seen." * ("-" in marks)
        + " With a plus it is at least so much, since every blow killed." * ("+" in marks)
    )
    return Table(caption, [["Victim", *(short[kind] for kind in strikers)], *rows])


def _number(value: float) -> str:
    return f"{round(value, 1):g}" if value >= 1 else f"{value:.2g}"


def _remarks(model: Laws, kind: str) -> Iterator[str]:
    if (accuracy := model.trait("accuracy", kind)) < 1:
        where = " at its full reach" * bool(model.rule("scatter"))
        yield f"A {kind} lands {accuracy:.0%} of its blows{where}."
    for name, sentence in SHARED.items():
        if (share := model.trait(name, kind)) != model.rule(name):
            yield sentence.format(kind, share)
    if splash := model.trait("splash", kind):
        whom = "enemies" if model.trait("spares", kind) else "friend and foe"
        yield f"The blows of a {kind} splash onto {whom}, fading out at {splash:g}."
    for name, life in zip(("healing", "recharge"), model.schema.lives, strict=False):
        if (rate := model.trait(name, kind)) > 0:
            yield f"A {kind} regains {_number(rate)} {life} a frame."


def _formula(model: Laws, pool: str) -> str:
    def product(weight: float, own: str, other: str) -> str:
        names = [f"its {own}"] * (own != ONE) + [f"the victim's {other}"] * (other != ONE)
        size = f"{abs(weight):.2g}"
        return f"{'-' if weight < 0 else '+'} {' * '.join([size] * (size != '1') + names) or 1}"

    terms = [product(w, *key[2:]) for key, w in model.values.items() if key[:2] == ("term", pool)]
    soak, life = model.values["soak", pool], model.schema.lives[POOLS.index(pool)]
    amount = " ".join(terms).removeprefix("+ ")
    if soak != PLAIN:
        less = f" less the victim's {soak} for each hit" * (soak != ONE)
        amount = f"its declared blow{less}" + f", times ({amount})" * (amount != "1")
    own = any(key[:2] == ("factor", pool) for key in model.values)
    factor = ", with a factor for each type that has struck" * own
    return f"A blow not yet seen is guessed to cost this much {life}: {amount}{factor}."


def _rules(model: Laws) -> Iterator[str]:
    rule = model.rule
    when = f"every {rule('glance'):g} frames" if rule("glance") > 1 else "on every frame"
    delay = f", and acts {rule('delay'):g} frames later" * (rule("delay") > 0)
    march = "; one on the march acts at once" * bool(rule("alert"))
    yield f"A unit at rest looks for a target {when}{delay}{march}."
    theirs = rule("their_choice")
    whom = f"A unit of ours takes {CHOICES[rule('choice')]}, and an enemy {CHOICES.get(theirs)}"
    yield (
        f"{whom if theirs else 'It takes ' + CHOICES[rule('choice')]}"
        f"{', armed ones first' * bool(rule('armed_first'))}. "
        f"It {'keeps to' if rule('steady') else 'may turn from'} a target that is within reach."
    )
    yield (
        f"A unit {'answers' if rule('retaliates') else 'ignores'} a blow, and gives up a chase at "
        f"{rule('leash'):.0%} of its sight. Units {'block' if rule('solid') else 'pass through'} each other."
    )
    if rule("wind_up"):
        yield f"A first blow takes {rule('wind_up'):.0%} of the period."
    if rule("wind_up") and rule("follows_through"):
        yield "A blow once begun lands, even if its target has left the reach."
    if rule("on_the_move") < 1:
        yield f"A unit that is moving takes {rule('on_the_move'):.0%} of the damage."


def _stance(law: Law) -> str:
    name, onset, quarry = law.about
    chance = f" ({float(law.value):.0%} likely)" * (law.value != 1)
    when = {UNNAMED: "Unprovoked", RIVAL: "Under a rival"}.get(name, f"Under the opponent {name}")
    return f"{when}, enemies {ONSETS[onset].format(CHOICES[quarry] + ' of ours' * (quarry == 'nearest'))}{chance}."
