"""Events in English."""
