"""What the server sends findings to, on loopback: the real Alertmanager, and a chat's webhook.

PYTEST_DONT_REWRITE: tests import this before they name it as a plugin.
"""

import contextlib
import http.client
import json
import re
import socket
import subprocess

import pytest

import stand_in
from tools import require_tool
from waiting import eventually

SECRET = "T0SECRET0PATH"


def add_finding(db, name="main.validate", **columns):
    """Insert a finding as the watch would, and return its id."""
    row = {"service": "shop", "kind": "cpu", "metric": "cpu", "name": name,
           "since": "2026-03-04 05:00Z", "release": "1.4", "before": 0.02, "after": 0.076,
           "shape": "step", "unit": "share", "link": "?service=shop&view=compare",
           "summary": f"{name} rose from 2.0% to 7.6% of cpu in release 1.4"} | columns
    return db.value(f"INSERT INTO prod.findings ({', '.join(row)}) "
                    f"VALUES ({', '.join(['%s'] * len(row))}) RETURNING id", *row.values())


class Alertmanager:
    """It has its address from the start, and refuses connections until start()."""

    def __init__(self, directory):
        self.program = require_tool("prometheus-alertmanager")
        self.directory = directory
        self.process = None

        # Go's listeners set SO_REUSEADDR too, so this reserves the port without taking it.
        self.reservation = socket.socket()
        self.reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.reservation.bind(("127.0.0.1", 0))
        self.address = "%s:%d" % self.reservation.getsockname()
        self.url = f"http://{self.address}"

    def start(self):
        settings = self.directory / "alertmanager.yml"
        settings.write_text("route: {receiver: nobody}\nreceivers: [{name: nobody}]\n")
        with open(self.directory / "alertmanager.log", "ab") as log:
            self.process = subprocess.Popen(
                [self.program, f"--config.file={settings}", f"--storage.path={self.directory}",
                 f"--web.listen-address={self.address}", "--cluster.listen-address="], stderr=log)
        eventually(self.is_up)
        return self

    def is_up(self):
        assert self.process.poll() is None
        with contextlib.suppress(ConnectionRefusedError):
            return self.get("/-/ready")

    def get(self, path):
        with contextlib.closing(http.client.HTTPConnection(self.address)) as client:
            client.request("GET", path)
            return client.getresponse().read()

    def firing(self):
        """The alerts by function."""
        alerts = json.loads(self.get("/api/v2/alerts"))
        by_function = {alert["labels"]["function"]: alert for alert in alerts}
        assert len(by_function) == len(alerts)
        return by_function

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class Handler(stand_in.Handler):
    def do_POST(self):
        chat = self.server
        body = json.loads(self.read_body())
        chat.await_leave()
        status, headers = chat.next_reply()
        if self.path != f"/hooks/{SECRET}" or self.headers["Content-Type"] != "application/json":
            status = 400
        if status == 200:
            chat.messages.append(body["text"])
        self.reply(status, headers, SECRET)


class Chat(stand_in.StandIn):
    def __init__(self):
        super().__init__(Handler)
        self.hook = f"{self.url}/hooks/{SECRET}"
        self.messages = []

    def news(self):
        """The first word and the finding's id of each line that it has taken."""
        return [(word, int(id)) for message in self.messages
                for word, id in re.findall(r"(?m)^\*(\w+)\* .*\|Finding (\d+)>$", message)]


@pytest.fixture
def alertmanager(tmp_path):
    made = Alertmanager(tmp_path)
    with made.reservation:
        yield made
        made.stop()


@pytest.fixture
def chat():
    with Chat() as made:
        yield made
