"""The watch on a service whose releases have debug files, or lack them."""

import json

import numpy
import pytest

from store_data import maintain, store
from store_naming import BUILD, OTHER, add_file, debug_file, name_rows

__all__ = ["store"]

FUNCTIONS = {0x10: ["main"], 0x20: ["parse"], 0x30: ["render"], 0x40: ["rank"], 0x50: ["fetch"]}
WEIGHTS = {0x20: 1000, 0x30: 3000, 0x40: 4000, 0x50: 2000}
RELEASE_HOUR, HOURS = 60, 72


def native(address, release):
    return {"function": hex(address), "filename": f"linked:{(BUILD, OTHER)[release]}"}


def bundled(mapped_release):
    def frame(address, release):
        if release == mapped_release:
            return {"function": FUNCTIONS[address][0], "filename": "a.ts", "module": "[source map]"}
        return {"function": "nutsa"[address // 16 - 1], "filename": "app.js"}
    return frame


def load(db, frame=native, slower={}, has_root=True):
    """A row for each hour.  main calls the others, below a root that is always named."""
    rng = numpy.random.default_rng(1)
    for hour in range(HOURS):
        release = int(hour >= RELEASE_HOUR)
        weights = {**WEIGHTS, **(slower if release else {})}
        frames = [{"function": "start"}, *(frame(address, release) for address in FUNCTIONS)]
        counts = [rng.poisson(weight / 4) for weight in weights.values()]
        stacks = [n for n, count in enumerate(counts) for _ in range(count)]
        db.execute(
            """INSERT INTO prod.profiles (at, service, kind, tags, p)
               SELECT date_trunc('hour', now()) - %s * interval '1 hour', 'shop', 'cpu', %s,
                      profile_merge(%s::profile)""",
            [HOURS + 1 - hour, json.dumps({"release": str(release)}), json.dumps({
                "frames": frames,
                "stacks": [[2 + n, 1] + [0] * has_root for n in range(len(weights))],
                "samples": [{"stack_id": n, "thread_id": 1, "elapsed_since_start_ns": i * 10**7}
                            for i, n in enumerate(stacks)]})])
    maintain(db)


def upload(db, *builds):
    for build in builds:
        add_file(db, debug_file(build, FUNCTIONS))
    name_rows(db)


def findings(db):
    db.execute("CALL profile_watch('prod')")
    return db.rows("SELECT name, state FROM prod.findings")


@pytest.mark.parametrize("order", [(BUILD, OTHER), (OTHER, BUILD)])
@pytest.mark.parametrize("has_root", [True, False])
def test_no_upload_makes_a_finding(store, order, has_root):
    load(store, has_root=has_root)
    assert findings(store) == []
    for build in order:
        upload(store, build)
        assert findings(store) == []


@pytest.mark.parametrize("mapped_release", [0, 1])
def test_source_maps_for_one_release_make_no_finding(store, mapped_release):
    load(store, bundled(mapped_release))
    assert findings(store) == []


def test_a_regression_is_found_once_its_function_has_a_name(store):
    load(store, slower={0x20: 2500})
    assert findings(store) == []
    upload(store, BUILD, OTHER)
    assert findings(store) == [("parse", "open")]
