"""pgprofile export: formats, the shapes of a query, and the file it leaves."""

import os
import signal

import pytest

from pgprofile import Client, sentry
from waiting import eventually

pytest_plugins = ["pgprofile"]

ONE = "SELECT p FROM profiles WHERE release = '1.0'"
TWO = f"SELECT ({ONE}), (SELECT p FROM profiles WHERE release = '1.1')"


@pytest.fixture
def export(cli):
    """export(query, option...): what is written to a file, by default as folded stacks."""
    cli.db.execute("CREATE TABLE profiles (release text, p profile)")
    cli.db.execute(
        "INSERT INTO profiles VALUES ('1.0', %s), ('1.1', %s), ('1.2', NULL)",
        [sentry(2), sentry(5)])

    def run(query, *options, to="out.folded"):
        cli("export", "-o", to, query, *options)
        return (cli.directory / to).read_bytes()

    return run


def test_format_follows_the_name(cli, export):
    for name, call in [
        ("a.svg", "convert_to(flamegraph_svg(p), 'UTF8')"),
        ("a.pb.gz", "profile_to_pprof(p)"),
        ("a.speedscope.json", "convert_to(profile_to_speedscope(p)::text, 'UTF8')"),
        ("a.folded", "convert_to(profile_to_folded(p), 'UTF8')"),
        ("a.json", "convert_to(profile_to_json(p)::text, 'UTF8')"),
    ]:
        assert export(ONE, to=name) == cli.db.value(f"SELECT {call} FROM ({ONE}) AS one")
    assert export(ONE, "--format", "folded", to="b.json") == "café 2\n".encode()


def test_options_and_diff(cli, export):
    title = "it's <$1>"
    options = ["--title", title, "--metric", "wall", "--group-by", "name"]
    named = "title => %s, metric => 'wall', group_by => 'name'"
    # call_order needs the timeline, which a merge would have dropped.
    assert export(ONE, *options, "--layout", "call_order", to="a.svg").decode() == cli.db.value(
        f"SELECT flamegraph_svg(({ONE}), {named}, layout => 'call_order')", title)
    diff = export(TWO, *options, "--scale-by", "total", "--inverted", to="a.svg")
    assert diff.decode() == cli.db.value(
        f"SELECT flamegraph_diff_svg(a, b, {named}, scale_by => 'total', inverted => true) "
        f"FROM ({TWO}) AS sides (a, b)", title)
    assert "before is NULL" in cli("export", "-o", "a.svg", f"SELECT NULL::profile, ({ONE})")
    assert "does not apply" in cli("export", "-o", "a.folded", "--inverted", ONE, status=2)


def test_shapes_of_a_query(cli, export):
    for query in [
        f"{ONE};",
        f"{ONE} ; -- why not;\n/* ; */",
        f"{ONE} -- a comment",
        "SELECT ';', $$;$$, p, p::text AS p FROM profiles -- a;\n WHERE release <> '1.1'",
        "WITH exported AS (TABLE profiles) SELECT * FROM exported ORDER BY 1 LIMIT 1",
    ]:
        assert export(query) == "café 2\n".encode()
    assert export("TABLE profiles") == "café 7\n".encode()
    assert "merged 2 profiles" in cli("export", "-o", "a.json", "TABLE profiles")


def test_an_error_leaves_the_old_file(cli, export):
    old = export(ONE)
    for query, message in [
        (f"{ONE} AND false", "no rows"),
        (f"{TWO} WHERE false", "cannot show a diff"),
        ("SELECT p FROM profiles WHERE p IS NULL", "only NULL"),
        ("SELECT release FROM profiles", "0 columns of type profile"),
        ("SELECT p, p, p FROM profiles", "3 columns of type profile"),
        ("SELECT q FROM profiles", "LINE 1: SELECT q FROM"),
        (f"{ONE} OR release = $1", "has parameters"),
        (f"{ONE}; DROP TABLE profiles", "multiple commands"),
        ("SELECT profile_subsample(p, 0) FROM profiles", "grain"),
    ]:
        assert message in cli("export", "-o", "out.folded", query, status=1)
    assert "only NULL" in cli(
        "export", "-o", "a.svg", "SELECT NULL::profile, NULL::profile", status=1)
    assert os.listdir(cli.directory) == ["out.folded"]
    assert (cli.directory / "out.folded").read_bytes() == old
    assert 'could not create file "no/a.svg"' in cli("export", "-o", "no/a.svg", ONE, status=1)
    assert "No space left" in cli("export", "-o", "/dev/full", "--format", "svg", ONE, status=1)


def test_link_and_mode_survive(cli, export):
    target = cli.write("target", "old")
    target.chmod(0o640)
    (cli.directory / "out.folded").symlink_to("target")
    assert export(ONE) == target.read_bytes() != b"old"
    assert target.stat().st_mode & 0o777 == 0o640
    export(ONE, to="new.svg")
    assert (cli.directory / "new.svg").stat().st_mode == cli.write("usual", "").stat().st_mode


def test_ctrl_c_cancels_the_query(cli):
    def sleeping():
        return cli.db.value(
            "SELECT count(*) FROM pg_stat_activity "
            "WHERE wait_event = 'PgSleep' AND datname = current_database()")

    with cli.start("export", "-o", "a.svg", "SELECT NULL::profile, pg_sleep(600)") as process:
        eventually(sleeping)
        process.send_signal(signal.SIGINT)
    assert process.returncode == -signal.SIGINT
    eventually(lambda: not sleeping())
    assert os.listdir(cli.directory) == []


def test_files_are_utf8_whatever_the_database(new_database, tmp_path):
    cli = Client(new_database("ENCODING 'LATIN1'"), tmp_path)
    cli("load", "--tag", "é=ü", "-", input=sentry(1).encode())
    assert cli.db.value("SELECT tags FROM profiles") == {"é": "ü"}
    cli("export", "-o", "-", "--format", "folded", "SELECT p FROM profiles WHERE p @> 'café'")
    assert cli.stdout == "café 1\n".encode()
