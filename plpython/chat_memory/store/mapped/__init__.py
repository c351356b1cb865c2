"""Reading a chat table that a user already has."""
