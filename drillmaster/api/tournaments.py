"""Enters a microRTS tournament with what a knowledge base has learned."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

from drillmaster.agent_bridge.games.microrts.tournament import Tournament
from drillmaster.kb.errors import InputError
from drillmaster.kb.events import Knowledge
from drillmaster.kb.relations import Command
from drillmaster.kb.state import State
from drillmaster.priors.rts.matches import knows_primitives
from drillmaster.priors.rts.matches.commander import Commander, warm_up
from drillmaster.priors.rts.matches.compiling import rules_of
from drillmaster.priors.rts.matches.rules import Rules

USUAL_SECONDS = 20  # of analysis, that allow all the usual work for both sides, with room to spare


@contextmanager
def entered(
    knowledge: Knowledge, host: str, port: int, tell: Callable[[str], None]
) -> Iterator[str]:
    if knowledge.schema.game != "microrts" or not knows_primitives(knowledge):
        raise InputError(
            "a tournament needs microRTS's primitive commands; run `learn microrts --set table=2`"
        )
    rules = rules_of(knowledge)
    warm_up()
    entrant = partial(_Entrant, rules, tell, {})
    with Tournament((host, port), knowledge.schema, entrant, tell) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"{host}:{server.server_address[1]}"
        finally:
            server.shutdown()


@dataclass
class _Entrant:
    rules: Rules
    tell: Callable[[str], None]
    analysed: dict[tuple[int, int], Commander]  # by side and map; all connections share it
    commander: Commander = field(init=False)

    def meet(self, prices: dict[str, int]) -> None:
        for name, n in self.rules.numbers.items():
            if (price := self.rules.kinds[n].price) and prices.get(name) != price:
                self.tell(
                    f"a {name} costs {prices.get(name)} in this tournament, and {price} in the "
                    "knowledge base; learn the tournament's table, or play will be poor"
                )

    def analyse(self, states: list[State], seconds: float) -> None:
        for side, state in enumerate(states):
            commander = Commander(self.rules, state)
            commander.analyse(min(1, seconds / USUAL_SECONDS))
            self.analysed[side, _map_of(state)] = commander

    def begin(self, state: State, side: int) -> None:
        self.commander = Commander(self.rules, state)
        if analysed := self.analysed.get((side, _map_of(state))):
            self.commander.self_play.adopt(analysed.self_play)

    def commands(self, state: State) -> list[Command]:
        return self.commander.commands(state)


def _map_of(state: State) -> int:
    """By what a side knows even under fog."""
    ours = sorted(state.position(unit) or () for unit in state.living(state.schema.player))
    return hash((*state.facts.values(), *ours))
