"""State and goal in, plan out: selection, causal links, repair."""
