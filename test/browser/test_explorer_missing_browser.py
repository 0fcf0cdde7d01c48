"""The explorer's notice of the debug files that a graph lacks."""

import json

from explored import add, minute
from explorer_page import between, each_browser, page
from sentry_files import document
from store_naming import add_file, debug_file, name_rows, stripped

pytest_plugins = ["serving", "explored"]
__all__ = ["each_browser", "page"]

HOUR = between(minute(0), minute(60))


def test_a_build_is_named_beside_the_graph_until_it_is_uploaded(page, service):
    db, build = page.server.db, service.encode().hex()
    add(db, service, minute(1), stripped([0x10, 0x20], build=build))
    page.open(service=service, time=HOUR)
    assert page.text(".graph .missing") == (
        f"Names are missing for /bin/app ({build}). "
        "To name the first, run pgprofile upload --store prod DEBUG_FILE Copy")

    add_file(db, debug_file(build))
    name_rows(db)
    page.open(service=service, time=HOUR)
    assert "parse" in page.boxes("graph")
    assert page.text(".graph .missing") == ""


def test_the_release_of_a_bundle_stays_one_word_of_the_command(page, service):
    profile = json.loads(document([("n", "/srv/app.js", None)]))
    profile["profile"]["frames"][0].update(lineno=1, colno=900)
    add(page.server.db, service, minute(1), json.dumps(profile), {"release": "it's <b>"})
    page.open(service=service, time=HOUR)
    assert page.text(".graph .missing code") == (
        r"pgprofile upload --store prod --release 'it'\''s <b>' DIRECTORY_OF_MAPS")
