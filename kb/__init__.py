"""The vocabulary and its storage: schema, states, traces, relations, events, SQLite."""
