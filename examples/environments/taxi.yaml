game: taxi
goal: (won)
