"""Runs examples/sentry_transport.py with the real Sentry SDK."""

import os
import re
import subprocess

from paths import ROOT
from tools import unavailable


def run_sentry_example(database, *arguments):
    """Returns the trace ids that the program printed."""
    python = os.environ.get("SENTRY_PYTHON") or unavailable("sentry-sdk (see SENTRY_PYTHON)")
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SENTRY_")}
    output = subprocess.check_output(
        [python, ROOT / "examples" / "sentry_transport.py", *arguments],
        env=environment | {"PGDATABASE": database.info.dbname},
        text=True,
        timeout=60,
    )
    return re.findall(r"^trace (\w+):", output, re.MULTILINE)
