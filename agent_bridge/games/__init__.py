"""The shipped games, a folder a game."""
