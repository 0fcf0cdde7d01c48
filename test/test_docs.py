"""The README and the manual: examples run as printed, links lead somewhere, nothing is missing."""

import re
import subprocess

import pytest

from paths import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    return re.findall(r"^```sql\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", filter(examples, PAGES), ids=lambda page: page.name)
def test_examples_run(new_database, page, tmp_path):
    # The README begins with an empty database; the other pages with the demo's.
    is_readme = page.name == "README.md"
    database = new_database(extension=not is_readme).info.dbname
    script = ("" if is_readme else "\\i examples/demo-load.sql\n") + "\n".join(examples(page))
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    run = subprocess.run(
        ["psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-d", database],
        input=script, cwd=tmp_path, capture_output=True, text=True,
    )
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_function_is_in_the_manual(db):
    manual = "".join(page.read_text() for page in PAGES)
    functions = db.rows("""
        SELECT DISTINCT proname FROM pg_proc
        WHERE proname ~ '^(profile_|flamegraph)' AND proname !~ '^profile_store_'
          AND obj_description(oid, 'pg_proc')
              !~ '^(I/O|hash$|aggregate |implementation of |GIN |(sort|planner) support)'""")
    assert len(functions) > 40
    assert [name for name, in functions if not re.search(rf"\b{name}\b", manual)] == []


@pytest.mark.parametrize("page, command", [
    ("reference/pgprofile.md", []), ("guide/serve.md", ["serve"])])
def test_the_manual_has_the_options_of_the_help(page, command):
    usage = subprocess.check_output(["pgprofile", *command, "--help"], text=True)
    # Those from "Connecting" on are psql's.
    options = set(re.findall(r"--[a-z][a-z-]+", usage.split("\nConnecting")[0])) - {"--help"}
    assert options - set(re.findall(r"--[a-z][a-z-]+", (ROOT / "docs" / page).read_text())) == set()
