"""Real-time strategy: units that walk, fight, gather and build."""
