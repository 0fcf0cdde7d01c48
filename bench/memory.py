"""Peak memory: of loading large files, and of many groups at once."""

import gzip
import json

from fleet import Source, compact
from measure import MB
from report import check, size, times
from synthetic import Recording
from throwaway import ROOT
from workbench import READ_FILE, Workbench

SENTRY_BYTES = 50 * MB
TRACE_BYTES = 300 * MB
TRACE = ROOT / "test/fixtures/chrome_trace/dashboard.json.gz"
GROUPS = 10_000


def load(bench: Workbench, what: str, text: str, samples: int, limit: int) -> None:
    """The peak includes the file's bytes, which the backend holds throughout."""
    file = bench.file("large", text)
    length = file.stat().st_size
    peak, rows = bench.peak(f"SELECT profile_total({READ_FILE.format(file)})")
    check(f"samples of {what}", rows[0][0], samples)
    bench.report.limit(
        f"Loading {size(length)}: {what}", f"{size(peak)}, {times(peak / length)}", times(limit),
        peak < limit * length,
    )


def prolonged(source: Source) -> tuple[str, int]:
    """A real profile that goes on until it is large, and its number of samples."""
    period = int(source.samples[-1]["elapsed_since_start_ns"])
    samples = [
        {**sample, "elapsed_since_start_ns": str(int(sample["elapsed_since_start_ns"]) + start)}
        for start in range(0, period * int(SENTRY_BYTES / len(compact(source.samples))), period)
        for sample in source.samples
    ]
    document = json.loads(source.text)
    document["profile"]["samples"] = samples
    return compact(document), len(samples)


def sentry(bench: Workbench) -> None:
    text, samples = prolonged(bench.fleet.sources[0])
    load(bench, "a long Sentry profile", text, samples, 3)

    # PostgreSQL copies a parameter several times before any function sees it.
    for what, value in (
        ("The same as a parameter", "profile_total(profile_in(%s::text))"),
        ("That parameter alone, without the extension", "octet_length(%s::text)"),
    ):
        peak, _ = bench.peak(f"SELECT {value}", text)
        bench.report.limit(what, f"{size(peak)}, {times(peak / len(text))}")

    recording = Recording(int(SENTRY_BYTES / 142))
    what = "a Sentry profile in which no stack repeats"
    load(bench, what, recording.sentry(), len(recording.samples), 3)


def chrome_trace(bench: Workbench) -> None:
    """A real trace, then its events other than the profile's, again and again."""
    events = json.loads(gzip.decompress(TRACE.read_bytes()))["traceEvents"]
    samples = bench.db.value("SELECT profile_total(profile_parse(%s::bytea))", TRACE.read_bytes())
    others = compact([e for e in events if not e["name"].startswith("Profile")])[1:-1]
    text = ",".join([compact(events)[1:-1], *[others] * int(TRACE_BYTES / len(others))])
    load(bench, "a Chrome trace, mostly other events", f'{{"traceEvents":[{text}]}}', samples, 2)


def groups(bench: Workbench) -> None:
    """With enough work_mem, a hash aggregate holds the states of all groups at once."""
    bench.db.run(
        f"""CREATE TABLE one_stack AS
            SELECT id, profile_agg(ARRAY['main', 'work', 'step ' || id]) AS p
            FROM generate_series(0, {GROUPS - 1}) AS id GROUP BY id"""
    )
    for what, table, work_mem in (
        ("one stack each, all in memory", "one_stack", "16GB"),
        ("a real profile each, all in memory", bench.plain, "16GB"),
        ("a real profile each, the default `work_mem`", bench.plain, "4MB"),
    ):
        peak, [(found,)] = bench.peak(
            f"""SELECT count(p) FROM (SELECT profile_merge(p) AS p FROM {table}
                                      WHERE id < {GROUPS} GROUP BY id) AS groups""",
            work_mem=work_mem, enable_sort=work_mem == "4MB",
        )
        bench.report.limit(
            f"`GROUP BY` with {found:,} groups, {what}",
            f"{size(peak)}, {size(peak / found)} a group",
        )


def peaks(bench: Workbench) -> None:
    sentry(bench)
    chrome_trace(bench)
    groups(bench)
