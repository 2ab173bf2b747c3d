"""The thesis's own experiments, which need no edits: retries, and retests on known maps."""

from collections.abc import Iterable
from random import Random

from kb.chance import applicability, obstacles
from kb.events import Event
from kb.relations import Command, is_variable
from kb.situation import Situation
from kb.state import State
from learner.generate import Observation


def retry(
    command: Command, state: State, events: list[Event], bank: Iterable[Observation], dice: Random
) -> Command | None:
    """The command with other values, if an effect could still be a literal as well as a parameter.

    That is so for as long as the parameter has had only one value when the effect came about.
    """
    parameters = state.schema.command[command[0]].parameters
    lifted = {
        e[2]: e for event in events for e in event.effects if e[0] == "=" and is_variable(e[2])
    }
    observations = list(bank)
    arguments = list(command[1:])
    for at, parameter in enumerate(parameters):
        effect = lifted.get(parameter.variable)
        values = {o.command[1 + at] for o in observations if effect in dict(o.effects)}
        if len(values) == 1 and len(observations) < 3 and parameter.kind in ("x", "y", "number"):
            limit = dict(zip("xy", state.size, strict=False)).get(parameter.kind)
            arguments[at] = _other_value(arguments[at], limit, dice)
    return None if arguments == list(command[1:]) else (command[0], *arguments)


def _other_value(value: float, limit: float | None, dice: Random) -> float:
    if limit is None:
        return value + dice.randint(1, 3)
    step = dice.randint(1, max(1, int(limit) // 10))
    return value + step if value + step <= limit else value - step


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
