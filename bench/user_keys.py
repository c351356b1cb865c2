"""Stored user keys, against derived ones."""

import json
import random
from collections.abc import Iterator

from bench.measure import Result, compare, timed
from bench.stage import Stage, text, turns


def _buckets(stage: Stage, name: str, users: int, length: int) -> tuple[str, str]:
    """One with stored keys and one with derived keys. In both, each user has the same chat."""
    stored, derived = f"{name}_stored", f"{name}_derived"
    stage.run("SELECT memory_create_bucket(%s), memory_create_bucket(%s)", stored, derived)
    stage.run("SELECT memory_store_user_keys(%s)", stored)
    batch = json.dumps(turns(length))
    for n in range(users):
        for bucket in (stored, derived):
            append = "SELECT count(*) FROM memory_append(%s, %s, %s, %s)"
            stage.run(append, bucket, f"chat{n}", f"user{n}", batch)
    stage.run(f"VACUUM ANALYZE conversation_{stored}, conversation_{derived}")
    return stored, derived


def calls(stage: Stage) -> Iterator[Result]:
    buckets = _buckets(stage, "keys", users=200, length=200)

    def both(work: str, call: str, rows: int, *values: object, rounds: int = 3000) -> Result:
        statement = f"SELECT * FROM {call}"
        stored, derived = (stage.prepared(statement, rows, each, *values) for each in buckets)
        return compare(
            f"stored keys: {work}", stored, "derived keys", derived, stage.scaled(rounds)
        )

    for count in (10, 50):
        yield both(
            f"fetch {count}", f"memory_fetch(%s, %s, max_messages => {count})", count, "chat7"
        )
    yield both("insert one", "memory_insert(%s, %s, %s, %s)", 1, "chat8", "user8", text())
    batch = json.dumps(turns(100))
    append = "memory_append(%s, %s, %s, %s)"
    yield both("append 100", append, 100, "chat9", "user9", batch, rounds=200)

    if not stage.run("SELECT 1 FROM pg_extension WHERE extname = 'vector'"):
        print("This server has no pgvector, so recall is not measured.")
        return
    rng = random.Random(0)

    def embedding() -> str:
        return "{" + ",".join(str(rng.random() - 0.5) for _ in range(384)) + "}"

    for _ in range(100):
        fact = (text(), embedding())
        for bucket in buckets:
            stage.run("SELECT memory_remember(%s, 'user1', %s, %s)", bucket, *fact)
    recall = "memory_recall(%s, %s, %s)"
    yield both("recall among 100 facts", recall, 5, "user1", embedding(), rounds=1000)


def rotation(stage: Stage) -> Iterator[Result]:
    users = stage.scaled(1000)
    stored, derived = _buckets(stage, "rotation", users, length=1000)

    def rotate(bucket: str) -> float:
        stage.run("SELECT memory_activate_key(memory_create_key())")
        return timed(lambda: stage.run("CALL memory_reencrypt(%s)", bucket))

    # Rewriting takes long, so it runs once, between the rounds of rewrapping.
    rewrap = [rotate(stored) for _ in range(3)]
    rewrite = [rotate(derived)]
    rewrap += [rotate(stored) for _ in range(3)]
    work = f"stored keys: rotate {users * 1000:,} messages of {users:,} users"
    yield Result(work, rewrap, "derived keys", rewrite)
