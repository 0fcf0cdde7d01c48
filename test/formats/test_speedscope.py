"""speedscope's file format, in and out, and in speedscope itself."""

import base64
import json

import psycopg
import pytest
from browser import browser  # noqa: F401
from notices import parse_notices
from paths import FIXTURES, ROOT
from tools import unavailable

SAMPLES = "SELECT thread_name, offset_ns, stack, weight FROM profile_samples({}) ORDER BY 1, 2, 3"
PARSE = "profile_parse(%s::text)"


def document(*profiles, frames=({"name": "a"}, {"name": "b"})):
    return json.dumps({"profiles": profiles, "shared": {"frames": frames}})


def sampled(samples, weights, **more):
    return {"type": "sampled", "samples": samples, "weights": weights, "unit": "none", **more}


def evented(events, **more):
    """Events are written as in "O0@1 C0@2.5"."""
    events = [{"type": e[0], "frame": int(e[1]), "at": json.loads(e[3:])} for e in events.split()]
    return {"type": "evented", "events": events, "unit": "none", **more}


def metrics(db, text):
    return sorted(db.rows(f"SELECT * FROM profile_metrics({PARSE})", text))


def test_an_empty_first_profile_does_not_give_the_default_metric(db):
    text = document(sampled([], [], unit="bytes"), sampled([[0]], [2], unit="nanoseconds"),
                    sampled([[0]], [3]))
    assert db.value(f"SELECT profile_total({PARSE})", text) == 2


@pytest.mark.parametrize("unit, weight, metric", [
    ("seconds", 0.01, ("wall", "nanoseconds", 10000000)),
    ("seconds", 8.2e-05, ("wall", "nanoseconds", 82000)),
    ("milliseconds", 1.1, ("wall", "nanoseconds", 1100000)),
    ("microseconds", 3, ("wall", "nanoseconds", 3000)),
    ("nanoseconds", 2**53 + 1, ("wall", "nanoseconds", 2**53 + 1)),
    ("bytes", 4096, ("bytes", "bytes", 4096)),
    ("none", 3, ("samples", "count", 3)),
    ("joules", 3, ("joules", "joules", 3)),
])
def test_units(db, unit, weight, metric):
    assert metrics(db, document(sampled([[0]], [weight], unit=unit))) == [(*metric, True)]


def test_fractions_are_carried(db):
    assert metrics(db, document(sampled([[0]] * 200, [0.4] * 200)))[0].total == 80


@pytest.mark.parametrize("profile, count", [
    (sampled([[0], [1]], [0.3, 0.04]), 2), (evented("O0@0 C0@0.3 O1@0.3 C1@0.34"), 4)])
def test_a_small_total_with_fractions_is_scaled(db, profile, count):
    text = document(profile, sampled([[0]], [0.5], unit="seconds"))
    assert db.rows(f"SELECT * FROM profile_stacks({PARSE}) ORDER BY 1", text) == [
        (["a"], 300000), (["b"], 40000)]
    assert metrics(db, text)[1] == ("wall", "nanoseconds", 500000000, False)
    assert parse_notices(db, text) == [f"speedscope input: scaled {count} weights by 1000000,"
                                       " since they have fractions and a small total"]


def test_every_profile_is_a_thread(db):
    text = document(
        sampled([[0, 1], [], [0]], [1, 2, 3], name="one", unit="microseconds", startValue=12),
        evented("O0@10.5 O1@11 O1@11 C1@13 C1@13 C0@14 O1@20 C1@21",
                name="two", unit="microseconds", startValue=10, endValue=30),
    )
    assert db.rows(SAMPLES.format(PARSE), text) == [
        ("one", 2000, ["a", "b"], 1000), ("one", 3000, [], 2000), ("one", 5000, ["a"], 3000),
        ("two", 500, ["a"], 500), ("two", 1000, ["a", "b", "b"], 2000),
        ("two", 3000, ["a"], 1000), ("two", 10000, ["b"], 1000),
    ]
    [info] = db.rows(f"SELECT * FROM profile_info({PARSE})", text)
    assert (info.format, info.started_at, info.duration.microseconds) == ("speedscope", None, 20)


def test_profiles_of_one_name_or_of_different_units_stay_apart(db):
    text = document(sampled([[0]], [5], name="x", unit="bytes"), evented("O0@0 C0@2", name="x"))
    assert metrics(db, text) == [("bytes", "bytes", 5, True), ("samples", "count", 2, False)]
    assert db.value(f"SELECT count(*) FROM profile_threads({PARSE})", text) == 2


def test_frames_metadata_and_key_order(db):
    frames = [{"name": "a", "file": "a.py", "line": 3, "col": 7},
              {"name": "", "file": None, "line": -1, "col": None}]
    whole = {"exporter": "x", **json.loads(document(sampled([[0, 1]], [1]), frames=frames))}
    text = json.dumps(whole)
    assert set(db.rows(f"SELECT name, file, line FROM profile_frames({PARSE})", text)) == {
        ("a", "a.py", 3), ("(anonymous)", None, None)
    }
    assert db.value(f"SELECT profile_meta({PARSE})", text) == {"exporter": "x"}
    backwards = json.loads(text, object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    assert db.value(f"SELECT {PARSE} = {PARSE}", text, json.dumps(backwards))


def test_a_file_without_profiles_is_empty(db):
    assert metrics(db, document()) == [("samples", "count", 0, True)]


@pytest.mark.parametrize("profile, message", [
    (sampled([[0], [1, 2]], [1, 1]), ".samples[1][1]: there is no frame 2"),
    (sampled([[0], [1]], [1]), ".weights: there are fewer weights"),
    (sampled([[0]], [1, 1]), ".weights[1]: there are more weights"),
    (sampled([[0]], [-1]), '.weights[0]: weight "-1" is negative'),
    (sampled([[0]], [None]), ".weights[0]: expected"),
    (sampled([[0]], [9e9], unit="seconds"), ".weights[0]: time is out of range"),
    (sampled([], [], startValue="soon"), '.startValue: "soon" is not a number'),
    (sampled([], [], type="traced"), '.type: expected "sampled" or "evented"'),
    (sampled([], [], unit=None), ': "unit" is missing'),
    (sampled([], [], type="evented"), ': "events" is missing'),
    (evented("O0@2 C0@1"), ".events[1]: event is earlier"),
    (evented("O0@1 O1@1 C0@2"), '.events[2]: closes "a", which is not the innermost'),
    (evented("C0@1"), '.events[0]: closes "a"'),
    (evented("O0@1"), '.events: "a" is never closed'),
    (evented("X0@1"), '.events[0].type: expected "O" or "C"'),
    (evented("") | {"events": [{"type": "O", "frame": 0}]}, '.events[0]: "at" is missing'),
])
def test_errors_name_the_path(db, profile, message):
    with pytest.raises(psycopg.errors.InvalidTextRepresentation) as error:
        metrics(db, document(sampled([], []), profile))
    assert f"invalid speedscope input at $.profiles[1]{message}" in str(error.value)


WORKERS = (FIXTURES / "perf" / "workers.txt").read_bytes()
ODD_NAMES = b'a"b\\c;</script>\x01\xc3\xb6 3\na"b\\c 2\n 4\n'


def exported(db, data, source="profile_parse(%s)"):
    return db.value(f"SELECT profile_to_speedscope({source})::text", data)


@pytest.mark.parametrize("data", [WORKERS, ODD_NAMES, b"a 0"], ids=["perf", "odd", "empty"])
@pytest.mark.parametrize("source", ["profile_parse(%s)",
                                    "(SELECT profile_merge(profile_parse(%s)))"])
def test_what_is_exported_reads_back(db, data, source):
    for rows in ("SELECT * FROM profile_stacks({}) WHERE weight <> 0 ORDER BY 1",
                 "SELECT * FROM profile_top({}) ORDER BY 1"):
        assert (db.rows(rows.format(PARSE), exported(db, data, source))
                == db.rows(rows.format(source), data))


def test_each_thread_is_exported_in_the_order_of_time(db):
    data = b"".join(
        b"%s 1.%d: %d cpu-clock: 1 %s (app)\n" % record
        for record in [(b"x 1", 3, 30, b"a"), (b"y 2", 2, 20, b"a"), (b"x 1", 1, 10, b"b")]
    )
    whole = json.loads(exported(db, data))
    names = [frame["name"] for frame in whole["shared"]["frames"]]
    assert [
        (p["name"], p["unit"], p["endValue"], [names[i] for [i] in p["samples"]], p["weights"])
        for p in whole["profiles"]
    ] == [("x", "nanoseconds", 40, ["b", "a"], [10, 30]), ("y", "nanoseconds", 20, ["a"], [20])]


def test_negative_weights_are_not_exported(db):
    with pytest.raises(psycopg.errors.DataException, match="negative weights"):
        exported(db, b"a -1")


@pytest.mark.parametrize("export", ["profile_to_speedscope", "profile_to_folded"])
def test_deep_stacks_that_share_a_prefix_are_refused(db, export):
    db.execute("SET profile.assumed_file_size = '4MB'")
    depth = 10001  # 1 + 2 + ... + 10000 frames is just over 50 million
    events = [f"O0@{i}" for i in range(depth)] + [f"C0@{depth}"] * depth
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="frames in the exported stacks"):
        db.value(f"SELECT {export}({PARSE})", document(evented(" ".join(events))))


@pytest.mark.parametrize("data, title, rows", [
    (b"main;parse;parse 6\nmain;render 3\nmain 1", "samples",
     [("10 (100%)", "1 (10%)", "main"), ("6 (60%)", "6 (60%)", "parse"),
      ("3 (30%)", "3 (30%)", "render")]),
    (WORKERS, "cpu-clock",
     [("16.00ms (100%)", "0.00ns (<0.01%)", "start_thread"),
      ("16.00ms (100%)", "0.00ns (<0.01%)", "work"),
      ("16.00ms (100%)", "16.00ms (100%)", "checksum")]),
], ids=["stacks", "threads"])
def test_speedscope_shows_the_same_figures(db, browser, tmp_path, data, title, rows):  # noqa: F811
    page = ROOT / "test/node_modules/speedscope/dist/release/index.html"
    if not page.exists():
        unavailable("speedscope (npm ci --prefix test)")

    # This is how the package's own command hands a file to its page.
    script = tmp_path / "profile.js"
    content = base64.b64encode(exported(db, data).encode()).decode()
    script.write_text(f'speedscope.loadFileFromBase64("profile.json", "{content}")')
    browser.get("about:blank")
    browser.get(f"{page.as_uri()}#localProfilePath={script}&view=sandwich")
    browser.implicitly_wait(20)
    browser.find_element("xpath", f"//td[contains(., '{rows[0][2]}')]")
    shown = [
        tuple(cell.text for cell in row.find_elements("css selector", "td"))
        for row in browser.find_elements("xpath", "//tr[td]")
        if row.is_displayed()
    ]
    assert sorted(shown) == sorted(rows)
    assert browser.title == f"{title} - speedscope"
