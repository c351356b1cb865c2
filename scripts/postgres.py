"""A private PostgreSQL installation with the extension in it."""

import asyncio
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VERSIONS = ("15", "16", "17", "18")
# Those that find their other files from where they lie, so a link to them will not do.
_COPIED = ("postgres", "initdb", "pg_ctl", "pg_config")


def cache() -> Path:
    """Root's home is closed to the unprivileged account that runs root's servers."""
    home = Path("/var/cache") if os.geteuid() == 0 else Path.home() / ".cache"
    folder = Path(os.environ.get("CHAT_MEMORY_CACHE") or home / "chat_memory")
    os.umask(0o022)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def chosen_pg_config() -> Path:
    """PG_CONFIG if it is set, else version PG from conda-forge."""
    if given := os.environ.get("PG_CONFIG"):
        return Path(shutil.which(given) or sys.exit(f"PG_CONFIG: {given} is no program"))
    version = os.environ.get("PG") or VERSIONS[-1]
    if version not in VERSIONS:
        sys.exit(f"PG must be one of {', '.join(VERSIONS)}")
    prefix = cache() / f"postgresql-{version}"
    with open(cache() / "download.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "complete").exists():
            print(f"Fetching PostgreSQL {version} into {prefix}", file=sys.stderr)
            asyncio.run(_download(version, prefix))
            (prefix / "complete").touch()
    return prefix / "bin" / "pg_config"


async def _download(version: str, prefix: Path) -> None:
    from rattler import Gateway, VirtualPackage, install, solve

    records = await solve(
        ["conda-forge"],
        [f"postgresql {version}.*", "postgresql-plpython", "pgvector"],
        gateway=Gateway(cache_dir=cache() / "index"),
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, cache_dir=cache() / "packages", show_progress=False)


def fingerprint(pg_config: Path) -> str:
    """Names the pair of this server and this checkout."""
    return hashlib.sha256(f"{pg_config.resolve()} {ROOT}".encode()).hexdigest()[:12]


def mirror(pg_config: Path, folder: Path) -> Path:
    """Lay out the server again under `folder`, mostly as links, and give its bin folder.

    PostgreSQL is relocatable, so what is installed there leaves the real server untouched.
    """
    places = subprocess.check_output(
        [pg_config, "--bindir", "--pkglibdir", "--sharedir"], text=True
    )
    bindir, pkglibdir, sharedir = map(Path, places.splitlines())
    shutil.rmtree(folder, ignore_errors=True)
    for place in (bindir, pkglibdir, sharedir / "extension", sharedir):
        copy = folder / place.relative_to("/")
        copy.mkdir(parents=True, exist_ok=True)
        for entry in place.iterdir():
            if place == bindir and entry.name in _COPIED:
                shutil.copy(entry, copy)
            elif not entry.name.startswith("chat_memory") and not (copy / entry.name).exists():
                (copy / entry.name).symlink_to(entry)
    return folder / bindir.relative_to("/")


def make(*arguments: str, cwd: Path = ROOT) -> None:
    """Run make quietly, free of the variables of any make above us."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    command = ["make", "--silent", f"PY={sys.executable}", *arguments]
    subprocess.run(command, cwd=cwd, env=environment, check=True)


def install(pg_config: Path, folder: Path) -> Path:
    """Mirror the server, run `make install` on the mirror, and give its bin folder."""
    bindir = mirror(pg_config, folder)
    build = cache() / f"build-{fingerprint(pg_config)}"
    with open(f"{build}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        make("install", f"PG_CONFIG={bindir / 'pg_config'}", f"BUILD={build}")
    return bindir
