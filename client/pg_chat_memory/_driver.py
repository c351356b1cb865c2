"""What both clients ask of psycopg without waiting for the server."""

from contextlib import suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from pg_chat_memory.errors import ChatMemoryError, InvalidArgument, NotSetUp

_ERRORS = {error.sqlstate: error for error in ChatMemoryError.__subclasses__()}
_UNDEFINED_FUNCTION = "42883"


def checked_dsn(dsn: str) -> str:
    with suppress(psycopg.ProgrammingError):  # its text may quote the password
        conninfo_to_dict(dsn)
        return dsn
    raise InvalidArgument(
        "the connection string is malformed",
        "Its form is postgresql://user:password@host/database, or host=… dbname=… user=….",
    )


def is_alive(connection: Any) -> bool:
    """Whether the server is still there, as far as is known without a round trip.

    psycopg's `closed` turns true only once a call has failed, and psycopg_pool's check sends a
    query. A server that stops sends its farewell and then closes, hence the two reads.
    """
    if connection is None or connection.closed:
        return False
    try:
        connection.pgconn.consume_input()
        connection.pgconn.consume_input()
    except psycopg.OperationalError:
        return False
    return True


def typed_error(error: psycopg.Error) -> Exception:
    message = (error.diag.message_primary or "").removeprefix("chat_memory: ")
    if error.sqlstate == _UNDEFINED_FUNCTION and not error.diag.context:
        return NotSetUp(
            message,
            "Check the types of the arguments, that the database has the extension chat_memory, "
            "and that its schema is on the search_path or passed as schema=.",
        )
    kind = _ERRORS.get(error.sqlstate or "")
    return kind(message, error.diag.message_hint) if kind else error
