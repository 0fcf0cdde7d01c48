"""A read token that is bound to services sees nothing of the others, in any query."""

import json
from urllib.parse import urlencode

import pytest
from explored import TRACE, add, add_shop, minute, recording
from explorer_queries import CHOICES, COMMON, QUERIES
from serving import Serve, own_database

ODD = 'a"b,{c}\\'
TOKENS = f"read all\nread team shop {ODD} # not secret\n"


def add_secret(db):
    """A service that has the same trace, endpoint and profiler as the shop.  Its id is 1."""
    data = recording({"main:1 validate:2 secret_function:3": 20}, minute(7), event_id="e7",
                     transaction={"trace_id": TRACE, "active_thread_id": "1"})
    add(db, "secret", minute(7), data, {"host": "secret_host"})
    db.execute(
        """INSERT INTO prod.spans (service, trace_id, span_id, name, at, duration, profiler_id)
           VALUES ('secret', %s, 's', 'POST /pay', %s, '100 ms', 'e7')""", (TRACE, minute(7)))


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    """One store that both teams share, and one that has only the shop, under the same ids."""
    directory = tmp_path_factory.mktemp("teams")
    (directory / "tokens").write_text(TOKENS)
    options = "--tokens", directory / "tokens", "--maintain-interval=0"
    with (own_database() as first, Serve(directory, first, *options) as shared,
          own_database() as second, Serve(directory, second, *options) as alone):
        add_secret(shared.db)
        with alone.db.transaction(force_rollback=True):
            add_secret(alone.db)
        for server in shared, alone:
            add_shop(server.db)
            add(server.db, ODD, minute(0), "main 1")
            server.db.execute("CALL profile_maintain('prod')")
            server.db.execute("SET jit = off")  # compiling each query would take seconds
        yield shared, alone


def ask(server, token, query, arguments):
    given = {name: value for name, value in (COMMON | arguments).items() if value is not None}
    return server.get(f"/query/{query}?{urlencode(given)}", {"Authorization": f"Bearer {token}"})


def outcome(reply):
    return json.loads(reply.text)["rows"] if reply.status == 200 else reply.text


@pytest.mark.parametrize("query", QUERIES)
def test_it_is_as_if_the_other_service_were_not_there(servers, query):
    shared, alone = servers
    for choice in CHOICES:
        reply = ask(shared, "team", query, choice)
        assert outcome(reply) == outcome(ask(alone, "all", query, choice)), choice
        assert "secret" not in reply.text
        if not choice:
            shown = json.loads(reply.text)["sql"].removesuffix(";")
            assert outcome(reply) == shared.db.value(
                f"SELECT coalesce(json_agg(q), '[]') FROM ({shown}) AS q")


@pytest.mark.parametrize("query", QUERIES)
@pytest.mark.parametrize("name", ["service", "before.service"])
def test_another_service_cannot_be_told_from_a_missing_one(servers, query, name):
    shared, _ = servers
    for choice in CHOICES:
        replies = [ask(shared, "team", query, choice | {name: service})
                   for service in ("secret", "missing", None)]
        assert replies[0].text == replies[1].text
        assert not any("secret" in reply.text for reply in replies)


def test_what_is_hidden_is_there_for_others(servers):
    shared, _ = servers
    for query, choice in [("services", {}), ("trace", {}), ("functions", {"id": 1}),
                          ("functions", {"service": None, "spans": "true"}),
                          ("functions_diff", {"before.service": "secret"})]:
        assert "secret" in str(outcome(ask(shared, "all", query, choice)))
    assert ask(shared, "team", "graph", {"service": "secret"}).status == 403
    assert {row["service"] for row in outcome(ask(shared, "team", "services", {}))} == {"shop", ODD}


def test_metrics_are_of_all_services(servers):
    assert [servers[0].get(path, {"Authorization": f"Bearer {token}"}).status
            for path in ("/", "/metrics") for token in ("all", "team")] == [200, 200, 200, 403]
