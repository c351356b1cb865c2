"""Runs the examples of a page, in order, on a server of its own.

A block of sql, python or js is run. A text block is the output of the one before it. Comments say
more: `run` before a sh block; `in a new database` or `needs …` before any; `sql: …` and `sh: …`
for steps that the page only describes.
"""

import gc
import re
import warnings

from database import DATA, Database
from frameworks import node
from loops.run_langchain import Scripted, weather

_PART = re.compile(r"^<!-- (.*?) -->$|^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Page:
    def __init__(self, path, server, has_pgvector):
        self.text, self.server, self.output = path.read_text(), server, None
        self.db = self._new_database(with_key=True)
        self.has = {
            "Citus": False,  # tests/test_citus.py runs the same statements
            "two servers": False,  # tests/test_logical_replication.py runs them
            "pgvector": has_pgvector,
            "psql 16": self.db.connection.info.server_version >= 160000,
        }
        self.names = {
            "model": Scripted(prompts=[]), "tools": [weather],
            "ask_model": str.upper, "embed": lambda text: [1, len(text)],
        }  # fmt: skip
        if (before := DATA / "docs" / f"{path.stem}.sql").exists():
            self.sql(before.read_text())

    def _new_database(self, with_key=False):
        self.server.run("dropdb", "--if-exists", "--force", "app")
        self.server.run("createdb", "app")
        self.server.key_file.unlink(missing_ok=True)
        if with_key:
            self.server.set_up("app")
        return Database(self.server, "app")

    def _here(self, code):
        code = re.sub(r"/var/lib/\w+/chat_memory\.keys", str(self.server.key_file), code)
        return code.replace("postgresql:///app", self.db.dsn)

    def sql(self, code):
        options = ("-Xq", "-v", "ON_ERROR_STOP=1", "-P", "footer=off")
        self.output = self.server.run("psql", *options, "app", stdin=self._here(code))

    def sh(self, code):
        self.server.run("/bin/sh", "-ec", self._here(code))

    def python(self, code):
        exec(self._here(code), self.names)

    def js(self, code):
        node(self.db, "--input-type=module", program=code)

    def run(self):
        note = ""
        for comment, language, code in _PART.findall(self.text):
            if comment.startswith(("sql: ", "sh: ")):
                language, code = comment.split(": ", 1)
                note = "run"
            elif comment:
                note = comment
                continue
            if note == "in a new database":
                self.db.close()
                self.db = self._new_database()
                if "CREATE EXTENSION" not in code:
                    self.sql("CREATE EXTENSION chat_memory CASCADE")
            if language == "text":
                assert [
                    line.rstrip() for line in self.output.rstrip().split("\n")
                ] == code.splitlines()
            elif note.startswith("needs ") and not self.has[note.removeprefix("needs ")]:
                pass
            elif language in ("sql", "python", "js") or note == "run":
                getattr(self, language)(code)
            note = ""
        with warnings.catch_warnings(action="ignore", category=ResourceWarning):
            self.names.clear()
            gc.collect()
