"""Real profilers, run here and now: their output leads to the program's hot function."""

import subprocess

from sentry_example import run_sentry_example
from tools import require_tool

BUSY_SCRIPT = """\
function mixBits(milliseconds) {
  let x = 1;
  for (const end = Date.now() + milliseconds; Date.now() < end; )
    for (let i = 0; i < 1e6; i++) x = (x * 31 + i) % 1000003;
  return x;
}
console.log(mixBits(500));
"""


def test_sentry_sdk_profiles_each_transaction(new_database):
    database = new_database()
    trace_ids = run_sentry_example(database)

    assert database.rows("SELECT release FROM sentry_profiles") == [("primes@1.0",)] * 2
    assert len(trace_ids) == 2
    for trace_id in trace_ids:
        hottest = database.value(
            """SELECT name
               FROM sentry_profiles, profile_top(profile_filter(p, trace_id => %s))
               WHERE profile_trace_ids(p) @> ARRAY[%s] ORDER BY self DESC LIMIT 1""",
            trace_id,
            trace_id,
        )
        assert hottest == "count_primes"


def test_sentry_sdk_profiles_continuously(new_database):
    database = new_database()
    run_sentry_example(database, "--continuous")

    [(version, hottest)] = database.rows(
        """SELECT profile_meta(p) ->> 'version' AS version, name
           FROM sentry_profiles, profile_top(profile_filter(p, thread => 'MainThread'))
           ORDER BY self DESC LIMIT 1"""
    )
    assert (version, hottest) == ("2", "count_primes")


def test_node_cpu_prof(db, tmp_path):
    script = tmp_path / "busy.js"
    script.write_text(BUSY_SCRIPT)
    options = ["--cpu-prof", "--cpu-prof-name=busy.cpuprofile"]
    subprocess.check_output([require_tool("node"), *options, script], cwd=tmp_path, timeout=60)

    hottest = db.rows(
        """SELECT name, file, line FROM profile_top(profile_parse(%s), group_by => 'line')
           WHERE file LIKE 'file:%%' ORDER BY self DESC LIMIT 1""",
        (tmp_path / "busy.cpuprofile").read_bytes(),
    )
    assert hottest == [("mixBits", script.resolve().as_uri(), 1)]
