"""The far side of `doors.as_owner` and `doors.read_only`."""

from chat_memory.store import doors


def run_pending(door: str) -> None:
    doors.run_pending(door)
