"""The async client. `make client` writes chat.py, and all of _blocking, from the other files."""
