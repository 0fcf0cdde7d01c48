"""Which source maps pgprofile load --debug-files sends.  test_source_maps.py has what they do."""

import json

import pytest

pytest_plugins = ["pgprofile"]

ID = "85314830-023f-4cf1-a267-535f4e37bb17"


def write_map(cli, path, source, **members):
    """All of the bundle's first line is from the first line of this source."""
    cli.write(path, json.dumps(
        {"version": 3, "sources": [source], "names": [], "mappings": "AAAA", **members}))


def load(cli, url, column=300, status=0, **meta):
    """The file that a frame of this script has after loading, and the messages."""
    cli.write("p.json", json.dumps({**meta, "profile": {
        "frames": [{"function": "n", "abs_path": url, "lineno": 1, "colno": column}],
        "stacks": [[0]], "samples": [{"stack_id": 0, "thread_id": 1, "elapsed_since_start_ns": 0}],
    }}))
    messages = cli("load", "--debug-files", "dist/", "p.json", status=status)
    file = cli.db.value("SELECT file FROM profiles, profile_frames(p) ORDER BY id DESC LIMIT 1")
    return file.rpartition("/")[2], messages


@pytest.fixture(autouse=True)
def dist(cli):
    write_map(cli, "dist/shop/app.js.map", "shop.ts")
    write_map(cli, "dist/admin/app.js.map", "admin.ts")
    write_map(cli, "dist/chunk.js.map", "chunk.ts", debugId=ID.upper())
    cli.write("dist/bad.js.map", '{"version": 3, "sources": [], "mappings": "!"}')


@pytest.mark.parametrize("column", [300, 1], ids=["minified", "not minified"])
def test_by_the_path_within_the_directory(cli, column):
    assert load(cli, "https://cdn.example/admin/app.js?v=3", column)[0] == "admin.ts"
    assert load(cli, "file:///srv/shop/app.js", column)[0] == "shop.ts"


def test_by_debug_id_whatever_the_name(cli):
    url = "https://cdn.example/4f9a.js"
    image = {"type": "sourcemap", "code_file": url, "debug_id": ID}
    assert load(cli, url, debug_meta={"images": [image]})[0] == "chunk.ts"


def test_a_bundle_without_a_map_gets_a_warning(cli):
    file, messages = load(cli, "https://cdn.example/other.js")
    assert file == "other.js" and "has nothing for /other.js" in messages


def test_a_bad_map_is_an_error_where_it_is_needed(cli):
    file, messages = load(cli, "https://cdn.example/bad.js", status=1)
    assert file == "bad.js" and "dist/bad.js.map: invalid source map" in messages
