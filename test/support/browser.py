"""Headless browsers, as fixtures for the test modules that import them.

`browser` is Chromium.  `each_browser` runs a test in Chromium and, as a slow test, in
Firefox, whose geckodriver is not in Debian: it is taken from PATH, or else from conda-forge.
"""

import contextlib
import os
import re
import shutil
import subprocess

import pytest
from paths import ROOT
from tools import require_module, require_tool, unavailable

FIREFOX_PREFERENCES = {
    "app.update.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "toolkit.telemetry.enabled": False,
    # So that a script's errors reach the driver's log.
    "devtools.console.stdout.content": True,
}


@contextlib.contextmanager
def chromium():
    webdriver = require_module("selenium.webdriver")
    service = require_module("selenium.webdriver.chrome.service")
    options = webdriver.ChromeOptions()
    # The same engine without the browser's own interface, which would take half of the time.
    # Debian's script on PATH does not exec it, so the driver would end only that script.
    shell = shutil.which("chromium-headless-shell", path="/usr/lib/chromium")
    options.binary_location = shell or require_tool("chromium")
    for flag in (
        "headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
        "disable-background-networking", "disable-component-update",
        *(["no-sandbox"] if os.geteuid() == 0 else []),
    ):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    driver = service.Service(require_tool("chromedriver"))
    with webdriver.Chrome(service=driver, options=options) as started:
        started.new_errors = lambda: [entry["message"] for entry in started.get_log("browser")]
        yield started


def geckodriver():
    if found := shutil.which("geckodriver"):
        return found
    made = subprocess.run([ROOT / "scripts/conda-env", "geckodriver"], stdout=subprocess.PIPE)
    if made.returncode != 0:
        unavailable("geckodriver")
    return f"{made.stdout.decode().strip()}/bin/geckodriver"


@contextlib.contextmanager
def firefox(log):
    webdriver = require_module("selenium.webdriver")
    service = require_module("selenium.webdriver.firefox.service")
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox") or require_tool("firefox-esr")
    options.add_argument("-headless")
    for name, value in FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    driver = service.Service(geckodriver(), log_path=str(log))
    with webdriver.Firefox(service=driver, options=options) as started, open(log) as lines:
        started.new_errors = lambda: re.findall(
            r"JavaScript error: (?:file|http|blob):.*|console.error: \"ran.*", lines.read()
        )
        yield started


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module",
                params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def each_browser(request, tmp_path_factory):
    log = tmp_path_factory.mktemp("browser") / "log"
    with chromium() if request.param == "chromium" else firefox(log) as started:
        yield started


class Tab:
    """What tests do to a page, in either browser."""

    def __init__(self, driver):
        self.browser = driver
        self.webdriver = require_module("selenium.webdriver")

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def settle(self):
        """Let the page react to a scroll or a new size."""
        self.browser.execute_async_script(
            "let frames = 3; const done = arguments[0];"
            "(function next() { frames-- ? requestAnimationFrame(next) : done(); })();"
        )

    def until(self, condition):
        """The first true value of a function, which may take a busy machine a while."""
        wait = require_module("selenium.webdriver.support.wait")
        return wait.WebDriverWait(self.browser, 60, 0.05).until(lambda _: condition())

    def resize(self, width, height=600):
        """Of the window's content, with any scroll bar."""
        if self.run("return [innerWidth, innerHeight]") == [width, height]:
            return
        if self.browser.name == "firefox":
            more = self.run("return [outerWidth - innerWidth, outerHeight - innerHeight]")
            self.browser.set_window_size(width + more[0], height + more[1])
        else:
            metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
            self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.until(lambda: self.run("return innerWidth") == width)
        self.settle()

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def each(self, selector, expression="e.textContent"):
        """The value of a JavaScript expression for each element e."""
        return self.run(
            f"return [...document.querySelectorAll(arguments[0])].map((e) => {expression})",
            selector,
        )

    def act(self):
        return self.webdriver.ActionChains(self.browser, duration=0)

    def press(self, keys):
        self.act().send_keys(keys).perform()

    def click(self, element):
        self.act().click(element).perform()

    def drag(self, element, start, end):
        """Along an element, between two fractions of its width."""
        width = self.run("return arguments[0].getBoundingClientRect().width", element)
        first, last = (round((at - 0.5) * width) for at in (start, end))
        (self.act().move_to_element_with_offset(element, first, 0).click_and_hold()
         .move_to_element_with_offset(element, last, 0).release().perform())
