"""Firefox's profiles.

The fixtures are one recording by Firefox 153 of a page that calls price() and tax(), cut down to
that page's process and without markers, and the same as the Firefox Profiler processes it.
"""

import collections
import datetime
import gzip
import json

import pytest

from paths import FIXTURES

RAW, PROCESSED = ((FIXTURES / "firefox" / f"{name}.json.gz").read_bytes()
                  for name in ("raw", "processed"))


def totals_by_hand():
    """Each script function's samples, milliseconds until the next sample, and CPU time."""
    [thread] = json.loads(gzip.decompress(RAW))["processes"][0]["threads"]
    totals = collections.defaultdict(collections.Counter)
    rows = thread["samples"]["data"]
    for (stack, time, *rest), (_, next_time, *_) in zip(rows, rows[1:]):
        names = set()
        while stack is not None:
            stack, frame = thread["stackTable"]["data"][stack]
            names.add(thread["stringTable"][thread["frameTable"]["data"][frame][0]].split(" (")[0])
        for name in names & {"checkout", "price", "tax"}:
            totals["samples"][name] += 1
            totals["wall"][name] += round((next_time - time) * 10**6)
            totals["cpu"][name] += rest[2]
    return totals


@pytest.mark.parametrize("data", [RAW, PROCESSED], ids=["raw", "processed"])
def test_a_real_recording(db, data):
    for metric, totals in totals_by_hand().items():
        assert len(totals) == 3
        assert dict(db.rows("""SELECT name, total FROM profile_top(profile_parse(%s), %s)
                               WHERE file = 'file:///srv/shop/page.html'""", data, metric)
                    ) == pytest.approx(totals, abs=0 if metric != "wall" else 200)
    assert db.rows("""SELECT format, threads, profile_total(p), p::text::profile = p AS reads_back
                      FROM profile_parse(%s) p, profile_info(p)""", data) == [
        ("firefox", 1, 214, True)]


@pytest.mark.parametrize("data", [RAW, PROCESSED], ids=["raw", "processed"])
def test_keys_may_come_in_any_order(db, data):
    text = json.dumps(json.loads(gzip.decompress(data)), sort_keys=True, indent=1)
    assert db.value("SELECT profile_parse(%s::text) = profile_parse(%s)", text, data)


def thread(samples, location="f", **more):
    return {"samples": samples, "stringTable": [location], **more,
            "frameTable": {"schema": {"location": 0}, "data": [[0]]},
            "stackTable": {"schema": {"prefix": 0, "frame": 1}, "data": [[None, 0]]}}


def document(*threads, **meta):
    return json.dumps({"meta": {"stackwalk": 1, **meta}, "libs": [], "threads": threads})


@pytest.mark.parametrize("location, frame", [
    ("get x (a.js:3)", ("get x", "a.js", 3, None)),
    ("f (self-hosted:12:1)[0]", ("f", "self-hosted", 12, None)),
    ("f (in libc.so.6)", ("f", None, None, "libc.so.6")),
    ("f(int) (in xul) (a.cpp:7)", ("f(int)", "a.cpp", 7, "xul")),
    ("file:///a.html[8]", ("file:///a.html", None, None, None)),
    ("table[8]", ("table[8]", None, None, None)),
    ("Reflow (interruptible)", ("Reflow (interruptible)", None, None, None)),
    ("0xFF", ("0xff", None, None, None)),
    ("0xZ", ("0xZ", None, None, None)),
    ("", ("(anonymous)", None, None, None)),
])
def test_locations(db, location, frame):
    assert db.rows("SELECT name, file, line, module FROM profile_frames(profile_parse(%s::text))",
                   document(thread({"stack": [0], "time": [0]}, location))) == [frame]


def test_threads_with_one_id_or_none_stay_apart(db):
    samples = {"stack": [0], "time": [0]}
    text = document(thread(samples, tid=2), thread(samples), thread(samples, tid=2))
    assert db.value("SELECT threads FROM profile_info(profile_parse(%s::text))", text) == 3


def test_fractions_of_weights_add_up(db):
    text = document(thread({"stack": [0] * 10, "timeDeltas": [1] * 10, "weight": [0.4] * 10}))
    assert db.value("SELECT profile_total(profile_parse(%s::text))", text) == 4


def test_cycles_and_positions_in_a_file_are_no_times(db):
    text = document(
        thread({"stack": [0, 0], "time": [0, 8], "weight": [8, 2], "weightType": "bytes",
                "threadCPUDelta": [5, 5]}),
        sampleUnits={"time": "bytes", "threadCPUDelta": "variable CPU cycles"})
    assert db.rows("""SELECT name, total, has_timeline
                      FROM profile_parse(%s::text) p, profile_metrics(p), profile_info(p)""",
                   text) == [("bytes", 10, False)]


def test_as_the_former_performance_panel_saved_it(db):
    text = document(thread({"stack": [0], "time": [0]}))
    wrapped = f'{{"label": "", "markers": [], "frames": [], "profile": {text}, "version": 2}}'
    assert db.value("SELECT profile_parse(%s::text) = profile_parse(%s::text)", wrapped, text)


TEN_O_CLOCK = 1798884000000  # 2027-01-02, in milliseconds
DAY = 86400000
VERNIER = {"product": "Ruby/Vernier", "interval": 1, "startTime": TEN_O_CLOCK}
SAMPLY = {"product": "app", "usesOnlyOneStackType": True, "startTime": TEN_O_CLOCK}


def test_the_programs_arguments_are_not_kept(db):
    text = document(thread({"stack": [0], "time": [1]}), product="app", arguments="--password x")
    assert db.value("SELECT profile_meta(profile_parse(%s))", text) == {
        "stackwalk": 1, "product": "app"}


@pytest.mark.parametrize("meta, first, registered, start", [
    ({"startTime": TEN_O_CLOCK}, 3 * DAY + 1, 3 * DAY, "2027-01-05 10:00:00.001"),
    (VERNIER, 3 * DAY + 1, 3 * DAY, "2027-01-02 10:00:00.001"),
    (VERNIER, 3 * DAY + 1, None, "2027-01-02 10:00:00"),
    ({"startTime": DAY}, DAY, 0, None),
    ({"startTime": TEN_O_CLOCK}, TEN_O_CLOCK, 0, "2027-01-02 10:00:00"),
], ids=["firefox", "vernier", "vernier-unregistered", "perf", "perf-realtime"])
def test_the_start_by_each_writers_clock(db, meta, first, registered, start):
    text = document(thread({"stack": [0], "time": [first]}, registerTime=registered), **meta)
    assert db.value("""SELECT (started_at AT TIME ZONE 'UTC')::text
                       FROM profile_info(profile_parse(%s::text))""", text) == start


# Each thread is its samples' times and weights.  The result is in milliseconds.
@pytest.mark.parametrize("meta, threads, wall, duration", [
    ({"interval": 1}, [([0, 1, 2, 9], [1, 1, 1, 1])], [12], 12),
    (VERNIER, [([*range(11)], [1] * 10 + [1000])], [1010], 1010),
    (VERNIER, [([0, 500], [1000, 1]), ([0], [600])], [500.5, 300], 500.5),
    (VERNIER, [([0], [600])], [600], 600),
    ({**SAMPLY, "interval": 2}, [([0, 2, 500, 900], [1, 1, 1, 1]), ([5], [1])], [8, 2], 902),
    ({**SAMPLY, "interval": 1}, [([0, 1, 100], [1, 1, 99])], [101], 101),
    ({"interval": 1, "startTime": DAY}, [([DAY + t for t in (0, 10, 20, 900)], [1] * 4)],
     [40], 910),
], ids=["firefox", "vernier-sleeps-last", "vernier-at-500us", "vernier-only-sleeps",
        "samply-on-cpu", "samply-off-cpu", "perf-at-100Hz"])
def test_wall_time_is_what_was_sampled(db, meta, threads, wall, duration):
    text = document(*(thread({"stack": [0] * len(times), "time": times, "weight": weights}, f"f{i}")
                      for i, (times, weights) in enumerate(threads)), **meta)
    assert db.rows("SELECT self FROM profile_top(profile_parse(%s::text), 'wall') ORDER BY name",
                   text) == [(time * 10**6,) for time in wall]
    assert db.value("SELECT duration FROM profile_info(profile_parse(%s::text))",
                    text) == datetime.timedelta(milliseconds=duration)


@pytest.mark.parametrize("meta, first, total", [
    (SAMPLY, 4000, 8000), (SAMPLY, 900_000, 4000), ({}, 4000, 4000)])
def test_only_samply_gives_a_first_sample_its_cpu_time(db, meta, first, total):
    text = document(thread({"stack": [0, 0], "time": [0, 4], "threadCPUDelta": [first, 4000]}),
                    interval=4, sampleUnits={"threadCPUDelta": "µs"}, **meta)
    assert db.value("SELECT profile_total(profile_parse(%s::text), 'cpu')", text) == total * 1000
