"""The key file, and what the database knows of keys."""
