"""Pure logic, which needs no server."""
