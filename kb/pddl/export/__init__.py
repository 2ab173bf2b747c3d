"""Operators to PDDL, a module a stage. A stage raises Unsayable to have an action left out.

    plain -> outcomes -> world -> costs -> doubts -> references -> writing

`watched` runs them for a PDDL signature, and `live` for a game.
"""
