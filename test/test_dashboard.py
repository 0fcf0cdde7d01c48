"""The example dashboard: its views, and every query of it, as a role that can only read."""

import json
import re
import urllib.parse
import uuid

import pytest
from conftest import ROOT

EXAMPLE = ROOT / "examples" / "dashboard"
DASHBOARD = json.loads((EXAMPLE / "grafana.json").read_text())

# Text that SQL, Grafana's macros or percent-decoding could take for something else.
OLD = "1.0"
NEW = "1.1'); DROP TABLE profiles; -- \"é\" \\ 100%25"
SLOW = "o'\"slow\"$__timeFrom()"


def interpolate(query, variables):
    """The query as Grafana sends it.  Any other use of a variable or macro fails."""
    query = re.sub(
        r"'\$\{(\w+):percentencode\}'",
        lambda match: f"'{urllib.parse.quote(variables[match[1]], safe='')}'",
        query,
    )
    query = re.sub(
        r"\$__timeFilter\((\w+)\)",
        r"\1 BETWEEN '2024-05-01T00:00:00Z' AND '2024-05-02T00:00:00Z'",
        query,
    )
    assert "$" not in query
    return query


@pytest.fixture
def reader(new_database):
    """A read-only connection.  SLOW has about 20% in OLD and 60% in NEW, an hour later."""
    owner = new_database(extension=False)
    owner.execute((EXAMPLE / "schema.sql").read_text())
    for release, hour, slow in [(OLD, 10, 20), (NEW, 11, 60)]:
        for jitter in (-1, 0, 1):
            owner.execute(
                "INSERT INTO profiles (loaded_at, tags, p) VALUES (%s, %s, profile_parse(%s))",
                (
                    f"2024-05-01 {hour}:30Z",
                    json.dumps({"release": release}),
                    f"main;{SLOW} {slow + jitter}\nmain;fast {100 - slow - jitter}\n",
                ),
            )
    role = f"reader_{uuid.uuid4().hex}"
    owner.execute(f"CREATE ROLE {role}")
    owner.execute(f"GRANT SELECT ON recordings, releases, hot_functions, function_shares TO {role}")
    owner.execute(f"SET SESSION AUTHORIZATION {role}")
    owner.execute("SET default_transaction_read_only = on")
    yield owner
    owner.execute("RESET ALL; RESET SESSION AUTHORIZATION")
    owner.execute(f"DROP OWNED BY {role}; DROP ROLE {role}")


def test_every_query_gives_the_right_rows(reader):
    variables = {}
    for variable in DASHBOARD["templating"]["list"]:
        if variable["type"] == "query":
            choices = reader.rows(interpolate(variable["query"], variables))
            variables[variable["name"]] = choices[0][0]
    assert variables == {"after": NEW, "before": OLD, "function": SLOW}

    hot, history, graph, changes, diff = (
        reader.rows(interpolate(target["rawSql"], variables))
        for panel in DASHBOARD["panels"]
        for target in panel["targets"]
    )
    assert hot == [(SLOW, None, 0.6, 0.6), ("fast", None, 0.4, 0.4), ("main", None, 0, 1)]
    assert [(row.time.hour, row.metric, row.self_share) for row in history] == [
        (10, OLD, 0.2),
        (11, NEW, 0.6),
    ]
    assert graph[0]._fields == ("level", "value", "self", "label")
    assert graph == [
        (0, 300, 0, "all"),
        (1, 300, 0, "main"),
        (2, 180, 180, SLOW),
        (2, 120, 120, "fast"),
    ]
    assert {row.name: row.verdict for row in changes} == {SLOW: "slower", "fast": "faster"}
    assert [(row.label, row.value, row.valueRight) for row in diff] == [
        ("all", 300, 300),
        ("main", 300, 300),
        ("fast", 240, 120),
        (SLOW, 60, 180),
    ]


def test_release_and_time_fall_back_on_the_profile(new_database):
    db = new_database()
    db.execute((EXAMPLE / "schema.sql").read_text())
    document = {
        "version": "2",
        "release": "from the profile",
        "profile": {
            "frames": [{"function": "main"}],
            "stacks": [[0]],
            "samples": [{"stack_id": 0, "thread_id": "1", "timestamp": 1_000_000_000}],
        },
    }
    db.execute(
        """INSERT INTO profiles (loaded_at, tags, p) VALUES
           ('2024-05-01Z', '{"release": "from a tag"}', profile_parse(%(document)s)),
           ('2024-05-01Z', '{}', profile_parse(%(document)s)),
           ('2024-05-01Z', NULL, profile_parse('main 1')),
           ('2024-05-01Z', NULL, NULL)""",
        {"document": json.dumps(document)},
    )
    rows = db.rows("SELECT release, recorded_at FROM recordings ORDER BY id")
    assert [(release, time.year) for release, time in rows] == [
        ("from a tag", 2001),
        ("from the profile", 2001),
        ("(none)", 2024),
    ]
