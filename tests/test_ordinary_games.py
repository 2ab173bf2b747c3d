"""Games as a user would write them, through the whole product."""

import pytest
from conftest import serving
from own_games import GAMES as FIRST
from own_games.further import FURTHER

import drillmaster

GAMES = FIRST | FURTHER


@pytest.mark.parametrize("name", GAMES)
def test_the_game_conforms_and_its_files_are_sound(name, tmp_path):
    game = GAMES[name]
    files = [game.curriculum(), *game.write_maps(tmp_path, 2)]
    with serving(game) as address:
        assert set(drillmaster.check_agent(address).values()) == {None}
        assert set(drillmaster.check(files, connect=address).values()) == {None}


# A fight can be lost by bad luck.
@pytest.mark.parametrize(
    ("name", "least"),
    [*((name, 3) for name in GAMES if name not in ("fight", "duel")), ("fight", 2), ("duel", 2)],
)
def test_the_game_is_learned_and_its_goals_achieved(name, least, tmp_path):
    game = GAMES[name]
    with serving(game) as address:
        knowledge = drillmaster.learn(game.curriculum(), connect=address).knowledge
        outcomes = drillmaster.play(
            game.write_maps(tmp_path, 3), knowledge, connect=address, jobs=1
        )
    assert sum(outcome.achieved for outcome in outcomes) >= least
