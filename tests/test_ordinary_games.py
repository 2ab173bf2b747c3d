"""Four games as a user would write them, through the whole product."""

import pytest
from conftest import serving
from own_games import GAMES

import drillmaster


@pytest.mark.parametrize("name", GAMES)
def test_the_game_conforms_and_its_files_are_sound(name, tmp_path):
    game = GAMES[name]
    files = [game.curriculum(), *game.write_maps(tmp_path, 2)]
    with serving(game) as address:
        assert set(drillmaster.check_agent(address).values()) == {None}
        assert set(drillmaster.check(files, connect=address).values()) == {None}
