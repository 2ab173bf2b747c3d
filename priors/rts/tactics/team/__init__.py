"""A planner for one player of a team (Karlsson 2015): triggers, a teammate's model, announcements."""
