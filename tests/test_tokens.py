import json
import random
from base64 import b64encode
from pathlib import Path

import llama_index.core
import pytest
import tiktoken

from chat_memory.core.messages import dialects
from chat_memory.core.window import tokens
from database import call

SAMPLES = {
    "English": "I moved the meeting to Thursday afternoon, because two of us are travelling. "
    "Could you send the agenda beforehand and remind everybody about the budget?",
    "German": "Die Rechnung für die Küchenmöbel ist gestern angekommen, allerdings fehlt die "
    "Bestellnummer. Könnten Sie das bitte überprüfen und mir eine Bestätigung schicken?",
    "Chinese": "我想预订下周五从上海到北京的高铁票，最好是上午出发的。"
    "如果没有二等座，一等座也可以。",
    "code": Path(json.decoder.__file__).read_text(),
    "JSON": json.dumps([{"id": n * 7919, "open": True, "price": n / 7} for n in range(20)]),
    "base64": b64encode(random.Random(0).randbytes(3000)).decode(),
}


@pytest.mark.parametrize("encoding", ["cl100k_base", "o200k_base"])
@pytest.mark.parametrize("kind", SAMPLES)
def test_the_estimate_is_above_a_real_count_but_not_far(kind, encoding, monkeypatch):
    bundled = Path(llama_index.core.__file__).parent / "_static" / "tiktoken_cache"
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(bundled))
    real = len(tiktoken.get_encoding(encoding).encode_ordinary(SAMPLES[kind]))
    assert real <= tokens.of_text(SAMPLES[kind]) <= 2.2 * real


def test_tool_calls_count():
    one, two = (tokens.of_message(dialects.read(call(*ids))) for ids in ("1", "12"))
    assert two > one > 20
