"""Findings go to Alertmanager and to a webhook, and are counted."""

import datetime
import json
import re
import subprocess
from pathlib import Path

import pytest
from receivers import SECRET, add_finding
from serving import database_closed
from waiting import eventually

pytest_plugins = ["serving", "receivers"]

QUICK = "--maintain-interval=1"
PUBLIC = "--public-url=https://profiles.example.com/team"
LINK = "https://profiles.example.com/team/?service=shop&view=compare"


def set_state(db, id, state):
    db.execute("UPDATE prod.findings SET state = %s WHERE id = %s", (state, id))


def next_message(db):
    """The text that a server would send now to the webhook "hook"."""
    db.execute("SELECT profile_store_add_receiver('prod', 'hook')")
    body = db.value("SELECT profile_store_next_message('prod', 'hook', 'http://here/')")
    return body and body["text"]


def next_alerts(db, repeats):
    db.execute("SELECT profile_store_add_receiver('prod', 'manager')")
    return db.value("SELECT profile_store_next_alerts('prod', 'manager', 'http://here/', %s)",
                    repeats)


@pytest.fixture
def store(serve):
    """A connection to a store that no server sends from."""
    return serve("--maintain-interval=0").db


def test_the_watch_runs_after_maintenance_and_findings_are_counted(serve):
    server = serve(QUICK)
    for state in "open", "muted", "muted", "resolved", "resolved", "resolved":
        add_finding(server.db, state=state)
    eventually(lambda: "\npgprofile_findings_resolved 3\n" in server.get("/metrics").text)
    assert (server.metric("findings_open"), server.metric("findings_muted")) == (1, 2)
    assert 1 <= server.metric("watch_runs_total") <= server.metric("maintenance_runs_total")

    server.db.execute("ALTER PROCEDURE profile_watch RENAME TO gone")
    server.logs("the watch failed: .*profile_watch")
    assert server.metric("watch_failures_total") and not server.metric("maintenance_failures_total")


def test_a_service_that_cannot_be_watched_is_counted(serve, store):
    store.execute("ALTER TABLE prod.watched ADD CHECK (service <> 'shop')")
    store.execute("INSERT INTO prod.profiles (service, p) VALUES ('shop', profile_parse('f 1'))")
    server = serve(QUICK)
    server.logs("the watch failed: .*watched_service_check")
    assert server.metric("watch_failures_total") and not server.metric("watch_runs_total")


def test_findings_of_a_watch_that_runs_elsewhere_are_sent_and_counted(serve, store, chat):
    id = add_finding(store)
    server = serve("--maintain-interval=0", f"--webhook={chat.start().hook}")
    eventually(lambda: chat.news() == [("Regression", id)])
    eventually(lambda: "\npgprofile_findings_open 1\n" in server.get("/metrics").text)
    assert f"<{server.url}/?service=" in chat.messages[0] and server.key not in chat.messages[0]
    assert server.metric("watch_runs_total") == 0


def test_alerts_fire_and_end(serve, alertmanager):
    server = serve(QUICK, PUBLIC, f"--alertmanager={alertmanager.start().url}")
    first = add_finding(server.db, environment="eu", file="shop.go")
    odd = 'a"b\\\n{{ c }} é'
    second = add_finding(server.db, odd, release=None, since="2999-01-01")
    eventually(lambda: len(alertmanager.firing()) == 2)

    alert = alertmanager.firing()["main.validate"]
    assert alert["labels"] == {
        "alertname": "ProfileRegression", "store": "prod", "finding": str(first),
        "service": "shop", "environment": "eu", "kind": "cpu", "metric": "cpu",
        "function": "main.validate"}
    assert alert["annotations"] == {
        "summary": "shop: main.validate rose from 2.0% to 7.6% of cpu in release 1.4",
        "description": "main.validate rose from 2.0% to 7.6% of cpu in release 1.4. "
                       "It began at 2026-03-04 05:00 UTC.",
        "since": "2026-03-04 05:00 UTC", "release": "1.4", "file": "shop.go", "shape": "step",
        "before": "0.02", "after": "0.076", "unit": "share", "link": LINK}
    assert (alert["startsAt"], alert["generatorURL"]) == ("2026-03-04T05:00:00.000Z", LINK)

    for id, state, firing in [(first, "muted", {odd}), (first, "open", {odd, "main.validate"}),
                              (second, "resolved", {"main.validate"})]:
        set_state(server.db, id, state)
        eventually(lambda: set(alertmanager.firing()) == firing)
    assert server.metric("notification_failures_total") == 0


def test_alerts_are_repeated_with_the_same_labels_and_a_later_end(store):
    id = add_finding(store)
    [first] = next_alerts(store, False)
    assert next_alerts(store, False) is None
    store.execute("UPDATE prod.findings SET after = 0.5, name = 'renamed', release = '2'")
    [again] = next_alerts(store, True)
    assert again["labels"] == first["labels"] and again["annotations"]["after"] == "0.5"
    ends = [store.value("SELECT %s::timestamptz - now()", a["endsAt"]) for a in (again, first)]
    assert ends[0] > ends[1] > datetime.timedelta(hours=5)

    set_state(store, id, "resolved")
    assert [alert["labels"] for alert in next_alerts(store, True)] == [first["labels"]]
    assert next_alerts(store, True) is None


def test_alertmanager_catches_up_after_outages(serve, alertmanager):
    options = QUICK, f"--alertmanager={alertmanager.url}/"
    server = serve(*options)
    ending = add_finding(server.db, "ending")
    add_finding(server.db, "lasting")
    server.logs("could not send findings to alertmanager")
    alertmanager.start()
    eventually(lambda: set(alertmanager.firing()) == {"ending", "lasting"})

    server.kill()
    set_state(server.db, ending, "resolved")
    server = serve(*options)
    eventually(lambda: set(alertmanager.firing()) == {"lasting"})

    # It forgets its alerts when it restarts, and the store has nothing new to tell.
    alertmanager.stop()
    server.db.execute("UPDATE prod.findings SET after = 0.5")
    assert eventually(alertmanager.start().firing).keys() == {"lasting"}
    eventually(lambda: alertmanager.firing()["lasting"]["annotations"]["after"] == "0.5")


def test_two_servers_tell_a_webhook_once(serve, chat):
    chat.start().is_answering.clear()
    servers = [serve(QUICK, PUBLIC, f"--webhook={chat.hook}") for _ in range(2)]
    db = servers[0].db
    first = add_finding(db)

    # While one server waits for the answer, the other has its turn more than once.
    eventually(chat.has_caller.is_set)
    runs = [server.metric("watch_runs_total") for server in servers]
    eventually(lambda: all(s.metric("watch_runs_total") > n + 2 for s, n in zip(servers, runs)))
    chat.is_answering.set()
    eventually(lambda: db.value("SELECT count(*) FROM prod.notifications"))
    db.execute("UPDATE prod.findings SET state = 'resolved', until = '2026-03-05 06:00Z'")
    eventually(lambda: len(chat.messages) > 1)
    second = add_finding(db, "other")
    eventually(lambda: ("Regression", second) in chat.news())

    what = ("in `shop`: `main.validate rose from 2.0% to 7.6% of cpu in release 1.4`, "
            "since 2026-03-04 05:00 UTC")
    end = f". <{LINK.replace('&', '&amp;')}|Finding {first}>"
    assert chat.messages[:-1] == [f"*Regression* {what}{end}",
                                  f"*Resolved* {what} until 2026-03-05 06:00 UTC{end}"]


def test_a_message_in_flight_survives_a_kill(serve, chat):
    chat.start().is_answering.clear()
    chat.replies = [(503, {})]
    server = serve(QUICK, f"--webhook={chat.hook}")
    id = add_finding(server.db)
    eventually(chat.has_caller.is_set)
    server.kill()
    chat.is_answering.set()
    serve(QUICK, f"--webhook={chat.hook}")
    eventually(lambda: chat.news() == [("Regression", id)])


def test_a_silent_webhook_does_not_stop_alerts(serve, chat, alertmanager):
    chat.start().is_answering.clear()
    server = serve(QUICK, "--timeout=1", f"--webhook={chat.hook}",
                   f"--alertmanager={alertmanager.start().url}")
    id = add_finding(server.db)
    eventually(lambda: chat.has_caller.is_set() and alertmanager.firing())
    set_state(server.db, id, "muted")
    eventually(lambda: not alertmanager.firing())


def test_failures_lose_nothing_and_show_no_secret(serve, chat, tmp_path):
    (tmp_path / "hook").write_text(f"{chat.hook}\n")
    server = serve(QUICK, f"--webhook=@{tmp_path}/hook")
    with database_closed(server):
        server.logs("could not send findings to webhook")
    eventually(lambda: server.db.value("SELECT count(*) FROM prod.receivers"))
    passing = add_finding(server.db, "passing")
    lasting = add_finding(server.db, "lasting")
    server.logs("could not send findings to webhook .*: Could(n't| not) connect")
    set_state(server.db, passing, "resolved")
    chat.replies = [(404, {})]
    chat.start()
    eventually(lambda: chat.news() == [("Resolved", passing), ("Regression", lasting)])

    eventually(lambda: server.metric("notifications_total") == 1)
    assert server.metric("notification_failures_total") >= 3 and "status 404" in server.log
    for text in (server.log, Path(f"/proc/{server.process.pid}/cmdline").read_text(),
                 server.db.value("SELECT string_agg(r::text, '') FROM prod.receivers AS r")):
        assert SECRET not in text


@pytest.mark.parametrize("status, headers, seconds", [
    (429, {"Retry-After": "3600"}, 3600), (503, {"Retry-After": "900"}, 900), (429, {}, 30)])
def test_a_pause_that_is_asked_for_binds_all_servers(serve, chat, status, headers, seconds):
    chat.start().replies = [(status, headers)]
    server = serve(QUICK, f"--webhook={chat.hook}")
    began = server.db.value("SELECT now()")
    id = add_finding(server.db)
    server.logs(f"will try again: status {status}")
    assert server.db.value(
        "SELECT paused_until - make_interval(secs => %s) BETWEEN %s AND now() FROM prod.receivers",
        seconds, began)

    server.db.execute("UPDATE prod.receivers SET paused_until = paused_until + '1 hour'")
    other = serve(QUICK, f"--webhook={chat.hook}")
    eventually(lambda: other.metric("watch_runs_total") > 1)
    assert chat.messages == []
    server.db.execute("UPDATE prod.receivers SET paused_until = now()")
    eventually(lambda: chat.news() == [("Regression", id)])


def test_an_old_store_floods_no_channel(store):
    for state in "resolved", "muted":
        add_finding(store, state=state)
    waiting = [add_finding(store, f"f{i}", since=f"{1500 + i}-01-01", link="?" + "x" * 300)
               for i in range(250)]
    messages = list(iter(lambda: next_message(store), None))
    assert len(messages) == 5

    # Five minutes pass, again and again.
    while messages[-1].endswith("more will follow."):
        store.execute("UPDATE prod.receivers SET rested_at = rested_at - interval '5 minutes'")
        messages.append(next_message(store))
        assert next_message(store) is None
    named = [[int(id) for id in re.findall(r"\|Finding (\d+)>", text)] for text in messages]
    assert sum(named, []) == waiting[::-1]
    assert messages[0].endswith(f"\n{250 - len(named[0])} more will follow.")
    assert max(map(len, messages)) < 16000


def test_muting_is_not_announced(store):
    id = add_finding(store)
    assert next_message(store)
    for state in "muted", "open":
        set_state(store, id, state)
        assert next_message(store) is None


def test_users_text_stays_text_in_a_chat(store):
    add_finding(store, service="<!channel> & co", environment="`@here`\n*b*",
                summary="f<T>" + "x" * 100_000 + " rose", link="?a=<b>&c")
    assert next_message(store) == (
        "*Regression* in `&lt;!channel&gt; &amp; co` (`'@here' *b*`): "
        f"`f&lt;T&gt;{'x' * 196}...{'x' * 192} rose`, since 2026-03-04 05:00 UTC. "
        "<http://here/?a=&lt;b&gt;&amp;c|Finding 1>")
    add_finding(store, link="?function=" + "x" * 100_000)
    assert next_message(store).endswith(" <http://here/|Finding 2>")


def test_a_token_sees_the_findings_of_its_services(serve, tmp_path):
    (tmp_path / "tokens").write_text("read all\nread team shop\n")
    server = serve("--tokens", tmp_path / "tokens")
    for service, state in ("shop", "open"), ("secret", "open"), ("shop", "muted"):
        add_finding(server.db, service=service, state=state)
    for token, services in ("all", ["shop", "secret"]), ("team", ["shop"]):
        reply = server.get("/query/findings", {"Authorization": f"Bearer {token}"})
        assert [row["service"] for row in json.loads(reply.text)["rows"]] == services


@pytest.mark.parametrize("option, value", [
    ("webhook", f"127.0.0.1/{SECRET}"), ("webhook", f"file:///{SECRET}"), ("webhook", ""),
    ("webhook", f"http://127.0.0.1/{SECRET} x"), ("webhook", "@two"), ("webhook", "@empty"),
    ("webhook", f"@{SECRET}"), ("webhook", "@."), ("alertmanager", f"http://127.0.0.1/?{SECRET}"),
    ("public-url", f"http://127.0.0.1/?key={SECRET}"),
    ("public-url", f"http://:{SECRET}@127.0.0.1/")])
def test_a_wrong_address_is_refused_and_not_quoted(tmp_path, option, value):
    (tmp_path / "two").write_text(f"http://127.0.0.1/{SECRET}\n" * 2)
    (tmp_path / "empty").write_text("")
    run = subprocess.run(
        ["pgprofile", "serve", "--store=prod", "--listen=127.0.0.1:0", f"--{option}={value}"],
        cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert run.returncode != 0 and f"--{option}" in run.stderr and SECRET not in run.stderr
