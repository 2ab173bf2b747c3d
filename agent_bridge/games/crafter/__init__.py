"""Crafter, by Danijar Hafner."""
