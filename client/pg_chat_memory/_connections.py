"""Getting a connection, and making one call on it. What the caller owns is left as it is."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, cast
from weakref import WeakKeyDictionary

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from psycopg.rows import tuple_row

from pg_chat_memory._calls import Call, call
from pg_chat_memory._executors import Awaiting, Blocking, Steps
from pg_chat_memory.errors import ChatMemoryError, InvalidArgument, NotSetUp

Rows = list[tuple[Any, ...]]

_ERRORS = {error.sqlstate: error for error in ChatMemoryError.__subclasses__()}
_UNDEFINED_FUNCTION = "42883"


class Connections:
    def __init__(
        self,
        source: Any,
        executor: type[Blocking | Awaiting],
        schema: str | None,
        keys: Mapping[str, str] | str | None,
        on_notice: Callable[[str], object] | None,
    ) -> None:
        self._executor = executor
        self._schema = schema
        self._keys = keys
        self._on_notice = on_notice
        self._lock = executor._lock_type()
        self._pid = os.getpid()
        self._behind_pooler: WeakKeyDictionary[Any, bool] = WeakKeyDictionary()
        self._dsn = self._pool = self._connection = None
        if isinstance(source, str):
            self._dsn = _checked(source)
        elif isinstance(source, executor._connection_type):
            self._connection = source
        elif hasattr(source, "getconn") and (
            hasattr(source, "__aenter__") == issubclass(executor, Awaiting)
        ):
            self._pool = source
        else:
            raise TypeError(
                "expected a connection string, or a connection or pool of psycopg 3: "
                "an async one for AsyncChatMemory, a blocking one for ChatMemory"
            )

    def _own_lock(self) -> Any:
        """After a fork, the lock and the socket are the parent's, and are left to it."""
        if self._pid != os.getpid() and self._dsn is not None:
            self._connection, self._lock, self._pid = None, self._executor._lock_type(), os.getpid()
        return self._lock

    def close(self) -> Steps[None]:
        if self._dsn is not None and self._connection is not None and self._pid == os.getpid():
            yield self._connection.close()

    def rows(self, function: str, arguments: Mapping[str, Any]) -> Steps[Rows]:
        """The function's rows or, for a procedure, its notices."""
        wanted, within = call(self._schema, function, arguments), self._executor._within
        try:
            if self._pool is None:
                rows = yield within(self._own_lock(), lambda _: self._on_single(wanted))
            else:
                rows = yield within(self._pool.connection(), lambda c: self._on_lent(c, wanted))
        except psycopg.Error as error:
            raise _typed(error) from None
        return cast(Rows, rows)

    def _on_single(self, wanted: Call) -> Steps[Rows]:
        """Reconnects before a call, never after one: a write that failed may have been stored."""
        if self._dsn is not None and not _alive(self._connection):
            yield from self.close()
            self._connection = yield self._executor._connection_type.connect(
                self._dsn, autocommit=True, client_encoding="UTF8"
            )
        return (yield from self._with_keys(self._connection, wanted))

    def _on_lent(self, connection: Any, wanted: Call) -> Steps[Rows]:
        """The pool commits when it gets the connection back, but a procedure commits itself."""
        if connection.autocommit or not wanted.is_procedure:
            return (yield from self._with_keys(connection, wanted))
        yield connection.set_autocommit(True)
        try:
            return (yield from self._with_keys(connection, wanted))
        finally:
            if not connection.closed:
                yield connection.set_autocommit(False)

    def _with_keys(self, connection: Any, wanted: Call) -> Steps[Rows]:
        if connection not in self._behind_pooler:
            # A pooler makes up the process id that it announces. Behind one nothing is prepared,
            # since the next transaction may get another backend.
            cursor = self._executor._cursor_type(connection, row_factory=tuple_row)
            yield cursor.execute("SELECT pg_catalog.pg_backend_pid()", prepare=False)
            (pid,) = yield cursor.fetchone()
            self._behind_pooler[connection] = pid != connection.info.backend_pid
        if self._keys is None:
            return (yield from self._execute(connection, wanted))
        if (
            not connection.autocommit
            or connection.info.transaction_status != TransactionStatus.IDLE
        ):
            return (yield from self._unlocked(connection, wanted, "transaction"))
        if wanted.is_procedure:
            return (yield from self._unlocked_across_commits(connection, wanted))
        rows: Rows = yield self._executor._within(
            connection.transaction(), lambda _: self._unlocked(connection, wanted, "transaction")
        )
        return rows

    def _unlock(self, keys: object, scope: str) -> Call:
        return call(self._schema, "unlock", {"keys": keys, "scope": scope})

    def _unlocked(self, connection: Any, wanted: Call, scope: str) -> Steps[Rows]:
        yield from self._execute(connection, self._unlock(self._keys, scope))
        return (yield from self._execute(connection, wanted))

    def _unlocked_across_commits(self, connection: Any, wanted: Call) -> Steps[Rows]:
        if self._behind_pooler[connection]:
            raise NotSetUp(
                "behind a pooler, a procedure would leave the keys to the next client",
                "Connect to PostgreSQL directly for this call.",
            )
        try:
            return (yield from self._unlocked(connection, wanted, "connection"))
        finally:
            if not connection.closed:
                yield from self._execute(connection, self._unlock({}, "connection"))

    def _execute(self, connection: Any, wanted: Call) -> Steps[Rows]:
        notices: Rows = []

        def listen(notice: psycopg.errors.Diagnostic) -> None:
            notices.append((notice.message_primary,))
            if self._on_notice:
                self._on_notice(notice.message_primary or "")

        # Not the connection's own cursor class, which may paste values into the statement.
        cursor = self._executor._cursor_type(connection, row_factory=tuple_row)
        prepare = False if self._behind_pooler[connection] else None
        connection.add_notice_handler(listen)
        try:
            yield cursor.execute(wanted.statement, wanted.values, prepare=prepare, binary=True)
        finally:
            connection.remove_notice_handler(listen)
        return notices if wanted.is_procedure else (yield cursor.fetchall())


def _checked(dsn: str) -> str:
    with suppress(psycopg.ProgrammingError):  # its text may quote the password
        conninfo_to_dict(dsn)
        return dsn
    raise InvalidArgument(
        "the connection string is malformed",
        "Its form is postgresql://user:password@host/database, or host=… dbname=… user=….",
    )


def _alive(connection: Any) -> bool:
    """Costs no round trip. A server that stops sends its farewell, and then closes."""
    if connection is None or connection.closed:
        return False
    try:
        connection.pgconn.consume_input()
        connection.pgconn.consume_input()
    except psycopg.OperationalError:
        return False
    return True


def _typed(error: psycopg.Error) -> Exception:
    message = (error.diag.message_primary or "").removeprefix("chat_memory: ")
    if error.sqlstate == _UNDEFINED_FUNCTION and not error.diag.context:
        return NotSetUp(
            message,
            "Check the types of the arguments, that the database has the extension chat_memory, "
            "and that its schema is on the search_path or passed as schema=.",
        )
    kind = _ERRORS.get(error.sqlstate or "")
    return kind(message, error.diag.message_hint) if kind else error
