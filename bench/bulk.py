"""Batches, re-encryption and import."""

import json
from collections.abc import Iterator
from statistics import median

from bench.measure import Result, compare, interleaved, timed
from bench.stage import Stage, private_memory, text, turns


def batches(stage: Stage) -> Iterator[Result]:
    stage.pair("batches")
    batch = json.dumps(turns(1000))
    append = "SELECT count(*) FROM memory_append('batches', 'chat', 'user', %s)"
    insert = """WITH new AS (
                    INSERT INTO plain_batches (chat_id, user_id, role, message)
                    SELECT 'chat', 'user', role, content
                    FROM json_to_recordset(%s) AS batch (role text, content text) RETURNING id)
                SELECT count(*) FROM new"""
    ours, plain = (stage.prepared(each, 1, batch) for each in (append, insert))
    yield compare("append 1,000", ours, "plain INSERT", plain, stage.scaled(100))

    def reencrypt() -> float:
        stage.run("SELECT memory_activate_key(memory_create_key())")
        stage.run("VACUUM ANALYZE conversation_batches")
        return timed(lambda: stage.run("CALL memory_reencrypt('batches')"))

    def update() -> float:
        stage.run("VACUUM ANALYZE plain_batches")
        return timed(lambda: stage.run("UPDATE plain_batches SET message = message || ''"))

    ((rows,),) = stage.run("SELECT count(*) FROM plain_batches")
    our_times, plain_times = interleaved(5, reencrypt, update)
    yield Result(f"re-encrypt {rows:,}", our_times, "plain UPDATE", plain_times)


def imports(stage: Stage) -> Iterator[Result]:
    small = stage.scaled(20_000)
    peaks: dict[int, list[float]] = {small: [], small * 10: []}
    for rows in peaks:
        stage.run(
            f"CREATE TABLE old_{rows} (id serial PRIMARY KEY, chat int, role text, body text)"
        )
        fill = "SELECT n, n %% 1000, 'user', %s FROM generate_series(1, %s) AS n"
        stage.run(f"INSERT INTO old_{rows} {fill}", text(), rows)
    stage.run("VACUUM ANALYZE")

    def copy(rows: int) -> float:
        stage.run("SELECT memory_create_bucket('copy')")
        with stage.server.connect() as connection:
            pid = connection.info.backend_pid
            connection.add_notice_handler(lambda _: peaks[rows].append(private_memory(pid)))
            statement = f"CALL memory_import('copy', 'old_{rows}', 'role', 'chat')"
            seconds = timed(lambda: connection.execute(statement))
        stage.run("SELECT memory_drop_bucket('copy', true)")
        return seconds

    many, few = interleaved(3, lambda: copy(small * 10), lambda: copy(small))
    yield Result(f"import {small * 10:,} rows", many, f"import {small:,}", few)
    print(
        f"Import: {small * 10 / median(many):,.0f} rows a second. The backend's private memory was "
        f"at most {max(peaks[small]):.0f} MiB for the small table and "
        f"{max(peaks[small * 10]):.0f} MiB for the large one."
    )
