"""The key file: read again when it changes, and only ever added to."""

import json
import os
import stat
from collections.abc import Callable

from chat_memory.core import limits
from chat_memory.core.errors import BAD_KEY, Failure
from chat_memory.core.keys.keyring import Key, Keys, parse_keys

_cached: tuple[object, Keys] = (None, {})


def in_data_directory(path: str) -> bool:
    data_directory = os.getcwd()  # a backend works in it
    places = (os.path.realpath(path), os.path.realpath(os.path.dirname(path)))
    return any(os.path.commonpath([place, data_directory]) == data_directory for place in places)


def read(path: str | None) -> Keys:
    """The file's keys; none if there is no file."""
    global _cached
    try:
        if path is not None:
            status = os.stat(path)
            version = (path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            if version != _cached[0]:
                _cached = (None, {})
                _cached = (version, _load(path, status))
            return _cached[1]
    except FileNotFoundError:
        pass
    except OSError as error:
        raise _unusable(path, "read", error) from None
    _cached = (None, {})
    return {}


def _load(path: str, status: os.stat_result) -> Keys:
    forbidden = 0o077 if status.st_uid == os.geteuid() else 0o037
    if (
        not stat.S_ISREG(status.st_mode)
        or status.st_uid not in (0, os.geteuid())
        or status.st_mode & forbidden
    ):
        raise Failure(
            BAD_KEY,
            f'key file "{path}" has the wrong type, owner or permissions',
            "It must be a regular file that belongs to the server's account with mode 0600 "
            "or less, or to root with mode 0640 or less.",
        )
    if in_data_directory(path):
        raise Failure(
            BAD_KEY,
            f'key file "{path}" lies in the data directory, so backups would hold it',
            "Move it, and call memory_set_key_file.",
        )
    with open(path, "rb") as file:
        return parse_keys(file.read(limits.KEYS_BYTES + 1), f'key file "{path}"')


def add(path: str, choose_id: Callable[[Keys], str]) -> tuple[str, Key]:
    """Add a new secret, atomically and durably. Writers queue on the file's folder."""
    import fcntl
    from base64 import b64encode

    target = os.path.realpath(path)
    try:
        folder = os.open(os.path.dirname(target), os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(folder, fcntl.LOCK_EX)
            keys: dict[str, Key] = {}
            if os.path.exists(target):
                status = os.stat(target)
                keys.update(_load(path, status))
                if status.st_uid != os.geteuid() or not status.st_mode & stat.S_IWUSR:
                    raise Failure(
                        BAD_KEY,
                        f'cannot write key file "{path}": it is read-only to the server',
                        "Add a secret of 32 bytes or more where the file comes from, "
                        "and call memory_activate_key.",
                    )
            key_id = choose_id(keys)
            keys[key_id] = Key(b64encode(os.urandom(limits.SECRET_BYTES)).decode())
            _replace(target, keys)
            os.fsync(folder)
        finally:
            os.close(folder)
    except OSError as error:
        raise _unusable(path, "write", error) from None
    return key_id, keys[key_id]


def _replace(target: str, keys: Keys) -> None:
    import tempfile

    handle, draft = tempfile.mkstemp(dir=os.path.dirname(target), prefix=".chat_memory-")
    try:
        with open(handle, "w", encoding="utf-8") as file:
            file.write(json.dumps({name: key.secret for name, key in keys.items()}, indent=2))
            file.write("\n")
            file.flush()
            os.fsync(handle)
        os.replace(draft, target)
    except OSError:
        os.unlink(draft)
        raise


def _unusable(path: str | None, verb: str, error: OSError) -> Failure:
    return Failure(
        BAD_KEY,
        f'cannot {verb} key file "{path}": {error.strerror}',
        f"Its folder must exist, and the server's account must be able to {verb} there.",
    )
