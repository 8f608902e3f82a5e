import re
import subprocess
import sys

import httpx
import pytest


class Server:
    """`cuelens serve` in a process of its own."""

    def __init__(self, folder):
        self.folder, self.port, self.process = folder, 0, None
        self.database = folder / "sessions.sqlite"
        self.http = httpx.Client(trust_env=False, timeout=60)

    def start(self, settings=None):
        command = [sys.executable, "-m", "cuelens", "serve", "--port", str(self.port)]
        if settings is not None:
            (self.folder / "study.toml").write_text(settings, encoding="utf-8")
            command += ["--task", "study.toml"]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.PIPE, text=True)
        self.page, self.root, self.port = re.search(
            r"((http://127.0.0.1:(\d+))/\S+)", self.process.stdout.readline()
        ).groups()
        return self

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def link(self, participant, group="", session=1):
        reply = self.http.post(
            self.page + "sessions", json={"participant": participant, "group": group, "session": session}
        )
        return f"{self.root}/session/{reply.raise_for_status().json()['token']}/"


@pytest.fixture
def server(tmp_path):
    server = Server(tmp_path)
    yield server
    if server.process:
        server.kill()
    server.http.close()
