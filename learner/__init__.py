"""Traces in, events out: generate, generalize, propose experiments."""
