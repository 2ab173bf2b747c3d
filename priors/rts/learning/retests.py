"""The thesis's own experiments, which need no edits: retries, and retests on known maps."""

from random import Random

from drillmaster.kb.events import Event
from drillmaster.kb.relations import Command
from drillmaster.kb.state import State
from drillmaster.learner.retries import other_value
from drillmaster.priors.rts.chance import applicability, obstacles
from drillmaster.priors.rts.learning.generate import Observation
from drillmaster.priors.rts.situation import Situation


def retry(command: Command, state: State, bank: list[Observation], rng: Random) -> Command | None:
    """The command with other values, if an effect could still be a literal as well as a parameter.

    That is so when the latest observation is the first to show the effect.
    """
    *earlier, latest = bank
    new = {effect for effect, _ in latest.effects}.difference(*(dict(o.effects) for o in earlier))
    ambiguous = {effect[2] for effect in new if effect[0] == "="}
    arguments = list(command[1:])
    for at, parameter in enumerate(state.schema.command[command[0]].parameters):
        if parameter.variable in ambiguous and parameter.kind in ("x", "y", "number"):
            limit = dict(zip("xy", state.size, strict=False)).get(parameter.kind)
            arguments[at] = other_value(arguments[at], limit, rng)
    return None if arguments == list(command[1:]) else (command[0], *arguments)


def in_dispute(events: list[Event], situation: Situation) -> bool:
    """Whether a success event and a fail event that would prevent it both may apply here.

    Running the command in such a situation shows which of the two claims too much.
    """
    return any(
        0.25 < applicability(success, situation) * applicability(failure, situation) < 0.75
        for success in events
        if success.success and dict(success.entities).keys() <= situation.bindings.keys()
        for failure in obstacles(events, success.effects[0])
    )
