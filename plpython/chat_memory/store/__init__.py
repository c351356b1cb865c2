"""The database and the key file."""
