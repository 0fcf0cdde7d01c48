"""The queries of docs/guide/recipes.md agree with answers worked out here from the raw JSON."""

import gzip
import itertools
import json
import lzma
import math
import re
from collections import Counter

import pytest

from demo_data import DEMO, load_profiles
from paths import FIXTURES, ROOT
from releases import load_releases

QUOTE = ("quote", "shop/pricing.py")


@pytest.fixture(scope="module")
def documents():
    return [json.loads(line) for file in DEMO for line in lzma.open(file)]


@pytest.fixture
def shop(db):
    load_profiles(db)
    db.execute("ALTER TABLE source RENAME TO profiles")
    return db


def statements(db, page, heading):
    """Runs the statements under a heading one at a time, and yields each one's rows."""
    text = (ROOT / "docs" / "guide" / page).read_text().split(f"# {heading}\n")[1].split("\n## ")[0]
    for block in re.findall(r"```sql\n(.*?)```", text, re.DOTALL):
        for statement in re.findall(r"(?:SELECT|CREATE).*?;", block, re.DOTALL):
            cursor = db.execute(statement)
            yield cursor.fetchall() if cursor.description else None


def recipe(db, heading):
    return statements(db, "recipes.md", heading)


def frames_of(document, sample):
    """Root first."""
    profile = document["profile"]
    return [profile["frames"][i] for i in reversed(profile["stacks"][sample["stack_id"]])]


def functions_of(document, sample):
    return [(frame["function"], frame["filename"]) for frame in frames_of(document, sample)]


def samples_of(documents):
    return [(d, sample) for d in documents for sample in d["profile"]["samples"]]


def test_the_manual_shows_what_its_first_query_gives(shop):
    [rows] = statements(shop, "regressions.md", "Finding regressions")
    shown = (ROOT / "docs/guide/regressions.md").read_text().split("```text\n")[1].split("```")[0]
    assert [list(map(str, row)) for row in rows] == [
        line.replace("|", " ").split() for line in shown.splitlines()[2:]
    ]


def test_callers_and_callees(shop, documents):
    stacks = [stack for s in samples_of(documents) if QUOTE in (stack := functions_of(*s))]
    callers, callees = recipe(shop, "Callers and callees")
    assert dict(callers) == Counter(s[s.index(QUOTE) - 1][0] for s in stacks)
    assert dict(callees) == Counter(s[s.index(QUOTE) + 1][0] for s in stacks if s[-1] != QUOTE)
    assert len(callers) > 2 and callees[0][0] == "apply_discount_rules"


def test_the_hottest_lines(shop, documents):
    leaves = [frames_of(*sample)[-1] for sample in samples_of(documents[30:])]
    lines = Counter(leaf["lineno"] for leaf in leaves if leaf["function"] == "apply_discount_rules")
    [rows] = recipe(shop, "The hottest lines")
    assert sorted(rows) == sorted((line, count, count) for line, count in lines.items())
    assert rows[0][:2] == lines.most_common(1)[0]


def durations_of(document):
    """Of each run of a thread's samples that have the same stack up to the function."""
    def up_to_quote(sample):
        stack = functions_of(document, sample)
        return stack[: stack.index(QUOTE) + 1] if QUOTE in stack else None

    for thread in {sample["thread_id"] for sample in document["profile"]["samples"]}:
        samples = [s for s in document["profile"]["samples"] if s["thread_id"] == thread]
        times = [int(sample["elapsed_since_start_ns"]) for sample in samples]
        times.append(times[-1] + (times[-1] - times[0]) / (len(times) - 1))
        for stack, run in itertools.groupby(range(len(samples)), lambda i: up_to_quote(samples[i])):
            run = list(run)
            if stack:
                yield (times[run[-1] + 1] - times[run[0]]) / 1e6


def test_how_long_a_call_takes(shop, documents):
    durations = [list(durations_of(document)) for document in documents]
    _, percentiles, slowest = recipe(shop, "How long a call takes")
    for (_, count, found), side in zip(percentiles, (durations[:30], durations[30:]), strict=True):
        calls = sorted(sum(side, []))
        assert count == len(calls)
        assert list(map(float, found)) == pytest.approx(
            [calls[math.ceil(share * count) - 1] for share in (0.5, 0.95, 0.99)]
        )
    longest = {d["event_id"]: max(own, default=0) for d, own in zip(documents, durations)}
    assert [row[0] for row in slowest] == sorted(longest, key=longest.get, reverse=True)[:3]


def test_allocation_per_interval(new_database):
    db = new_database()
    load_releases(db)
    steps = recipe(db, "Allocation per interval")
    next(steps)
    db.execute(
        """INSERT INTO heap SELECT process, p FROM scrapes, unnest(ARRAY['a', 'b']) AS process
           WHERE release = 'heap' ORDER BY id DESC"""
    )
    _, intervals, top = steps
    # By go tool pprof.
    counters = [102_612_520, 183_742_375, 274_643_549, 345_053_857, 429_473_098]
    assert [row[2] for row in intervals] == 2 * [b - a for a, b in itertools.pairwise(counters)]
    assert len(top) == 5 and 0 < sum(row[1] for row in top) <= 2 * (counters[-1] - counters[0])


def test_without_the_sdks_own_threads(shop):
    envelope = gzip.decompress((FIXTURES / "envelope/python-v1.envelope.gz").read_bytes())
    shop.execute("INSERT INTO profiles (p) VALUES (profile_parse(%s))", [envelope])
    _, top = recipe(shop, "Without the SDK's own threads")
    query = "SELECT thread_name, sum(samples) FROM {}, profile_threads(p) GROUP BY 1"
    before, after = (dict(shop.rows(query.format(name))) for name in ("profiles", "own_threads"))
    assert after == {name: before[name] for name in ("MainThread", "worker-1", "worker-2")}
    assert len(before) == 6 and not any("_sample_stack" in name for name, _ in top)
