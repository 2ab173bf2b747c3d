"""PDDL in and out: signatures, trajectories, domains and problems."""
