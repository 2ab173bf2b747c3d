"""Generalize for facts over several entities, seen in successes alone."""
