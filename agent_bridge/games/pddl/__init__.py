"""Any PDDL or PPDDL domain as a game. Only these files read what its actions do."""
