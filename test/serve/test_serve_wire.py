"""Requests that real agents sent, byte for byte, from fixtures/wire/.

expected.json has each one's totals from another reader.  The times and tags here were read
off the requests.
"""

import json

import pytest

from paths import FIXTURES

pytest_plugins = ["serving"]

WIRE = FIXTURES / "wire"
TOTALS = json.loads((WIRE / "expected.json").read_text())

SENTRY = {"release": "wire@1.0.0", "environment": "test"}
GO = {"__session_id__": "77e425ea48b3919f", "env": "test", "process.runtime.name": "go",
      "process.runtime.version": "go1.26.3", "otel.scope.name": "com.grafana.pyroscope/go",
      "otel.scope.version": "v1.4.2"}
DELTA = GO | {"otel.scope.name": "com.grafana.pyroscope/godeltaprof",
              "otel.scope.version": "v0.1.11"}
NODE = {"env": "test", "region": "eu west", "process.runtime.name": "nodejs",
        "process.runtime.version": "20.20.2", "otel.scope.name": "com.grafana.pyroscope/nodejs",
        "otel.scope.version": "0.6.4"}

# Service, kind, tags, and the start and duration in seconds where they are known.
ROWS = {
    "push/01": ("wire.push", "cpu", {"env": "test"}, None, None),
    "pyroscope-go/01": ("wire.go", "mutex", DELTA, 1798230378, 2.099672),
    "pyroscope-go/02": ("wire.go", "goroutines", GO, 1798230378, 2.099672),
    "pyroscope-go/03": ("wire.go", "heap", DELTA, 1798230378, 2.099672),
    "pyroscope-go/04": ("wire.go", "cpu", GO, 1798230378.099733, None),
    "pyroscope-go/05": ("wire.go", "block", DELTA, 1798230378, 2.099672),
    "pyroscope-go/06": ("wire.go", "heap", DELTA, 1798230380.099672, 2),
    "pyroscope-go/07": ("wire.go", "goroutines", GO, 1798230380.099672, 2),
    "pyroscope-go/08": ("wire.go", "block", DELTA, 1798230380.099672, 2),
    "pyroscope-go/09": ("wire.go", "mutex", DELTA, 1798230380.099672, 2),
    "pyroscope-go/10": ("wire.go", "cpu", GO, 1798230380.117952, None),
    "pyroscope-nodejs/01": ("wire.node", "heap", NODE, 1798230168, 2),
    "pyroscope-nodejs/02": ("wire.node", "wall", NODE, 1798230168, None),
    "pyroscope-nodejs/03": ("wire.node", "wall", NODE, 1798230170, None),
    "sentry-browser/01": ("42", "cpu", SENTRY, 1798230265.7988, None),
    "sentry-browser/04": ("42", "cpu", SENTRY, None, None),
    "sentry-node-11/01": ("42", "cpu", SENTRY, 1798230154.67, None),
    "sentry-node-11/03": ("42", "cpu", SENTRY, None, None),
    "sentry-python-brotli/01":
        ("42", "cpu", SENTRY | {"transaction": "GET /hot"}, 1798230235.381378, None),
    "sentry-python-brotli/03": ("42", "cpu", SENTRY, 1798230241.449002, None),
    "sentry-python-brotli/05": ("42", "cpu", SENTRY, None, None),
}


def send(server, name):
    reply = server.send((WIRE / name).read_bytes())
    assert reply.status == 200, reply.text


@pytest.mark.parametrize("name", TOTALS)
def test_request_is_stored_once(server, name):
    server.db.execute("DELETE FROM prod.profiles; DELETE FROM prod.requests")
    send(server, name)
    send(server, name)

    if not TOTALS[name]:
        assert server.db.value("SELECT count(*) FROM prod.profiles") == 0
        return
    service, kind, tags, start, duration = ROWS[name.removesuffix(".request")]
    rows = server.stored(service)
    kinds = [kind, "cpu"] if kind == "wall" else [kind]
    assert sorted((row.kind, row.tags) for row in rows) == [(k, tags) for k in sorted(kinds)]
    assert TOTALS[name].items() <= {total for row in rows for total in row.totals.items()}
    row = rows[0]
    assert row.at == pytest.approx(start or 1798230300, abs=2e-6 if start else 600)
    [(agrees, seconds)] = server.db.rows(
        """SELECT DISTINCT abs(extract(epoch FROM started_at - at)) < 2e-6 AS agrees,
                  extract(epoch FROM duration)::float8 FROM prod.profiles, profile_info(p)""")
    assert agrees
    assert seconds == pytest.approx(duration, abs=2e-6) if duration else 0 < seconds < 60


@pytest.mark.parametrize("folder, endpoint, spans", [
    ("sentry-python-brotli", "GET /hot", 3),
    ("sentry-node-11", "GET /hot", 2),
    ("sentry-browser", "click hot", 2),
])
def test_each_span_leads_to_the_hot_function(server, folder, endpoint, spans):
    server.db.execute("DELETE FROM prod.profiles; TRUNCATE prod.requests, prod.spans")
    for file in sorted(WIRE.glob(f"{folder}/*.request")):
        send(server, file)

    found = server.db.rows(
        """SELECT spans.name, spans.tags, (
               SELECT top.name ~ '^hot_'
               FROM profile_top((SELECT profile_merge(p)
                                 FROM prod.traced('42', trace_id => trace_id))) AS top
               WHERE top.name <> '(idle)' AND top.in_app IS NOT false
               ORDER BY self DESC LIMIT 1)
           FROM prod.spans""")
    assert found == [(endpoint, SENTRY, True)] * spans
