"""What a connection's first call does, while the package's folder is on `sys.path`."""

import sys
from collections.abc import Callable
from types import ModuleType


def start() -> Callable[..., object]:
    """Bind our own libraries to the cipher, and leave no trace of them in `sys.modules`.

    One interpreter serves every PL/Python function of a connection, and the others must
    keep getting the versions that the system gives them.
    """
    theirs = _take_out_libraries()
    try:
        from chat_memory.core import cipher

        cipher.warm_up()
    finally:
        _take_out_libraries()
        sys.modules.update(theirs)
    from chat_memory.entry import call

    return call


def _take_out_libraries() -> dict[str, ModuleType]:
    packages = ("cryptography", "_cffi_backend", "_openssl", "pybase64")
    names = [name for name in sys.modules if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}
