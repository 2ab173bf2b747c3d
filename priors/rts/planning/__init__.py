"""What the prior offers the planner."""
