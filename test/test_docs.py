"""The README and the manual: examples run as printed, links lead somewhere, nothing is missing."""

import os
import re
import subprocess

import pytest

from paths import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]

# The other pages begin at the prompt of `make psql`.
START_EMPTY = [ROOT / "README.md", DOCS / "guide/tutorial.md"]

# A block of SQL, and the block of text right after it that shows its last statement's output.
EXAMPLE = re.compile(r"^```sql\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)

# A statement ends with a semicolon at the end of a line, or with a line that is psql's command.
STATEMENT = re.compile(r".*?(?:;(?: +--[^\n]*)?|^\\[^\n]*)\n", re.MULTILINE | re.DOTALL)


def name_of(page):
    return str(page.relative_to(ROOT))


def examples(page):
    """Each statement, with the output that the page shows for it, if any."""
    found = []
    for block, shown in EXAMPLE.findall(page.read_text()):
        *first, last = statements = STATEMENT.findall(block)
        assert "".join(statements) == block
        found += [(statement, "") for statement in first] + [(last, shown)]
    return found


def run_psql(database, statements, directory):
    """What psql prints for each statement, in a directory that has the checkout's data."""
    for name in ("examples", "test"):
        (directory / name).symlink_to(ROOT / name)
    (directory / "build").mkdir()
    end = "end of statement"
    run = subprocess.run(
        ["psql", "-X", "-v", "ON_ERROR_STOP=1"],
        input="".join(f"{statement}\\echo {end}\n" for statement in statements),
        env={**os.environ, "PGDATABASE": database}, cwd=directory, capture_output=True, text=True,
    )
    # psql goes on after a shell command that fails.
    assert run.returncode == 0 and "error:" not in run.stderr, run.stderr
    return run.stdout.split(f"{end}\n")[:-1]


def table_of(output):
    """The lines of psql's output, without the count of rows."""
    return [line.rstrip() for line in output.splitlines()
            if line and not re.fullmatch(r"\(\d+ rows?\)", line)]


def finds_nothing(statement, output):
    """Whether a statement touched no row, or a query gave only NULL, 0, false or {}."""
    lines = table_of(output)
    if len(lines) < 2:
        return bool(re.fullmatch(r"(INSERT 0|UPDATE|DELETE|COPY|SELECT) 0\n", output))
    if "profile_create_store" in statement:  # It returns void.
        return False
    return all(re.fullmatch(r"|0(\.0*)?|f|\{\}", cell.strip())
               for line in lines[2:] for cell in line.split("|"))


@pytest.mark.parametrize("page", filter(examples, PAGES), ids=name_of)
def test_examples_run(new_database, page, tmp_path):
    database = new_database(extension=page not in START_EMPTY).info.dbname
    setup = "" if page in START_EMPTY else "\\i examples/demo-load.sql\n"
    statements = [statement for statement, _ in examples(page)]
    _, *outputs = run_psql(database, [setup, *statements], tmp_path)
    for (statement, shown), output in zip(examples(page), outputs, strict=True):
        assert not finds_nothing(statement, output), statement
        if shown:
            assert table_of(output) == table_of(shown), statement
    for picture in tmp_path.glob("*.svg"):
        assert texts_of(picture) == texts_of(page.parent / picture.name) != []


def texts_of(picture):
    """The labels and tooltips of an SVG file, which do not change with its script or style."""
    return re.findall(r"<(?:text|title)\b[^>]*>([^<]+)", picture.read_text())


def test_an_example_that_finds_nothing_is_noticed(new_database, tmp_path):
    empty = ["SELECT * FROM t WHERE false", "SELECT count(*), max(a) FROM t WHERE false",
             "SELECT NULL", "SELECT 1 = 2", "INSERT INTO t SELECT 1 WHERE false",
             "UPDATE t SET a = 1 WHERE false", "DELETE FROM t WHERE false"]
    others = ["CREATE TABLE t (a int)", "INSERT INTO t VALUES (10), (NULL)", "TABLE t",
              "SELECT 0, 0.5", "UPDATE t SET a = 1"]
    statements = others + empty
    outputs = run_psql(new_database().info.dbname, [f"{s};\n" for s in statements], tmp_path)
    assert [s for s, output in zip(statements, outputs, strict=True)
            if finds_nothing(s, output)] == empty


def links_of(page):
    """The file and the anchor of each link within the project."""
    return [((page.parent / target).resolve() if target else page, anchor) for target, anchor
            in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())]


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in links_of(page):
        assert path.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_index_lists_every_page():
    assert {path for path, _ in links_of(DOCS / "README.md")} == set(DOCS.glob("*/*.md"))


def test_the_list_of_functions_is_the_catalog(new_database):
    db = new_database()
    db.execute("SELECT profile_create_store('store')")
    public = db.rows("""
        SELECT proname::text FROM pg_proc
        WHERE pronamespace = 'public'::regnamespace AND proname !~ '^profile_store_'
          AND coalesce(obj_description(oid, 'pg_proc'), '')
              !~ '^(I/O|hash$|aggregate |implementation of |part of |GIN |(sort|planner) support)'
        UNION SELECT oprname FROM pg_operator WHERE oprnamespace = 'public'::regnamespace
        UNION SELECT 'store.' || relname FROM pg_class
        WHERE relnamespace = 'store'::regnamespace AND relkind = 'v'
          AND obj_description(oid, 'pg_class') IS DISTINCT FROM 'internal'
        UNION SELECT 'store.' || proname FROM pg_proc
        WHERE pronamespace = 'store'::regnamespace AND proname !~ '^dashboard_'
          AND obj_description(oid, 'pg_proc') IS DISTINCT FROM 'internal'""")
    page = (DOCS / "reference/functions.md").read_text()
    # An entry is `name(arguments)`, `store.view` or `left operator right`.
    listed = re.findall(r"\[`(?:\w+ )?([^ (`]+)[^`]*`\]", page)
    assert set(listed) == {name for name, in public} and len(listed) == len(public)


@pytest.mark.parametrize("page, command", [("pgprofile.md", []), ("serve.md", ["serve"])])
def test_the_manual_has_the_options_of_the_help(page, command):
    usage = subprocess.check_output(["pgprofile", *command, "--help"], text=True)
    manual = (DOCS / "reference" / page).read_text()
    # Those from "Connecting" on are psql's.
    options = set(re.findall(r"--[a-z][a-z-]+", usage.split("\nConnecting")[0])) - {"--help"}
    assert options - set(re.findall(r"--[a-z][a-z-]+", manual)) == set()
