"""The explorer's page in a browser, for test/browser/test_explorer_*.py."""

from urllib.parse import urlencode

import pytest
from browser import Tab, each_browser  # noqa: F401
from tools import require_module

Keys = require_module("selenium.webdriver").Keys


def between(start, end):
    """A range, as the address has it."""
    return f"{start.isoformat()}/{end.isoformat()}"


class Page(Tab):
    def __init__(self, driver, server):
        super().__init__(driver)
        self.server = server
        self.resize(1300, 900)

    def wait(self):
        self.until(lambda: self.run(
            "return document.querySelector('main') && !document.querySelector('[aria-busy]')"))
        self.settle()  # graphs are drawn anew if a scroll bar has come

    def open(self, **state):
        self.browser.get(f"{self.server.url}/?{urlencode(state | {'key': self.server.key})}")
        self.wait()

    def named(self, text, selector="a, button, summary"):
        """The first such element that has this text."""
        return self.until(lambda: [
            element for own, element in self.each(selector, "[e.textContent, e]") if text in own
        ])[0]

    def follow(self, text, selector="a, button, summary"):
        element = self.named(text, selector)
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        self.click(element)
        self.wait()

    def text(self, selector):
        return " ".join(" ".join(self.each(selector, "e.innerText")).split())

    def cut_off(self, selector):
        """The texts of those elements whose content is wider than they are."""
        return [text for text, is_cut in self.each(
            selector, "[e.innerText, e.scrollWidth > e.clientWidth]") if is_cut]

    def boxes(self, graph):
        return self.each(f".{graph} .boxes text")

    def functions(self):
        return self.each(".functions .name")

    def state(self):
        return self.run("return Object.fromEntries(new URLSearchParams(location.search))")

    def call(self, module, function, arguments):
        """What a function of the page gives for each argument."""
        return self.browser.execute_async_script(
            "const [url, name, values, done] = arguments;"
            "import(url).then((module) => done(values.map((one) => module[name](one) ?? null)))",
            f"{self.server.url}/files/pgprofile/serve/explorer/web/{module}.js",
            function, arguments)

    def choose(self, name, value):
        self.find(f"select[name='{name}'] [value='{value}']").click()
        self.wait()

    def point_at(self, selector, index=0):
        """Firefox does not scroll to the pointer's target, and sends no event if it is there."""
        self.run("arguments[0].scrollIntoView({block: 'center'})", self.each(selector, "e")[index])
        self.settle()
        element = self.each(selector, "e")[index]
        self.act().move_to_element_with_offset(element, 2, 0).move_to_element(element).perform()

    def filter(self, text, offered=None):
        self.follow("+ Filter")
        self.until(lambda: self.each(".menu input"))
        self.press(text)
        self.named(offered or text, ".menu .item")
        self.press(Keys.ENTER)
        self.until(lambda: self.each(".filters .chip"))
        self.wait()


@pytest.fixture
def page(each_browser, explored):  # noqa: F811
    yield Page(each_browser, explored)
    assert each_browser.new_errors() == []
