"""A call of each function on a profile `p`, for the tests that must hold for all of them.

Each file of calls/ is a topic, and may define any of three lists:

NAMELESS  calls that show no name of the profile's, so that no encoding can refuse them
CALLS     the other calls
EXEMPT    regular expressions for the whole names of functions that need no call here,
          such as procedures that take no profile; a comment says what tests them
"""

import runpy
from pathlib import Path

TOPICS = [runpy.run_path(str(path)) for path in sorted(Path(__file__).parent.glob("calls/*.py"))]


def gather(name):
    return [entry for topic in TOPICS for entry in topic.get(name, [])]


NAMELESS = gather("NAMELESS")
CALLS = NAMELESS + gather("CALLS")
EXEMPT = gather("EXEMPT")


def digest_query(call, table):
    """A query for the count and a hash of the call's results on a table with the column p."""
    return f"""SELECT count(*), sum(hashtext(result::text COLLATE "C"))
               FROM (SELECT {call} FROM {table}) AS results (result)"""
