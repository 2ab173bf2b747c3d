"""MiniGrid, by the Farama Foundation."""
