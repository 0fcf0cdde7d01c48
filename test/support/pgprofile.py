"""Running the client, for the test_cli_*.py files.

PYTEST_DONT_REWRITE: they import this before they name it as a plugin.
"""

import contextlib
import json
import os
import pty
import subprocess

import pytest

# Runs the command, and knows of one sample, whose name it has not demangled.
FAKE_PERF = r"""#!/bin/sh
if [ "$1" = script ]; then
    printf 'app 1 1.0: 5 cpu-clock:\n\t 1f _ZN4shop4spin17h0123456789abcdefE+0x1 (app)\n'
    exit
fi
while [ "$1" != -- ]; do shift; done
shift
exec "$@"
"""


class Client:
    """pgprofile in a directory and a database of its own.  Its db is a connection."""

    def __init__(self, db, directory):
        self.db = db
        self.directory = directory
        self.env = {**os.environ, "PGDATABASE": db.info.dbname, "PG_COLOR": "never"}

    def start(self, *arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        # In a session of its own, it cannot ask for a password at the tester's terminal.
        return subprocess.Popen(
            ["pgprofile", *arguments], cwd=self.directory, env=self.env,
            start_new_session=True, **{**pipes, **options},
        )

    def __call__(self, *arguments, status=0, input=b""):
        """Run it, check the exit status, keep its output in stdout, return its messages."""
        process = self.start(*arguments)
        self.stdout, messages = process.communicate(input, timeout=120)
        messages = messages.decode(errors="replace")
        assert process.returncode == status, messages
        return messages

    def on_terminal(self, *arguments):
        """What it writes to a terminal."""
        ours, theirs = pty.openpty()
        with self.start(*arguments, stderr=theirs), open(ours, "rb", 0) as terminal:
            os.close(theirs)
            shown = b""
            with contextlib.suppress(OSError):  # how a terminal ends
                while more := terminal.read(4096):
                    shown += more
        return shown.decode()

    def write(self, name, content):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def stored(self):
        """The source and total of each row of the default table."""
        return self.db.rows("SELECT source, profile_total(p) FROM profiles ORDER BY id")


@pytest.fixture
def cli(new_database, tmp_path):
    return Client(new_database(), tmp_path)


def sentry(samples):
    """A document on one line, with so many samples of the function `café`."""
    return json.dumps({"profile": {
        "frames": [{"function": "café"}],
        "stacks": [[0]],
        "samples": [
            {"stack_id": 0, "thread_id": "1", "elapsed_since_start_ns": i * 1000}
            for i in range(samples)
        ],
    }}, ensure_ascii=False)


def use_perf(cli, script, alone=False):
    path = cli.write("bin/perf", script)
    path.chmod(0o755)
    rest = os.environ["THROWAWAY_BINDIR" if alone else "PATH"]
    cli.env["PATH"] = f"{path.parent}{os.pathsep}{rest}"
