"""Plans for making things: recipes read from events, timetables, and a search among them."""
