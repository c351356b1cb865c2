"""The four roles, and their other names."""

from chat_memory.core.errors import BAD_ROLE, Failure

ROLES = ("user", "assistant", "system", "tool")
_OTHER_NAMES = {"developer": "system", "model": "assistant", "function": "tool"}


def role_name(value: object) -> str:
    name = value.strip().lower() if isinstance(value, str) else ""
    role = _OTHER_NAMES.get(name, name)
    if role not in ROLES:
        # Not quoted: with swapped arguments, this is the message.
        raise Failure(BAD_ROLE, "unsupported role", f"Roles are {', '.join(ROLES)}.")
    return role
