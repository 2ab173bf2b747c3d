"""Plans for making things: timetables of recipes, and a search among them."""
