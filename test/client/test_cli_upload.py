"""pgprofile upload.  test_store_naming.py has what the store then does."""

import json

import pytest

from elf_files import address_of, build_id, profile_of, tiny_program
from source_map_files import frame, sentry, source_map
from store_data import role_with

pytest_plugins = ["pgprofile"]

UPLOAD = "upload", "--store=prod"
UUID = "01234567-89ab-cdef-0123-456789abcdef"


def load(cli, document, *options):
    cli.write("profile.json", document)
    cli("load", "--store=prod", "--service=shop", *options, "profile.json")


def sample_of(program):
    return profile_of([address_of(program, "hidden")], f"linked:{build_id(program)}")


def names(cli):
    return [name for name, in cli.db.rows(
        "SELECT name FROM prod.profiles, profile_frames(p) ORDER BY id")]


def test_kept_rows_and_later_ones_are_named_but_not_those_of_another_build(cli):
    program, other = tiny_program(cli.directory), tiny_program(cli.directory, name="next", factor=5)
    for each in program, other:
        load(cli, sample_of(each))
    cli.db.execute("CALL profile_maintain('prod')")
    load(cli, sample_of(program))

    assert cli(*UPLOAD, "app").splitlines() == [
        f"pgprofile: app: stored functions and lines, for build {build_id(program)}",
        'pgprofile: stored 1 ELF file and 0 source maps in store "prod"; 0 known already, 0 failed',
        "pgprofile: named 2 rows"]
    load(cli, sample_of(program))
    assert names(cli) == ["hidden", hex(address_of(other, "hidden")), "hidden", "hidden"]
    assert cli.db.rows("SELECT id FROM prod.missing_debug_files") == [(build_id(other),)]

    messages = cli(*UPLOAD, program)
    assert "stored 0 ELF files" in messages and "1 known already" in messages
    assert "named 0 rows" in messages


def test_a_bad_elf_file_keeps_no_other_out(cli):
    program = tiny_program(cli.directory)
    cli.write("cut", tiny_program(cli.directory, name="next", factor=5).read_bytes()[:5000])
    messages = cli(*UPLOAD, "cut", "app", status=1)
    assert "error: cut: " in messages and "1 failed" in messages
    assert cli.db.rows("SELECT ids[1] FROM prod.debug_files") == [(build_id(program),)]


def test_source_maps_are_stored_all_or_none(cli):
    load(cli, sentry(frame(), release="1"))
    for name in "a.js", "js/app.js", "z.js":
        cli.write(f"dist/{name}.map", json.dumps(source_map()))
    bad = cli.write("dist/m.js.map", json.dumps(source_map(mappings="A!")))
    messages = cli(*UPLOAD, "--release=1", "dist", status=1)
    assert "error: dist/m.js.map: " in messages and "no source map was stored" in messages
    assert cli.db.rows("SELECT id FROM prod.debug_files") == []

    bad.unlink()
    assert "named 0 rows" in cli(*UPLOAD, "--release=2", "dist")
    assert "named 0 rows" in cli(*UPLOAD, "--release=1", "--service=mail", "dist")
    assert "named 1 row\n" in cli(*UPLOAD, "--release=1", "dist")
    assert names(cli) == ["total"]


def test_without_a_release_a_map_needs_a_debug_id(cli):
    cli.write("app.js.map", json.dumps(source_map()))
    assert "without a debug id needs --release" in cli(*UPLOAD, "app.js.map", status=1)
    cli.write("app.js.map", json.dumps(source_map(debugId=UUID)))
    cli(*UPLOAD, "app.js.map")
    load(cli, sentry(frame(), debug_id=UUID))
    load(cli, sentry(frame()))
    assert names(cli) == ["total", "n"]


def test_a_role_that_may_only_insert_leaves_the_kept_rows_to_maintenance(cli):
    load(cli, sample_of(tiny_program(cli.directory)))
    with role_with(cli.db, "USAGE ON SCHEMA prod") as session:
        role = session.value("SELECT user")
        cli.env["PGOPTIONS"] = f"-c role={role}"
        assert "permission denied for table debug_files" in cli(*UPLOAD, "app", status=1)
        cli.db.execute(f"GRANT INSERT ON prod.debug_files TO {role}")
        assert "the next maintenance will name" in cli(*UPLOAD, "app")
    cli.db.execute("CALL profile_maintain('prod', full_batches => true)")
    assert names(cli) == ["hidden"]


@pytest.mark.parametrize("arguments, status, message", [
    (["upload", "."], 2, "needs --store"), (UPLOAD, 2, "a file or directory"),
    ([*UPLOAD, "--kind=cpu", "."], 2, "has no option --kind"),
    ([*UPLOAD, "."], 1, "found no ELF file")])
def test_wrong_arguments(cli, arguments, status, message):
    assert message in cli(*arguments, status=status)
    assert cli.db.value("SELECT to_regnamespace('prod')") is None
