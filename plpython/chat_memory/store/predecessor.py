"""What 0.1.0's package holds in a connection that outlived ALTER EXTENSION UPDATE.

That version, unlike later ones, stays in `sys.modules`.
"""

import sys
from collections.abc import Callable
from typing import Any


def take_pending(door: str) -> Callable[[], None] | None:
    """The work of a call that began in 0.1.0, and now knocks at this version's door."""
    db = sys.modules.get("chat_memory.store.db")
    return db._pending.pop(door, None) if db else None


def take_unlocked() -> dict[str, Any]:
    """For each scope, the token, the transaction's start and the keys that a caller unlocked."""
    keys = sys.modules.get("chat_memory.store.keys")
    return {scope: keys._unlocked.pop(scope) for scope in list(keys._unlocked)} if keys else {}
