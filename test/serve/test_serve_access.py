"""Who gets into pgprofile serve, how it starts, and what it needs of the database."""

import base64
import http.client
import json
import signal
import ssl
import subprocess
import urllib.parse
import uuid

import pytest

from paths import ROOT
from serving import OTLP, PUSH, SENTRY, Serve, chunk, envelope, own_database, pprof, push_series
from tools import require_tool
from waiting import eventually

pytest_plugins = ["serving"]

WRITER, SHOP, READER = "w-9f2c71", "s_04be55", "r-d17a03"
TOKENS = f"\ufeff# who\r\nwrite {WRITER}\r\n\n  write\t{SHOP} shop # a note\nread {READER}"

WRITES = {
    SENTRY: envelope(("profile_chunk", chunk("a"))),
    "/ingest?name=own": b"main 1\n",
    PUSH: push_series({"service_name": "own"}, pprof()),
    OTLP: b"",
}
READS = {"/": 200, "/metrics": 200, "/anything/else": 404}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def basic(user, password):
    return {"Authorization": "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    directory = tmp_path_factory.mktemp("guarded")
    (directory / "tokens").write_text(TOKENS)
    with own_database() as dsn, Serve(directory, dsn, "--tokens", directory / "tokens") as server:
        yield server
    assert not any(token[:-1] in server.log for token in (WRITER, SHOP, READER))


def fails(*arguments, status=1):
    done = subprocess.run(["pgprofile", "serve", "--listen=127.0.0.1:0", *map(str, arguments)],
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    return done.stderr


@pytest.mark.parametrize("path", WRITES)
@pytest.mark.parametrize("headers, status", [
    ({}, 401), (bearer(""), 401), (bearer(WRITER[:-1]), 401), (bearer(WRITER + "0"), 401),
    (basic("", ""), 401), ({"Authorization": "Basic !"}, 401), (bearer(READER), 403)])
def test_writing_needs_a_writers_token(guarded, path, headers, status):
    count = "SELECT count(*) FROM prod.requests"
    before = guarded.db.value(count)
    reply = guarded.post(path, WRITES[path], headers)
    assert (reply.status, guarded.db.value(count)) == (status, before)
    if path == PUSH:
        assert json.loads(reply.body)["code"] == {401: "unauthenticated"}.get(
            status, "permission_denied")


@pytest.mark.parametrize("query, headers", [
    (f"?sentry_version=7&sentry_key={WRITER}", {}),
    ("", {"X-Sentry-Auth": f"Sentry sentry_version=7, sentry_key={WRITER}, sentry_client=a"}),
    ("", {"Authorization": f"Sentry sentry_key={WRITER}"}),
    ("", bearer(WRITER)), ("", basic("tenant", WRITER)), ("", basic(WRITER, ""))])
def test_each_way_carries_a_token(guarded, service, query, headers):
    assert guarded.post(f"/api/{service}/envelope/{query}", WRITES[SENTRY], headers).status == 200
    assert len(guarded.stored(service)) == 1


def test_token_with_a_service_writes_to_no_other(guarded):
    for path, body in WRITES.items():
        assert guarded.post(path, body, bearer(SHOP)).status == 200
    assert [len(guarded.stored(name)) for name in ("shop", "own", "42")] == [3, 0, 0]


@pytest.mark.parametrize("path", READS)
def test_reading_needs_a_readers_token(guarded, path):
    refused = guarded.get(path)
    assert (refused.status, refused.headers["WWW-Authenticate"]) == (401, 'Basic realm="pgprofile"')
    for token in (WRITER, SHOP):
        assert guarded.get(path, bearer(token)).status == 403
        assert guarded.get(path, basic("me", token)).status == 403
        assert guarded.get(path, basic("me", token) | {"Accept": "text/html,*/*"}).status == 401
        assert guarded.get(f"{path}?sentry_key={token}").status == 401
    for name in "sentry_key", "key":
        assert guarded.get(f"{path}?{name}={READER}").status == 401

    allowed = guarded.get(path, basic("me", READER) | {"Origin": "http://a.invalid"})
    assert allowed.status == READS[path]
    assert "Access-Control-Allow-Origin" not in allowed.headers


def test_health_and_preflight_need_no_token(guarded):
    assert (guarded.get("/healthz").status, guarded.request("OPTIONS", SENTRY).status) == (200, 200)


@pytest.mark.parametrize("host, status", [
    ("localhost", 200), ("LOCALHOST:1", 200), ("127.1.2.3:80", 200), ("[::1]", 200),
    ("[::1]:4040", 200), ("a.invalid", 403), ("localhost.a.invalid", 403), ("", 403),
    ("127.0.0.1.a.invalid:4040", 403), ("localhost:a.invalid", 403), ("192.0.2.1", 403)])
def test_foreign_host_is_refused_on_loopback(server, service, host, status):
    assert server.get("/metrics", {"Host": host}).status == status
    assert server.ingest(service, headers={"Host": host}).status == status
    assert len(server.stored(service)) == (status == 200)


@pytest.mark.parametrize("origin, status", [
    ("http://localhost:3000", 200), ("https://127.0.0.1", 200), ("http://a.invalid", 403),
    ("http://localhost.a.invalid", 403), ("null", 403)])
def test_only_a_local_page_may_write_and_only_to_sentrys_path(server, service, origin, status):
    headers = {"Origin": origin}
    assert server.request("OPTIONS", SENTRY, None, headers).status == status
    assert server.post(f"/api/{service}/envelope/", WRITES[SENTRY], headers).status == status
    assert len(server.stored(service)) == (status == 200)
    assert {server.post(path, body, headers).status
            for path, body in WRITES.items() if path != SENTRY} == {403}


@pytest.mark.parametrize("path", ["/metrics", "/query/services"])
def test_without_tokens_reading_needs_the_key(server, path):
    for query in "", "?key=", f"?key={server.key[:-1]}", f"?key={'0' * 32}":
        refused = server.request("GET", path + query)
        assert refused.status == 401 and "address that the server printed" in refused.text
    assert server.request("GET", f"{path}?key={server.key}").status == 200
    assert server.request("GET", path, None, basic("me", server.key)).status == 200
    assert server.log.count(server.key) == 1


def test_key_is_new_at_each_start_and_printed_even_when_quiet(server):
    with subprocess.Popen(["pgprofile", "serve", "-q", "--store=prod", "--listen=127.0.0.1:0",
                           "-d", server.dsn], stderr=subprocess.PIPE, text=True) as quiet:
        address = quiet.stderr.readline()
        quiet.terminate()
    assert "/?key=" in address and server.key not in address


def test_no_auth_lets_anybody_read_and_any_page_write(serve):
    server = serve("--no-auth")
    assert (server.key, server.get("/query/services").status) == (None, 200)
    assert server.post(SENTRY, WRITES[SENTRY], {"Origin": "http://a.invalid"}).status == 200


@pytest.mark.parametrize("text", [
    "x'); DROP SCHEMA prod CASCADE; --", '"\\ $1 %s %1$s %n', "<img src=x onerror=alert(1)>",
    "a\r\nSet-Cookie: b\x1b[2J"])
def test_sql_and_markup_stay_text(server, text):
    server.db.execute("DELETE FROM prod.profiles")
    path = f"/api/{urllib.parse.quote(text, safe='')}/envelope/"
    assert server.post(path, envelope(("profile_chunk", chunk("a", release=text)))).status == 200
    series = push_series({"service_name": text, "__name__": text, text: text}, pprof())
    assert server.post(PUSH, series).status == 200
    assert [row[:2] for row in server.stored(text)] == [
        ("cpu", {"release": text}), (text, {text: text})]

    quoting = server.ingest("a", format=text)
    assert (quoting.status, quoting.text.count("\n")) == (422, 1) and text[:1] in quoting.text
    assert quoting.headers["Content-Type"] == "text/plain; charset=utf-8"
    assert quoting.headers["X-Content-Type-Options"] == "nosniff"
    assert "\x1b" not in server.log and "\nSet-Cookie" not in server.log


def test_tokens_are_read_again_on_sighup(serve, tmp_path):
    file = tmp_path / "tokens"
    file.write_text("write old\n")
    server = serve("--tokens", file, "--allow-host=Profiles.invalid")

    def statuses():
        return [server.ingest("a", headers=bearer(token) | {"Host": "profiles.invalid:443"}).status
                for token in ("old", "new")]

    file.write_text("write\n")
    server.process.send_signal(signal.SIGHUP)
    server.logs("tokens:1: expected")
    assert statuses() == [200, 401]
    file.write_text("write new\n")
    server.process.send_signal(signal.SIGHUP)
    server.logs("read the tokens again")
    assert statuses() == [401, 200]


@pytest.mark.parametrize("content, message", [
    ("# none\n", "without a token"), ("s3cret write\n", ":1: expected"),
    ("read # s3cret\n", ":1: expected"), ("write s3cret a b\n", "one word"),
    ("write s3cret\nread s3cret\n", ":2: an earlier line has the same token")])
def test_bad_file_of_tokens_is_named_but_not_shown(tmp_path, content, message):
    (tmp_path / "tokens").write_text(content)
    said = fails("--store=prod", "--tokens", tmp_path / "tokens")
    assert message in said and "s3cret" not in said


@pytest.mark.parametrize("arguments, message", [
    (["--listen=0.0.0.0:0"], "give --tokens"), (["--listen=[::]:0"], "give --tokens"),
    (["--listen=:0"], "give --tokens"), (["--listen=4040"], "HOST:PORT"),
    (["--listen=127.0.0.1:65536"], "HOST:PORT"), (["--jobs=0"], "--jobs must be in range"),
    (["--tokens=a", "--no-auth"], "exclude each other"), (["--tls-key=a"], "needs --tls-cert"),
    (["--scrape=http://127.0.0.1:1"], "SERVICE=URL"), (["--scrape=a=file:///a"], "SERVICE=URL"),
    (["--scrape=a{b=c=http://127.0.0.1:1"], "TAG=VALUE"),
    (["--scrape=a{b}=http://127.0.0.1:1"], "TAG=VALUE"),
    (["--scrape={b=c}=http://127.0.0.1:1"], "TAG=VALUE"),
    (["extra"], "only options"), (["--nonsense"], "serve --help")])
def test_wrong_command_line_does_not_start(arguments, message):
    assert message in fails("--store=prod", *arguments, status=2)


def test_database_that_refuses_is_fatal_even_with_a_spool(tmp_path):
    assert '"missing" does not exist' in fails("--store=a", "-dmissing", "--spool", tmp_path)
    assert '"nobody" ' in fails("--store=a", "-Unobody", "--spool", tmp_path)
    assert "nonsense" in fails("--store=a", "-dsslmode=nonsense", "--spool", tmp_path)
    assert "needs --store" in fails(status=2)


def test_old_extension_says_how_to_update(new_database):
    database = new_database(extension=False)
    database.execute("CREATE EXTENSION profile VERSION '1.0'")
    assert "ALTER EXTENSION profile UPDATE" in fails("--store=a", "-d", database.info.dbname)


def test_tls(serve, tmp_path):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    subprocess.run(
        [require_tool("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
         "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
         "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate],
        check=True, capture_output=True)
    server = serve("--tls-cert", certificate, "--tls-key", key, "--max-size=1", scheme="https")
    assert server.url in server.log

    client = http.client.HTTPSConnection(
        "127.0.0.1", server.port, context=ssl.create_default_context(cafile=certificate))
    for body, status in (b"main 1\n", 200), (b"x" * 4_000_000, 413):
        client.request("POST", "/ingest?name=secure", body)
        reply = client.getresponse()
        assert reply.status == status, reply.read()
        reply.read()
    assert len(server.stored("secure")) == 1
    with pytest.raises((http.client.HTTPException, ConnectionError)):
        server.get("/healthz")
    assert "certificate" in fails("--store=prod", "-d", server.dsn, "--tls-cert", certificate)


def test_role_that_owns_only_the_store_is_enough(db, new_database, serve):
    """The extension's schema needs quoting, and another role has set traps in it."""
    role = f"role_{uuid.uuid4().hex}"
    database = new_database(extension=False)
    database.execute(f"""
        CREATE SCHEMA "e %s x"; CREATE EXTENSION profile SCHEMA "e %s x"; CREATE ROLE {role} LOGIN;
        GRANT USAGE ON SCHEMA "e %s x" TO {role}; CREATE SCHEMA "My %s store" AUTHORIZATION {role};
        ALTER ROLE {role} SET search_path = "e %s x", pg_catalog;
        CREATE FUNCTION "e %s x".substr(bytea, int, int) RETURNS bytea RETURN 'trap 1'::bytea;
        CREATE FUNCTION "e %s x".profile_parse_all(bytea, varchar) RETURNS int RETURN 1;
        CREATE FUNCTION "e %s x".profile_create_store(varchar) RETURNS int RETURN 1""")
    server = serve("--store=My %s store", "--maintain-interval=1",
                   dsn=f"dbname={database.info.dbname} user={role}")
    try:
        assert server.ingest("a", b"main 7\n").status == 200
        assert database.value('SELECT "e %s x".profile_total(p) FROM "My %s store".profiles') == 7

        database.execute('UPDATE "My %s store".settings SET batch_rows = 1')
        eventually(lambda: database.value('SELECT count(*) FROM "My %s store".sums'))
        eventually(lambda: server.metric("maintenance_runs_total"))
        assert server.metric("maintenance_failures_total") == 0
    finally:
        server.stop()
        database.execute(f"DROP OWNED BY {role} CASCADE; DROP ROLE {role}")


def test_demo_store_is_recent_and_has_two_releases(new_database):
    database = new_database()
    subprocess.run(["psql", "-Xq", "-vON_ERROR_STOP=1", "-fexamples/demo-load.sql",
                    "-fexamples/demo-store.sql", database.info.dbname], cwd=ROOT, check=True)
    assert database.rows(
        """SELECT tags ->> 'release' AS release, count(*), min(now() - at) < '31 min' AS late,
                  count(DISTINCT tags -> 'host') AS hosts, bool_and(at = started_at) AS agree
           FROM demo.profiles, profile_info(p) WHERE at > now() - interval '70 min'
           GROUP BY 1 ORDER BY 1""") == [
        ("shop@1.0", 30, False, 3, True), ("shop@1.1", 30, True, 3, True)]
    assert database.value("SELECT count(DISTINCT id) FROM demo.traced('shop')") == 60

    # As the explorer compares them.
    assert database.rows(
        """SELECT name FROM unnest((
               SELECT profile_changes(p, tags ->> 'release' = 'shop@1.1', 'wall', 'profiles',
                                      'stable', profile_producer(p, tags))
               FROM demo.profiles))
           WHERE is_cause ORDER BY name""") == [
        ("apply_discount_rules",), ("legacy_tax_lookup",), ("score_fraud_signals",)]
