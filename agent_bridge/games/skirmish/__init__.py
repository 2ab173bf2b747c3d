"""The built-in game: Brood War's published numbers on open ground."""
