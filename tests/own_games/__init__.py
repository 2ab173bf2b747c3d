"""Four ordinary games, written against the documented surface of release 0.2.0 alone.

Each has a curriculum beside it, a generator of maps with goals, and a scripted player that knows
the rules and so shows which goals can be achieved.
"""

from .crafting import Crafting
from .dungeon import Dungeon
from .fight import Fight
from .logistics import Logistics

GAMES = {game.schema.game: game for game in (Dungeon, Logistics, Crafting, Fight)}
