"""Six further games, written without sight of the learner or the planner.

They use facts, terrain and choices, so unlike GAMES they do not import under release 0.2.0.
"""

from .duel import Duel
from .farm import Farm
from .lamps import Lamps
from .lift import Lift
from .market import Market
from .sokoban import Sokoban

FURTHER = {game.schema.game: game for game in (Sokoban, Lamps, Farm, Market, Lift, Duel)}
