import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from scripts.postgres import ROOT


class Endpoint(BaseHTTPRequestHandler):
    """Speaks just enough of OpenAI's protocol, and keeps the prompts."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path.endswith("/embeddings"):
            reply = {"data": [{"embedding": [1.0, float("tea" in request["input"])]}]}
        else:
            self.server.prompts.append(request["messages"])
            last = request["messages"][-1]["content"]
            text = "They counted." if last.startswith("Summarize") else f"You said {last}"
            reply = {"choices": [{"message": {"role": "assistant", "content": text}}]}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


def test_the_terminal_chat_uses_history_summary_and_facts(db, pgvector):
    with HTTPServer(("127.0.0.1", 0), Endpoint) as endpoint:
        endpoint.prompts = []
        threading.Thread(target=endpoint.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{endpoint.server_port}/v1"
        environment = {**os.environ, "OPENAI_BASE_URL": url, "OPENAI_API_KEY": "x", "NO_PROXY": "*"}
        command = [sys.executable, ROOT / "examples" / "chat.py", db.role(b="write").dsn]
        command += ["--model=m", "--embedder=e", "--bucket=b", "--max-tokens=80"]
        for typed in ("/remember likes tea\n" + "".join(f"{n}\n" for n in range(12)), "tea?\n"):
            shown = subprocess.check_output(command, input=typed, text=True, env=environment)
        endpoint.shutdown()
    assert "You said tea?" in shown
    prompt = next(each for each in endpoint.prompts if each[-1]["content"] == "tea?")
    rules, summary, *history, _ = [message["content"] for message in prompt]
    assert "likes tea" in rules
    assert summary == "They counted."
    assert history[-2:] == ["11", "You said 11"]
    assert "0" not in history
