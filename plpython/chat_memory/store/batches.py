"""The resumable batch loop of the procedures."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from chat_memory.store import db

_NOTICE_SECONDS = 2
# A plan that was made while the bucket was small would read all of it for each batch.
BY_INDEX = {
    "enable_seqscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
}


def own_settings(**more: str) -> AbstractContextManager[None]:
    """The settings that our functions get from their SET clauses."""
    return db.settings(search_path="pg_catalog, pg_temp", DateStyle="ISO", jit="off", **more)


def run(verb: str, total: int, batch: Callable[[], int | None]) -> None:
    """Call `batch` and commit, until it gives None instead of the rows that it got through.

    No progress is stored. A batch skips what is already done, so a second run resumes.
    """
    if not db.commit():
        db.notice("Inside a transaction, the batches commit only with it.")
    done, started, reported = 0, time.monotonic(), None
    while (count := batch()) is not None:
        db.commit()
        done += count
        now = time.monotonic()
        if done and (reported is None or now - reported >= _NOTICE_SECONDS):
            reported = now
            rate = done / (now - started)
            left = max(total - done, 0) / rate
            db.notice(f"{verb} {done} of {total} rows, {rate:.0f} a second, {left:.0f} s left")
