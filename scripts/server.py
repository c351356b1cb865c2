"""The one launcher of servers: for the demo, psql, the tests and the benchmark."""

import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import psycopg
from psycopg.conninfo import make_conninfo

from scripts import postgres

# PostgreSQL refuses to run as root.
ACCOUNT = pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def hand_over(path: Path) -> Path:
    """Give a file or folder to the account that runs the servers."""
    if ACCOUNT:
        os.chown(path, ACCOUNT.pw_uid, ACCOUNT.pw_gid)
    return path


def as_account() -> dict[str, Any]:
    """The arguments of `subprocess` that start a program under that account."""
    if not ACCOUNT:
        return {}
    return {"user": ACCOUNT.pw_uid, "group": ACCOUNT.pw_gid, "extra_groups": []}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
        return port


class Server:
    """A cluster in a folder that only its account can enter, which also holds its socket.

    With `loopback`, it also listens on 127.0.0.1, where it asks for a random password.
    """

    def __init__(
        self, bindir: Path, home: Path, *, loopback: bool = False, **settings: object
    ) -> None:
        home.mkdir(mode=0o700, exist_ok=True)
        self.bindir = bindir
        self.home = hand_over(home)
        self.data = home / "data"
        self.log = home / "server.log"
        self.key_file = home / "chat_memory.keys"
        self.host = "127.0.0.1" if loopback else str(home)
        self.port = free_port() if loopback else 5432
        self.password = secrets.token_hex(16)
        self.settings = {
            "listen_addresses": "127.0.0.1" if loopback else "",
            "port": self.port,
            "unix_socket_directories": home,
            **settings,
        }

    def dsn(self, dbname: str = "postgres", user: str = "postgres") -> str:
        return make_conninfo(
            host=self.host, port=self.port, dbname=dbname, user=user, password=self.password
        )

    def connect(self, dbname: str = "postgres", user: str = "postgres") -> psycopg.Connection[Any]:
        return psycopg.connect(self.dsn(dbname, user), autocommit=True)

    def run(self, program: str | Path, *arguments: object, stdin: str | None = None) -> str:
        """Run one of the server's programs under its account, and give what it prints."""
        environment = {
            "PATH": f"{self.bindir}:/usr/bin:/bin",
            "LC_ALL": "C",
            "PGHOST": self.host,
            "PGPORT": str(self.port),
            "PGUSER": "postgres",
            "PGPASSWORD": self.password,
        }
        done = subprocess.run(
            [self.bindir / program, *map(str, arguments)],
            input=stdin or "",
            capture_output=True,
            text=True,
            cwd=self.home,
            env=environment,
            **as_account(),
        )
        if done.returncode:
            log = self.log.read_text(errors="replace")[-2000:] if self.log.exists() else ""
            raise RuntimeError(f"{program} failed:\n{done.stdout}{done.stderr}{log}")
        return str(done.stdout)

    def _options(self) -> str:
        return " ".join(f"-c {name}='{value}'" for name, value in self.settings.items())

    def start(self) -> None:
        if not self.data.exists():
            password = self.home / "password"
            password.write_text(self.password)
            self.run(
                "initdb", "-D", self.data, "-U", "postgres", "-E", "UTF8", "--no-locale",
                "--no-sync", "--auth-local=trust", "--auth-host=scram-sha-256",
                "--pwfile", password,
            )  # fmt: skip
            password.unlink()
        self.run("pg_ctl", "start", "-D", self.data, "-l", self.log, "-o", self._options())

    def stop(self) -> None:
        if (self.data / "postmaster.pid").exists():
            self.run("pg_ctl", "stop", "-D", self.data, "-m", "fast")

    def set_up(self, dbname: str = "postgres") -> None:
        """Create the extension, pgvector if the server has it, and a first key."""
        with self.connect(dbname) as connection:
            connection.execute("CREATE EXTENSION IF NOT EXISTS chat_memory CASCADE")
            if connection.execute(
                "SELECT FROM pg_available_extensions WHERE name = 'vector'"
            ).rowcount:
                connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
            if not connection.execute("SELECT FROM memory_keys()").rowcount:
                connection.execute("SELECT memory_set_key_file(%s)", [str(self.key_file)])
                connection.execute("SELECT memory_create_key()")

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


class PgTmpServer(Server):
    """A server that pg_tmp creates and starts."""

    @staticmethod
    def program() -> str | None:
        return None if ACCOUNT else shutil.which("pg_tmp")

    def start(self) -> None:
        if self.data.exists():
            return super().start()
        # pg_tmp logs every statement with its parameters, unless told otherwise.
        self.settings["log_min_duration_statement"] = -1
        version = self.run("pg_ctl", "-V").split()[2]
        self.data = self.home / "pg_tmp" / version
        self.log = self.data / "postgres.log"
        user = pwd.getpwuid(os.geteuid()).pw_name
        sockets = f"-c unix_socket_directories='{self.home},{self.data.parent}'"
        self.run(
            "/usr/bin/env", "-u", "PGPORT", f"PGUSER={user}", self.program(),
            "-d", self.data.parent, "-w", 0, "-o", f"{self._options()} {sockets}",
        )  # fmt: skip
        if user != "postgres":
            self.run("createuser", "-U", user, "--superuser", "postgres")


def exit_on_signals() -> None:
    """Let `finally` blocks stop the servers when we are told to end."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))


@contextmanager
def workspace() -> Iterator[tuple[Path, Path]]:
    """A temporary folder for servers, and the bin folder of an installation with the extension."""
    exit_on_signals()
    bindir = postgres.install()
    # Not TMPDIR: a socket's path must be short, and the server's account must reach it.
    with tempfile.TemporaryDirectory(prefix="chat_memory-", dir="/tmp") as name:
        folder = Path(name)
        folder.chmod(0o755)
        yield folder, bindir
