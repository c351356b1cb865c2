"""64 clients under pgbench."""

import json
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from statistics import mean

from bench.measure import Result
from bench.stage import Stage, plain_fetch, plain_insert, private_memory, text

_CLIENTS = 64
_CHATS = 1000
_CHAT = "'chat' || :n"


def _pgbench(stage: Stage, read: str, write: str, seconds: int) -> tuple[float, int, list[float]]:
    """Transactions a second, writes acknowledged, and samples of a backend's mean memory."""
    for name, statement in (("read.sql", read), ("write.sql", write)):
        (stage.server.home / name).write_text(f"\\set n random(1, {_CHATS})\n{statement};")
    options = ["-n", "-M", "prepared", "-c", _CLIENTS, "-T", seconds, "-D", f"text={text()}"]
    # With one thread, since several lose counts in the figures for each script.
    scripts = ["-j", 1, "-f", "read.sql@4", "-f", "write.sql@1"]
    samples = []
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(stage.server.run, "pgbench", *options, *scripts)
        for _ in range(9):
            wait([running], seconds / 10)
            pids = stage.run("SELECT pid FROM pg_stat_activity WHERE application_name = 'pgbench'")
            if pids and not running.done():
                samples.append(mean(private_memory(pid) for (pid,) in pids))
    report = running.result()
    if "number of failed transactions: 0 " not in report:
        raise RuntimeError(report)
    writes = re.findall(r" - (\d+) transactions", report)[1]
    return float(re.findall(r"tps = ([\d.]+)", report)[0]), int(writes), samples


def load(stage: Stage) -> Iterator[Result]:
    """Four reads of ten messages to each write."""
    stage.pair("load", chats=_CHATS, length=10)
    values = f"{_CHAT}, 'user' || :n, :text"
    ours = (
        f"SELECT * FROM memory_fetch('load', {_CHAT})",
        f"SELECT * FROM memory_insert('load', {values})",
    )
    plain = (plain_fetch("load", _CHAT, 10), plain_insert("load", values))
    before, _, _ = _pgbench(stage, *plain, stage.scaled(30))
    rate, writes, memory = _pgbench(stage, *ours, stage.scaled(180))
    after, _, _ = _pgbench(stage, *plain, stage.scaled(30))
    ((stored, failed),) = stage.run("SELECT total, failed FROM memory_verify('load')")
    if (stored, failed) != (_CHATS * 10 + writes, 0):
        raise RuntimeError(f"{writes} writes, but {stored - _CHATS * 10} new rows; {failed} fail")
    print(
        f"Load: {rate:,.0f} calls a second from {_CLIENTS} clients, against {before:,.0f} and "
        f"{after:,.0f} on plaintext before and after. No error; all {writes:,} acknowledged writes "
        f"are stored once and decrypt. A backend's private memory, in MiB over the run: "
        + ", ".join(f"{each:.1f}" for each in memory)
    )
    yield from ()


def crowd(stage: Stage) -> Iterator[Result]:
    """Whole requests of a chat application, in a bucket that stores its users' keys."""
    stage.run("SELECT memory_create_bucket('crowd'), memory_store_user_keys('crowd')")
    user = "'user' || :n"
    step = json.dumps(
        {"parent_id": None, "fields": {}, "metadata": {}, "versions": {}, "values": {}}
    )
    read = f"""BEGIN; SELECT memory_act_as({user});
        SELECT * FROM memory_list_chats('crowd', {user});
        SELECT memory_prompt('crowd', {_CHAT}, max_tokens => 4000, recall_tokens => 500);
        SELECT memory_get_checkpoints('crowd', {_CHAT}); COMMIT"""
    write = f"""BEGIN; SELECT memory_act_as({user});
        SELECT * FROM memory_set_chat('crowd', {_CHAT}, {user}, 'A title', '{{"pinned": true}}');
        SELECT * FROM memory_insert('crowd', {_CHAT}, {user}, :text);
        SELECT memory_put_checkpoint(
            'crowd', {_CHAT}, '', gen_random_uuid()::text, '{step}', {user}); COMMIT"""
    rate, writes, memory = _pgbench(stage, read, write, stage.scaled(60))
    found = stage.run("SELECT kind, total, failed FROM memory_verify('crowd')")
    totals = {kind: total for kind, total, _ in found}
    if any(failed for *_, failed in found) or {totals["messages"], totals["checkpoints"]} != {
        writes
    }:
        raise RuntimeError(f"{writes} writes, but the bucket has {found}")
    print(
        f"Crowd: {rate:,.0f} requests a second from {_CLIENTS} clients. No error; all {writes:,} "
        f"messages and checkpoints are stored once and decrypt. MiB a backend: {memory[-1]:.1f}"
    )
    yield from ()
