"""The SQL examples of the README and the manual run as printed, and the links lead somewhere."""

import re
import subprocess

import pytest

from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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
