"""Copying every conversation of a user's table into a bucket."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from hashlib import sha256
from typing import Any

from chat_memory.core import arguments, jsontext, langchain, limits, source_queries
from chat_memory.core.errors import BAD_ARGUMENT, Failure
from chat_memory.core.keyring import KeyRing
from chat_memory.core.layout import Decrypt, Layout, resolve
from chat_memory.core.message import Message, from_json
from chat_memory.core.tables import Row
from chat_memory.store import batches, db, keys, sources, writer
from chat_memory.store.bucket import open_bucket


def import_table(bucket: str | None, source: str | None, *options: Any) -> None:
    *mapping, user_column, batch_size = options
    size = arguments.count(batch_size, "batch_size", limits.BATCH_MESSAGES)
    name = open_bucket(bucket, "write").name
    table = sources.look_up(source)
    layout = resolve(table, sources.mapping(mapping), user_column)
    user = None if user_column is None else table.column(user_column)
    ring = keys.ring_for_decrypting_values() if layout.field else None
    (total,) = [row["count"] for row in sources.rows(source_queries.count(layout))]
    counts: Counter[str] = Counter()

    with closing(sources.cursor(source_queries.everything(layout, user))) as cursor:
        drafts = _drafts(layout, cursor.rows(), ring, user is not None)

        def batch() -> int | None:
            read, fresh = _take(drafts, size)
            if fresh:
                with batches.own_settings():
                    opened = open_bucket(name, "write")
                    written = writer.write(opened, fresh)
                    differing = writer.differing(opened, fresh) if written < len(fresh) else 0
                counts.update(imported=written, differing=differing)
            counts.update(read=read, skipped=read - len(fresh))
            return read or None

        batches.run("read", total, batch)
    earlier = counts["read"] - counts["imported"] - counts["skipped"]
    changed = counts["differing"]
    db.notice(
        f"imported {counts['imported']} messages, skipped {counts['skipped']} rows that are "
        f"not conversation, found {earlier} already there"
        + (f"; {changed} of them differ from the source, and stay as they are" if changed else "")
    )


def _take(drafts: Iterator[Row | None], size: int) -> tuple[int, list[Row]]:
    """One batch: how many rows were read, and the drafts among them."""
    fresh, read, weight = [], 0, 0
    for draft in drafts:
        read += 1
        if draft:
            fresh.append(draft)
            weight += limits.utf8_size(draft["message"]) + limits.utf8_size(draft["data"] or "")
        if read == size or weight >= limits.BATCH_BYTES:
            break
    return read, fresh


def _drafts(
    layout: Layout, rows: Iterator[Row], ring: KeyRing | None, has_user: bool
) -> Iterator[Row | None]:
    """A draft for each row, or None for one that is skipped.

    Its idempotency key comes from the source's name and the row's identity, never from its
    text. Rows that a table without a key cannot tell apart are counted within their role.
    """
    previous = None
    repeats: Counter[str] = Counter()
    for number, row in enumerate(rows, 1):
        try:
            chat_id = arguments.identifier(row["session"], "the session")
            user_id = arguments.identifier(row["user"], "the user") if has_user else chat_id
            thread_id = chat_id if layout.session else ""
            message = _message(
                layout, row, sources.decrypter(ring, user_id, thread_id, layout.field)
            )
        except Failure as failure:
            key = f" ({', '.join(row['identity'])})" if layout.source.primary_key else ""
            raise failure.at(f"row {number}{key} of {layout.source.name}") from None
        if message is None:
            yield None
            continue
        if previous != (chat_id, row["identity"]):
            previous = (chat_id, row["identity"])
            repeats.clear()
        repeats[message.role] += 1
        repeat = None if layout.source.primary_key else [message.role, repeats[message.role]]
        identity = jsontext.dump([layout.source.name, row["identity"], repeat])
        key = "import:" + sha256(identity.encode()).hexdigest()[:32]
        time = row["time"] and row["time"].strip('"')
        yield writer.draft(chat_id, user_id, message, key, created_at=time)


def _message(layout: Layout, row: Row, decrypt: Decrypt) -> Message | None:
    if layout.preset and layout.preset.langchain and layout.role == layout.content:
        value, document = layout.role_value(row["role"], row["content"], decrypt)
        is_tool = (value or "").lower().startswith(("tool", "function"))
        role = layout.speaker(value) or ("tool" if is_tool else None)
        if role is None:
            return None
        content = layout.value(document, decrypt)
        if content is None:
            raise Failure(BAD_ARGUMENT, "it has no content there", "Check the layout.")
        return from_json({**langchain.to_completion(document, role), "content": content})
    turn = layout.turn(row["role"], row["content"], decrypt)
    return turn and from_json({"role": turn[0], "content": turn[1]})
