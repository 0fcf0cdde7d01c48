"""Waiting for what another process does."""

import time


def eventually(condition):
    """Wait until the function gives something true, and return that."""
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result
