"""What play has shown of the opponent's stance, from what its units do far from any of ours."""

import numpy as np
from msgspec.structs import replace

from drillmaster.kb.events import Knowledge, Law
from drillmaster.kb.state import State
from drillmaster.priors.rts.battlefield import hostiles_in
from drillmaster.priors.rts.fights import form as f
from drillmaster.priors.rts.fights.forecast import MOST_UNITS, Run, Variant
from drillmaster.priors.rts.fights.laws import STRANGER, Stance, opponent_in
from drillmaster.priors.rts.fights.model import model_of

SLACK = 0.25  # of the way that the units could have gone, within which two stances fit alike
LEAST_WAY = 3  # that one must be able to go, for rounding not to matter


def as_seen(knowledge: Knowledge, before: State, now: State) -> Knowledge | None:
    """The knowledge with only the stances that fit these frames; None if that is no news."""
    model = model_of(knowledge)
    believed, frames = model.stances(before), now.frame - before.frame
    if len(before.entities) > MOST_UNITS:
        return None
    is_still = all(now.position(enemy) == before.position(enemy) for enemy in hostiles_in(before))
    if is_still and all(stance.onset != "always" for stance in believed):
        return None
    scene = model.scene(before)
    units = scene.units
    if not len(ours := units[units[:, f.SIDE] == f.OURS]):
        return None
    near = np.hypot(*(units[:, None, f.X : f.Y + 1] - ours[:, f.X : f.Y + 1]).T).min(axis=0)
    sight = np.maximum(units[:, f.SIGHT], ours[:, f.REACH].max())
    able = (units[:, f.SIDE] == f.THEIRS) * units[:, f.ARMED] * units[:, f.SPEED] * frames
    rows = [
        at
        for at in np.flatnonzero((able >= LEAST_WAY) & (near > 1.5 * sight)).tolist()
        if now.exists(scene.ids[at]) and now.by_role(scene.ids[at], "visible", 1)
    ]
    seen = np.array([now.position(scene.ids[at]) for at in rows])
    has_moved = bool(rows) and (seen != units[rows, f.X : f.Y + 1]).any()
    expected = {"always", "alarmed"} if has_moved else {"never", "alarmed"}
    is_foreseen = {stance.onset for stance in believed} <= expected
    if not rows or (is_foreseen and (len(believed) == 1 or not has_moved)):
        return None

    def error(stance: Stance) -> float:
        run = Run(model, before, Variant(stance))
        while run.go_on(now.frame):
            pass
        return float(np.hypot(*(run.units[rows, f.X : f.Y + 1] - seen).T).sum() / able[rows].sum())

    errors = {stance: error(stance) for stance in STRANGER | believed}
    fitting = [stance for stance in errors if errors[stance] <= min(errors.values()) + SLACK]
    kept = {s: p for s, p in believed.items() if s in fitting} or dict.fromkeys(fitting, 1.0)
    if kept.keys() == believed.keys():
        return None
    name = opponent_in(before)
    laws = [law for law in knowledge.laws if (law.name, *law.about[:1]) != ("stance", name)]
    laws += [Law("stance", (name, *s), p / sum(kept.values())) for s, p in kept.items()]
    return replace(knowledge, laws=tuple(laws))
