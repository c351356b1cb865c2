"""Making sense of a chat table that a user already has."""
