"""pgprofile load: which documents it finds in its input, and what it says of bad ones."""

import gzip
import json
import lzma
import os

import pytest

from paths import ROOT
from pgprofile import sentry
from waiting import eventually

pytest_plugins = ["pgprofile"]

LINES = f"{sentry(1)}\n{sentry(2)}\n{sentry(3)}\n"


def test_binary_and_text_formats(cli):
    pprof = cli.db.value("SELECT profile_to_pprof(profile_parse('a;b 5'))")
    cli.write("go.pb.gz", pprof)
    cli.write("go.pb", gzip.decompress(pprof))
    cli.write("-dash", "a 7")
    assert "loaded 4 profiles" in cli("load", "go.pb.gz", "go.pb", "-", "--", "-dash", input=pprof)
    assert cli.stored() == [("go.pb.gz", 5), ("go.pb", 5), ("stdin", 5), ("-dash", 7)]
    assert "invalid pprof input" in cli("load", "--format", "pprof", "./-dash", status=1)


def test_a_gzipped_document_travels_gzipped(cli):
    cli.db.execute("""
        ALTER FUNCTION profile_parse(bytea, text) RENAME TO parse;
        CREATE FUNCTION profile_parse(data bytea, text) RETURNS profile
        RETURN profile_parse('bytes ' || length(data))""")
    packed = gzip.compress(b"a 1\n" * 100000)
    cli.write("a.gz", packed)
    cli("load", "a.gz", "-", input=packed)
    assert cli.stored() == [("a.gz", len(packed)), ("stdin", len(packed))]


def test_directories(cli):
    for name in ("d/b", "d/a/2", "d/a/10", "d/.git/HEAD", os.fsdecode(b"d/caf\xe9")):
        cli.write(name, "f 1\n")
    os.symlink("..", cli.directory / "d/a/up")
    os.symlink("b", cli.directory / "d/link")
    os.mkfifo(cli.directory / "d/pipe")
    os.mkdir(cli.directory / "empty")
    messages = cli("load", "d", "empty")
    assert [row.source for row in cli.stored()] == [
        "d/a/10", "d/a/2", "d/b", "d/caf\\xe9", "d/link"]
    for name in ("d/.git", "d/a/up", "d/pipe"):
        assert f"{name}: skipped" in messages
    assert "empty: the directory has no files" in messages


def test_json_lines_as_people_save_it(cli):
    plain = LINES.encode()
    forms = {
        "plain": plain,
        "unended": plain.rstrip(),
        "windows": b"\xef\xbb\xbf" + plain.replace(b"\n", b"\r\n"),
        "powershell": LINES.replace("\n", "\r\n").encode("utf-16"),
        "big-endian": gzip.compress(("\ufeff" + LINES).encode("utf-16-be")),
        "gzip": gzip.compress(plain),
        "members": gzip.compress(plain[:50]) + gzip.compress(plain[50:]),
        "xz": lzma.compress(plain),
    }
    for name, content in forms.items():
        cli.write(name, content)
        cli("load", name, "-", input=content)
    assert cli.stored() == [
        (f"{source}:{n}", n) for name in forms for source in (name, "stdin") for n in (1, 2, 3)]
    assert cli.db.value("SELECT bool_and(p @> 'café') FROM profiles")


def test_the_demos_files(cli):
    path = ROOT / "examples" / "demo-before.jsonl.xz"
    cli("load", path)
    lines = lzma.decompress(path.read_bytes()).splitlines()
    assert [total for _, total in cli.stored()] == [
        len(json.loads(line)["profile"]["samples"]) for line in lines]


@pytest.mark.parametrize("damaged", [0, 1, 2])
def test_a_bad_line_keeps_no_other_out(cli, damaged):
    names = ["cut", "text", "other"]
    for name, bad in zip(names, [sentry(9)[:40], "not json", '{"type": "log"}']):
        lines = LINES.splitlines()
        lines[damaged] = bad
        cli.write(name, "\n \n".join(lines))
    messages = cli("load", *names, status=1)
    assert "loaded 6 profiles into profiles; 3 failed" in messages
    for name in names:
        assert f"error: {name}:{2 * damaged + 1}: " in messages
    assert cli.stored() == [
        (f"{name}:{2 * i + 1}", i + 1) for name in names for i in range(3) if i != damaged]


def test_documents_of_several_lines_stay_whole(cli):
    event = {"ph": "P", "id": "0x1", "pid": 1, "tid": 1, "ts": 0}
    chunk = {"timeDeltas": [1, 1], "cpuProfile": {"samples": [2, 2], "nodes": [
        {"id": 1, "callFrame": {"functionName": "(root)"}},
        {"id": 2, "parent": 1, "callFrame": {"functionName": "f"}}]}}
    events = [
        json.dumps({**event, "name": "Profile", "args": {"data": {"startTime": 0}}}),
        json.dumps({**event, "name": "ProfileChunk", "args": {"data": chunk}}),
    ]
    item = f'{{"type":"profile"}}\n{sentry(2)}\n'
    documents = {
        "pretty": json.dumps(json.loads(sentry(2)), indent=2),
        "envelope": "{}\n" + item,
        "envelope.jsonl": '{"sdk":{"integrations":["a"]}}\r\n\r\n' + item,
        "attachment": '{"dsn":"x"}\n{"filename":"samples","type":"attachment"}\nhi\n' + item,
        "array": "[\n" + ",\n".join(events) + "\n]\n",
        "object": '{"traceEvents":[' + ",\n".join(events) + "\n]}\n",
        "commas-first": '{"traceEvents":[' + "\n,".join(events) + "\n]}\n",
        "php": "{main};{closure} 1\n{main} 1\n",
    }
    for name, text in documents.items():
        cli.write(name, text)
    cli("load", *documents)
    assert cli.stored() == [(name, 2) for name in documents]


def test_envelope_without_a_profile(cli):
    messages = cli("load", "-", input=b'{"event_id":"1"}\n{"type":"event"}\n{"level":"info"}\n')
    assert "warning: stdin: the envelope has no profile" in messages
    assert cli.stored() == []


def test_an_envelope_with_two_profiles_is_one_row(cli):
    items = "".join(f'{{"type":"profile"}}\n{sentry(n)}\n' for n in (1, 2))
    cli("load", "-", input=("{}\n" + items).encode())
    assert cli.stored() == [("stdin", 3)]


def test_without_tags_their_column_keeps_its_default(cli):
    cli.db.execute("""CREATE TABLE profiles (tags jsonb DEFAULT '{"a": 1}', p profile)""")
    cli("load", "-", input=b"a 1")
    assert cli.db.value("SELECT tags FROM profiles") == {"a": 1}


def test_notices_have_the_name_of_their_file(cli):
    cli.db.execute("""
        CREATE TABLE profiles (p profile);
        CREATE FUNCTION remark() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            RAISE NOTICE 'odd' USING DETAIL = 'Very.', HINT = 'Mend it.';
            RETURN NEW;
        END $$;
        CREATE TRIGGER remark BEFORE INSERT ON profiles FOR EACH ROW EXECUTE FUNCTION remark()""")
    cli.write("a", "f 1")
    cli.write("b", LINES)
    assert cli("load", "-q", "a", "b").splitlines() == [
        f"pgprofile: {line}" for name in ("a", "b:1", "b:2", "b:3")
        for line in (f"warning: {name}: odd", "detail: Very.", "hint: Mend it.")]


def test_bad_files_are_named_and_the_others_load(cli):
    cli.write("good", "a 1")
    cli.write("empty", "")
    cli.write("index.json", sentry(1).replace("[[0]]", "[[5]]"))
    cli.write("cut.gz", gzip.compress(b"a 1\n")[:-4])
    cli.write("more.gz", gzip.compress(b"a 1\n") + b"b 1\n")
    bad = ["missing", "empty", "index.json", "cut.gz", "more.gz"]
    messages = cli("load", "good", *bad, "good", status=1)
    for name in bad:
        assert f"error: {name}: " in messages
    assert "stacks[0]" in messages
    assert "loaded 2 profiles into profiles; 5 failed" in messages
    assert cli.stored() == [("good", 1)] * 2


def test_endless_input_is_refused(cli):
    assert "exceeds the limit of 512 MB" in cli("load", "/dev/zero", status=1)


def test_lines_load_as_they_come_until_the_connection_is_lost(cli):
    cli.db.execute("CREATE TABLE profiles (p profile)")
    process = cli.start("load", "-", "never-opened")
    process.stdin.write(LINES.encode())
    process.stdin.flush()
    eventually(lambda: cli.db.value("SELECT count(*) FROM profiles") == 3)
    cli.db.execute(
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
        "WHERE application_name = 'pgprofile' AND datname = current_database()")
    messages = process.communicate(LINES.encode())[1].decode()
    assert process.returncode == 1
    assert "stdin:4" in messages and "lost the connection, after loading 3" in messages
    assert "stdin:5" not in messages and "never-opened" not in messages


def test_progress_only_on_a_terminal(cli):
    cli.write("a", LINES)
    assert "\rfile 2 of 2, 4 loaded" in cli.on_terminal("load", "a", "a").replace("\033[K", "")
    assert cli.on_terminal("load", "-q", "a") == ""
    assert cli("load", "a") == "pgprofile: loaded 3 profiles into profiles\n"
