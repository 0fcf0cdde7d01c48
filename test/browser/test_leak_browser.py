"""A real Go program leaks: it is scraped, Alertmanager is told, and the link shows the cause."""

import contextlib
import http.client
import subprocess

from browser import Tab, browser  # noqa: F401
from paths import ROOT
from tools import require_tool
from waiting import eventually

pytest_plugins = ["serving", "receivers"]

SOURCE = ROOT / "test" / "serve" / "agents" / "leaking.go"
SCRAPES = 8
LEAKED = 4 << 20  # by each request


def work(address):
    with contextlib.closing(http.client.HTTPConnection(address)) as client:
        client.request("GET", "/work")
        assert client.getresponse().status == 200


def scrape_leak(serve, directory):
    """Fill the store with profiles of the service "recorded", whose heap grows."""
    program = directory / "leaking"
    subprocess.run([require_tool("go"), "build", "-o", program, SOURCE], check=True)
    with subprocess.Popen([program], stdout=subprocess.PIPE, text=True) as target:
        try:
            address = target.stdout.readline().strip()
            with serve("--scrape-interval=1",
                       f"--scrape=recorded{{release=2.0}}=http://{address}") as server:
                for requests in range(1, SCRAPES + 1):
                    work(address)
                    eventually(lambda: server.db.value(
                        """SELECT max(self) >= %s FROM prod.profiles, profile_top(p, 'inuse_space')
                           WHERE kind = 'heap' AND name = 'main.rememberSession'""",
                        requests * LEAKED))
        finally:
            target.kill()


def test_a_leak_is_named(serve, alertmanager, browser, tmp_path):  # noqa: F811
    scrape_leak(serve, tmp_path)
    server = serve("--maintain-interval=1", f"--alertmanager={alertmanager.start().url}")

    # The watch needs hours, so each size that the heap has had becomes two of them.
    server.db.execute(
        """INSERT INTO prod.profiles (service, kind, tags, at, p)
           SELECT 'shop', kind, tags, date_trunc('hour', now()) + step * interval '15 minutes'
                                      - (%s - self / %s + 1) * interval '2 hours', p
           FROM (SELECT DISTINCT ON (self) self, kind, tags, p
                 FROM prod.profiles, profile_top(p, 'inuse_space')
                 WHERE kind = 'heap' AND name = 'main.rememberSession' ORDER BY self) AS sizes,
                generate_series(0, 7) AS step""", (SCRAPES, LEAKED))
    firing = eventually(alertmanager.firing)
    assert firing.keys() == {"main.rememberSession"}
    alert = firing["main.rememberSession"]
    assert (alert["labels"]["service"], alert["labels"]["metric"]) == ("shop", "inuse_space")
    assert (alert["annotations"]["shape"], alert["annotations"]["release"]) == ("growth", "2.0")
    assert float(alert["annotations"]["after"]) // LEAKED == SCRAPES

    # The link has no key, and works in a browser that has had one.
    assert server.key not in str(alert)
    tab = Tab(browser)
    tab.resize(1300, 900)
    browser.get(f"{server.url}/?key={server.key}")
    assert "main.rememberSession" in tab.until(lambda: tab.each(".findings a"))[0]
    browser.get(alert["generatorURL"])
    tab.until(lambda: tab.each(".callers .boxes text") and not tab.each("[aria-busy]"))
    assert tab.each(".callers .boxes text")[1:3] == ["main.rememberSession", "main.work"]
    line = SOURCE.read_text().partition("sessions = append")[0].count("\n") + 1
    assert f"leaking.go:{line}+" in tab.each(".lines tbody tr")[0]
    assert browser.new_errors() == []
