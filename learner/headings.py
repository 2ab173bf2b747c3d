"""Which way each name of a choice points, as shown by the steps that any command has made with it."""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from drillmaster.kb import terms as t
from drillmaster.kb.definitions import WRAPPED
from drillmaster.kb.schema import Parameter, Signature
from drillmaster.kb.state import THE
from drillmaster.learner.formulas import combination
from drillmaster.learner.protagonists import protagonists
from drillmaster.learner.scope import Scope
from drillmaster.learner.timeline import Floats, Timeline

MOST = 0.6  # of a choice's moves; the others may have led through a portal

Headings = dict[str, tuple[float, float]]

_KNOWN: WeakKeyDictionary[Timeline, dict[str, Headings]] = WeakKeyDictionary()


def headings(timeline: Timeline, command: str, choice: Parameter) -> Headings:
    """What the command has shown itself counts before what the others have."""
    if timeline not in _KNOWN:
        tried = (each for each in timeline.schema.commands if each.name in timeline.steps)
        _KNOWN[timeline] = {signature.name: _shown(timeline, signature) for signature in tried}
    shown, found = _KNOWN[timeline], Headings()
    for each in (*shown.values(), shown.get(command, {})):
        found |= {name: each[name] for name in choice.choices if name in each}
    return found


def aimed(
    timeline: Timeline, signature: Signature, choice: Parameter, start: Sequence[t.Term], reach: int
) -> Iterator[t.Term]:
    """The coordinates of the cell that is so many steps from the start, the way that is chosen."""
    ways = [
        (step, t.Compare("=", t.Var(choice.variable), t.Const(name)))
        for name, step in headings(timeline, signature.name, choice).items()
    ]
    for axis, own in enumerate(start):
        first, aim = (
            combination([(1, own), *((n * step[axis], way) for step, way in ways)])
            for n in (1, reach)
        )
        yield (
            t.Fluent(WRAPPED[axis], (aim,))
            if _wraps(timeline, signature, own, first, axis)
            else aim
        )


def _wraps(timeline: Timeline, signature: Signature, own: t.Term, aim: t.Term, axis: int) -> bool:
    """Whether steps off the map along this axis have come in at the opposite edge, and nowhere else."""
    if signature.name not in timeline.steps:
        return False
    before = _before(timeline, signature)
    old, aims, far = before.values([own, aim, t.Fluent(WRAPPED[axis], (aim,))])
    new = before.later().value(own)
    left = (np.abs(aims - far) > 0) & (np.abs(new - old) > 0)
    return bool(left.any() and (new == far)[left].all())


def _before(timeline: Timeline, signature: Signature) -> Scope:
    steps, variables = (
        timeline.steps[signature.name],
        (t.Var(p.variable) for p in signature.parameters),
    )
    return Scope(timeline, steps.times, dict(zip(variables, steps.arguments.T, strict=True)))


def _shown(timeline: Timeline, signature: Signature) -> Headings:
    before, found = _before(timeline, signature), Headings()
    variables = [t.Var(parameter.variable) for parameter in signature.parameters]
    choices = [t.Var(p.variable) for p in signature.parameters if p.choices]
    if not (choices and (place := _place(before, variables))):
        return found
    shifts = before.later().values(place) - before.values(place)
    moved = (np.abs(shifts) == 1).any(axis=0)
    for codes in before.values(choices):
        own = {c: _usual(shifts[:, moved & (codes == c)]) for c in set(codes[moved])}
        if len(own) > 1 and all(each.shape[1] == 1 for each in own.values()):
            found |= {str(timeline.codes.decoded(c)): (x, y) for c, ((x,), (y,)) in own.items()}
    return found


def _usual(shifts: Floats) -> Floats:
    """The one step that most are; or, if a slide along one axis may follow, that all begin with."""
    steps, counts = np.unique(shifts, axis=1, return_counts=True)
    lows, highs = steps.min(axis=1), steps.max(axis=1)
    starts = np.where(np.abs(lows) <= np.abs(highs), lows, highs)
    if (starts[lows == highs] != 0).any() and (np.abs(starts) <= 1).all():
        return np.asarray(starts[:, None])
    return steps[:, [counts.argmax()]] if counts.max() > MOST * counts.sum() else steps


def _place(rows: Scope, arguments: list[t.Var]) -> list[t.Term]:
    """The coordinates of the first argument that has any, or else of the player."""
    schema = rows.timeline.schema
    if not schema.position:
        return []
    only = (t.Fluent(THE, (t.Const(kind),)) for kind in protagonists(rows.timeline))
    movers: list[t.Term] = [*arguments, t.Const(schema.player), *only]
    for mover in movers:
        place: list[t.Term] = [t.Fluent(axis, (mover,)) for axis in schema.position]
        if not np.isnan(rows.values(place)).all():
            return place
    return []
