"""0 A.D., the installed game, through its RL interface."""
