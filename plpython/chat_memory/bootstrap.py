"""What a connection's first call does, while the package's folder is on `sys.path`."""

import sys
from collections.abc import Callable
from types import ModuleType


def start() -> Callable[..., object]:
    """Bind our own `cryptography` to the cipher, and leave no trace of it in `sys.modules`.

    One interpreter serves every PL/Python function of a connection, and the others must
    keep getting the version that the system gives them.
    """
    theirs = _take_out_cryptography()
    try:
        from chat_memory.core import cipher

        cipher.warm_up()
    finally:
        _take_out_cryptography()
        sys.modules.update(theirs)
    from chat_memory.entry import call

    return call


def _take_out_cryptography() -> dict[str, ModuleType]:
    packages = ("cryptography", "_cffi_backend", "_openssl")
    names = [name for name in sys.modules if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}
