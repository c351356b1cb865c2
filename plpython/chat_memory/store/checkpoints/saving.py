"""Storing a checkpoint, or a task's pending writes."""

from chat_memory.core import jsontext
from chat_memory.core.messages.neutral import Json
from chat_memory.core.steps import Checkpoint, Value, Writes
from chat_memory.store.buckets.bucket import Bucket
from chat_memory.store.chats import records
from chat_memory.store.checkpoints import entries
from chat_memory.store.checkpoints.conversation import Conversation
from chat_memory.store.checkpoints.entries import Address, Entry
from chat_memory.store.messages import locks

# A value up to this size is repeated in each checkpoint, which costs less than a row of its own.
_SMALL_BYTES = 300


def _stored(value: Value, conversation: Conversation) -> Json:
    lists = {"lists": list(map(conversation.runs, value.lists))} if value.lists else {}
    return {"data": value.data, **lists}


def claim(bucket: Bucket, chat_id: str, user_id: str) -> None:
    """Lock the chat, and give it the record through which its checkpoints are deleted."""
    if bucket.stores_keys:
        bucket.stored_keys.for_writing(user_id)
    locks.take(bucket, [chat_id])
    records.keep_owner(bucket, chat_id, user_id)


def save_writes(bucket: Bucket, at: Address, user_id: str, step: Writes) -> None:
    conversation = Conversation(bucket, at.chat_id)
    rows = {
        write.place: Entry(
            f"{entries.WRITE}{step.task_id}/{write.place}",
            {
                "task_id": step.task_id,
                "task_path": step.task_path,
                "place": write.place,
                "channel": write.channel,
                "value": _stored(write.value, conversation),
            },
            write.value.quotes,
        )
        for write in step.writes
    }
    entries.write(bucket, at, user_id, rows.values(), replace=all(place < 0 for place in rows))


def save_checkpoint(bucket: Bucket, at: Address, user_id: str, step: Checkpoint) -> Json:
    """Gives the rows of the messages that came whole, or says that it needs every value.

    Claim the chat first.
    """
    channels = _unchanged(bucket, at, step)
    if channels is None:
        return {"stored": False, "ids": []}
    conversation = Conversation(bucket, at.chat_id)
    ids = _store_messages(conversation, user_id, step) if not at.namespace else []
    large = []
    for number, (name, value) in enumerate(step.values.items()):
        stored = _stored(value, conversation)
        channels[name] = {"version": step.versions.get(name)}
        if value.quotes or len(jsontext.dump(stored)) > _SMALL_BYTES:
            large.append(Entry(f"{entries.VALUE}{number}", stored, value.quotes))
            channels[name]["at"] = [at.checkpoint_id, large[-1].name]
        else:
            channels[name]["value"] = stored
    head = {
        "parent_id": step.parent_id,
        "fields": step.fields,
        "metadata": step.metadata,
        "channels": channels,
    }
    entries.write(bucket, at, user_id, [Entry(entries.HEAD, head), *large], replace=True)
    return {"stored": True, "ids": ids}


def _unchanged(bucket: Bucket, at: Address, step: Checkpoint) -> Json | None:
    """The parent's channels that the step leaves as they are. None if the parent lacks one."""
    names = step.versions.keys() - step.values.keys()
    if not names:
        return {}
    parent = step.parent_id and entries.one(
        bucket, at._replace(checkpoint_id=step.parent_id), entries.HEAD
    )
    had = parent["channels"] if parent else {}
    if any(name not in had or had[name]["version"] != step.versions[name] for name in names):
        return None
    return {name: had[name] for name in names}


def _store_messages(conversation: Conversation, user_id: str, step: Checkpoint) -> list[int]:
    """Put each whole message of the conversation into a row, and its id in its place everywhere."""
    spoken = [some for value in step.values.values() if value.conversation for some in value.lists]
    found = [
        (some, at, each)
        for some in spoken
        for at, each in enumerate(some)
        if isinstance(each, dict)
    ]
    if not found:
        return []
    whole = [each for _, _, each in found]
    ids = conversation.store(user_id, whole)
    for (some, at, _), row_id in zip(found, ids, strict=True):
        some[at] = row_id
    for some in (some for value in step.values.values() for some in value.lists):
        some[:] = [
            ids[whole.index(each)] if isinstance(each, dict) and each in whole else each
            for each in some
        ]
    return ids
