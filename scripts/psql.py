"""`make psql`: psql on a local server that has the extension and a key, and keeps its data."""

import fcntl
import signal
import subprocess
import sys

from scripts import postgres
from scripts.server import Server, exit_on_signals


def main() -> int:
    exit_on_signals()
    folder = postgres.own_folder()
    with open(folder / "psql.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            sys.exit(
                f"It is already running. Join it with: psql -h {folder / 'server'} -U postgres"
            )
        bindir = postgres.install()
        with Server(bindir, folder / "server") as server:
            server.set_up()
            address = f"host={server.host} user=postgres"
            print(f"Data and key stay in {server.home}.", file=sys.stderr)
            print(f"While this runs, clients connect with: {address}", file=sys.stderr)
            signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for psql's running query
            return subprocess.call([bindir / "psql", f"{address} port=5432", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
