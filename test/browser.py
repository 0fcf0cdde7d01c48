"""A headless Chromium, as a fixture for the test modules that import it."""

import os

import pytest
from conftest import require_module, require_tool


@pytest.fixture(scope="module")
def browser():
    webdriver = require_module("selenium.webdriver")
    service = require_module("selenium.webdriver.chrome.service")
    options = webdriver.ChromeOptions()
    options.binary_location = require_tool("chromium")
    for flag in (
        "headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync",
        "disable-background-networking", "disable-component-update",
        *(["no-sandbox"] if os.geteuid() == 0 else []),
    ):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    driver = service.Service(require_tool("chromedriver"))
    with webdriver.Chrome(service=driver, options=options) as chromium:
        yield chromium
