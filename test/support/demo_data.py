"""Real Sentry profiles of two releases, for tests that need many rows."""

import json
import lzma

from paths import ROOT

DEMO = [ROOT / "examples" / f"demo-{side}.jsonl.xz" for side in ("before", "after")]


def load_profiles(db, files=DEMO):
    """Make the temporary table `source`, with ids from 1, from files of one document a line."""
    db.execute("CREATE TEMP TABLE source (id serial, release text, p profile)")
    with db.cursor().copy("COPY source (release, p) FROM STDIN") as copy:
        for file in files:
            with lzma.open(file, "rt", encoding="utf-8") as lines:
                for line in lines:
                    copy.write_row((json.loads(line)["release"].removeprefix("shop@"), line))


def allow_parallel_plans(db):
    """Make even a small table's plan parallel, with all rows going through the workers."""
    db.execute(
        """SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
           SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off"""
    )


def explain(db, query, options="VERBOSE"):
    """A query's plan as one string."""
    return "\n".join(line for (line,) in db.execute(f"EXPLAIN ({options}, COSTS OFF) {query}"))
