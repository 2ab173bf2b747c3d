"""The laws of a fight in plain words."""

from collections.abc import Iterator

from drillmaster.kb.events import Knowledge, Law
from drillmaster.priors.rts.fights.damage import ONE, PLAIN, POOLS
from drillmaster.priors.rts.fights.form import values_of
from drillmaster.priors.rts.fights.laws import Laws

CONDUCTS = {
    "walks": "walks to the point and never strikes",
    "marches": "walks to the point, and fights what it notices on the way",
    "visits": "walks up to the target",
    "pursues": "goes for its target alone",
}
TEMPERS = {
    "fights": "attacks what it notices",
    "stands": "strikes only from where it stands",
    "flees": "never attacks, and flees when it is hit",
    "endures": "does nothing",
}
CHOICES = {
    "nearest": "the nearest",
    "weakest": "the one with least life",
    "central": "the one nearest to their centre",
    "farthest": "the farthest",
    "strongest": "the one with most life",
    "fiercest": "the one that would hurt it most",
    "first": "the first on the map",
}
ONSETS = {
    "never": "stay where they are",
    "alarmed": "wait until one is in a fight, and then all go for {}",
    "always": "all go for {}",
}


def conduct(knowledge: Knowledge, command: str) -> Iterator[str]:
    for law in knowledge.laws:
        if (law.name, *law.about) == ("conduct", command):
            yield f"In a fight, the unit {CONDUCTS[str(law.value)]}."


def laws(knowledge: Knowledge) -> Iterator[str]:
    """Nothing, unless a blow has been seen."""
    model, seen = Laws(knowledge.schema, values_of(knowledge.laws)), (POOLS[0], "at_least")
    if strikers := dict.fromkeys(law.about[0] for law in knowledge.laws if law.name in seen):
        yield from (_striker(model, kind) for kind in strikers)
        yield from (_formula(model, pool) for pool in POOLS if ("soak", pool) in model.values)
        yield from _rules(model)
        yield from (_stance(law) for law in knowledge.laws if law.name == "stance")


def _striker(model: Laws, kind: str) -> str:
    def trait(name: str) -> float:
        return float(model.trait(name, kind))

    victims: dict[str, list[str]] = {}
    for (name, *pair), value in model.values.items():
        if name in (POOLS[0], "at_least") and pair[0] == kind:
            amount = f"{'at least ' * (name == 'at_least')}{value:.3g}"
            victims.setdefault(amount, []).append(pair[1])
    blows = "; ".join(f"{amount} to a {', '.join(kinds)}" for amount, kinds in victims.items())
    parts = [
        f"A {kind} deals {blows}; every {trait('period'):.3g} frames, within {trait('reach'):g}"
    ]
    parts += [f"{trait('accuracy'):.0%} of its blows land"] * (trait("accuracy") < 1)
    whom = "enemies" if trait("spares") else "friend and foe"
    parts += [f"Its blows splash onto {whom}, fading out at {trait('splash'):g}"] * (
        trait("splash") > 0
    )
    parts += [f"It moves {trait('speed'):.3g} a frame"] * (trait("speed") > 0)
    for name, life in zip(("healing", "recharge"), model.schema.lives, strict=False):
        parts += [f"It regains {trait(name):.2g} {life} a frame"] * (trait(name) > 0)
    temper = model.trait("temper", kind)
    within = f" within {trait('notice'):g}" * (temper in ("fights", "stands"))
    return ". ".join([*parts, f"Left alone, it {TEMPERS[temper]}{within}."])


def _formula(model: Laws, pool: str) -> str:
    def product(weight: float, own: str, other: str) -> str:
        names = [f"its {own}"] * (own != ONE) + [f"the victim's {other}"] * (other != ONE)
        return " * ".join([f"{weight:.3g}"] * (abs(weight - 1) > 0.005 or not names) + names)

    terms = [product(w, *key[2:]) for key, w in model.values.items() if key[:2] == ("term", pool)]
    soak, life = model.values["soak", pool], model.schema.lives[POOLS.index(pool)]
    less = f", less the victim's {soak} for each hit" * (soak != ONE)
    base = "" if soak == PLAIN else f"its declared blow{less}, times "
    own = any(key[:2] == ("factor", pool) for key in model.values)
    factor = ", with a factor for each type that has struck" * own
    return f"To the {life} of a type not yet met, a unit deals {base}{' + '.join(terms)}{factor}."


def _rules(model: Laws) -> Iterator[str]:
    rule = model.rule
    when = f"every {rule('glance'):g} frames" if rule("glance") > 1 else "on every frame"
    delay = f", and acts {rule('delay'):g} frames later" * (rule("delay") > 0)
    march = "; one on the march acts at once" * bool(rule("alert"))
    yield f"A unit at rest looks for a target {when}{delay}{march}."
    theirs = f", and an enemy {CHOICES.get(rule('their_choice'))}" * bool(rule("their_choice"))
    yield (
        f"It takes {CHOICES[rule('choice')]}{theirs}{', armed ones first' * bool(rule('armed_first'))}, "
        f"and {'keeps to' if rule('steady') else 'may turn from'} one that is within reach. "
        f"It {'answers' if rule('retaliates') else 'ignores'} a blow, and gives up a chase at "
        f"{rule('leash'):.0%} of its sight. Units {'block' if rule('solid') else 'pass through'} each other."
    )
    if rule("wind_up"):
        yield f"A first blow takes {rule('wind_up'):.0%} of the period."
    if rule("on_the_move") < 1:
        yield f"A unit that is moving takes {rule('on_the_move'):.0%} of the damage."


def _stance(law: Law) -> str:
    name, onset, quarry = law.about
    chance = f" ({float(law.value):.0%} likely)" * (law.value != 1)
    who = f"Under the opponent {name}, enemies" if name else "Unprovoked, enemies"
    return f"{who} {ONSETS[onset].format(CHOICES[quarry] + ' of ours' * (quarry == 'nearest'))}{chance}."
