"""A knowledge base, or a game that was played, as one HTML page that works offline."""
