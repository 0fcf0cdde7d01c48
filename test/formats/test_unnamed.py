"""Frames without names keep their build, and their address within it."""

import json
import re
from datetime import datetime, timezone

import pytest

from database import connect
from elf_files import run
from history import server_of
from otlp_files import Otlp
from pprof_files import Pprof
from tools import require_tool

P = "profile_parse(%s::bytea)"
MERGED = "(SELECT profile_merge(profile_parse(f)) FROM unnest(%s::bytea[]) f)"


def frames(db, file, profile=P):
    return sorted(db.rows(f"SELECT name, file, module FROM profile_frames({profile})", file))


def stacks(db, file, profile=P):
    rows = db.rows(f"SELECT stack FROM profile_stacks({profile})", file)
    return sorted(";".join(stack) for stack, in rows)


def pprof(address, build="AB12", start=None, limit=None, offset=None):
    return bytes(Pprof().mapping(1, "/app", build, start, limit, offset)
                 .location(1, mapping=1, address=address).sample([1], [1]))


def loaded_at(start, build="AB12", offset=0x1234):
    return pprof(start + offset - 0x1000, build, start, start + 0x8000, 0x1000)


@pytest.mark.parametrize("file, name, build", [
    (loaded_at(0x55000000), "0x1234", "build:ab12"),
    (pprof(0x401234), "0x401234", "linked:ab12"),
    (pprof(0x1234, limit=2**64 - 1), "0x1234", "linked:ab12"),
    (pprof(0x1234, start=0x55000000, limit=0x55008000), "0x1234", "linked:ab12"),
    (loaded_at(0x55000000, None), "0x55000234", None),
    (loaded_at(0x55000000, "a" * 257), "0x55000234", None),
    (loaded_at(0xffffffff81000000), "0xffffffff81000234", None),
], ids=["mapped", "no range", "all memory", "converted", "no id", "long id", "kernel"])
def test_pprof_and_its_export(db, file, name, build):
    assert frames(db, file) == [(name, build, "/app")]
    assert frames(db, file, f"profile_parse(profile_to_pprof({P}))") == [(name, build, "/app")]


def test_a_merge_joins_load_addresses_and_parts_builds(db):
    files = [loaded_at(0x55000000), loaded_at(0x7f000000), loaded_at(0x55000000, "cd")]
    for profile in (MERGED, f"profile_parse(profile_to_pprof({MERGED}))"):
        assert sorted(db.rows(f"SELECT name, file, self FROM profile_top({profile})", files)) == [
            ("0x1234", "build:ab12", 2), ("0x1234", "build:cd", 1)]


def test_the_addresses_of_two_builds_are_one_stable_function(db):
    files = [loaded_at(0x55000000), loaded_at(0x55000000, "cd", 0x1500)]
    assert db.rows(f"SELECT name, file, self FROM profile_top({MERGED}, NULL, 'stable')",
                   files) == [("[unknown]", None, 2)]


@pytest.mark.parametrize("ids, build", [
    ({"htlhash": "0F", "go": "aB/cD", "gnu": "b1"}, "b1"),
    ({"htlhash": "0F", "go": "aB/cD", "gnu": ""}, "aB/cD"),
    ({"htlhash": "0F"}, "0f"),
])
def test_otlp(db, ids, build):
    f = Otlp()
    mapping = f.mapping("app", {f"process.executable.build_id.{k}": v for k, v in ids.items()},
                        (0x401000, 0x402000, 0x1000))
    f.resource({}, f.profile("samples/count", f.sample(
        [f.location(mapping=mapping, address=0x401234)], [1])))
    assert frames(db, bytes(f)) == [("0x1234", f"build:{build}", "app")]


GUID = "00112233-4455-6677-8899-AABBCCDDEEFF"


def sentry(image=None, base=0x100a30000, frame=None, **more):
    """The address 0x20 is both a leaf and a caller."""
    image = image or {"type": "macho", "debug_id": GUID}
    return json.dumps({
        "debug_meta": {"images": [None, {
            "code_file": "/app", "image_addr": hex(base), "image_size": 0x100, **image}]},
        "profile": {
            "frames": [{"instruction_addr": f"0x{base + offset:016x}", **(frame or {})}
                       for offset in (0x10, 0x20)],
            "stacks": [[0, 1], [1]],
            "samples": [{"stack_id": i, "thread_id": "1", "elapsed_since_start_ns": i}
                        for i in range(2)]}, **more}).encode()


@pytest.mark.parametrize("image, build", [
    ({"type": "macho", "debug_id": GUID}, "00112233445566778899aabbccddeeff"),
    ({"type": "pe", "debug_id": GUID + "-2", "code_id": "5f"}, "00112233445566778899aabbccddeeff2"),
    ({"type": "elf", "debug_id": GUID, "code_id": "B1D0"}, "b1d0"),
    ({"type": "elf", "debug_id": GUID}, "33221100554477668899aabbccddeeff"),
])
def test_sentry_moves_callers_back_at_any_load_address(db, image, build):
    files = [sentry(image), sentry(image, 0x1048c0000)]
    assert stacks(db, files, MERGED) == ["0x1f;0x10", "0x20"]
    assert {row[1:] for row in frames(db, files, MERGED)} == {(f"image:{build}", "/app")}
    assert frames(db, files, f"profile_parse(profile_to_pprof({MERGED}))") == frames(
        db, files, MERGED)


@pytest.mark.parametrize("frame", [{}, {"package": "/app", "in_app": True, "sym_addr": "0x1"}])
def test_sentry_gives_back_what_was_sent(db, frame):
    def sent(text):
        profile = json.loads(text)["profile"]
        return sorted(([profile["frames"][i] for i in stack] for stack in profile["stacks"]),
                      key=len)

    file = sentry(frame=frame)
    assert sent(db.value(f"SELECT {P}::text", file)) == sent(file)


@pytest.mark.parametrize("file", [
    sentry(), sentry(frame={"function": None, "filename": "", "module": None, "abs_path": ""})])
@pytest.mark.parametrize("change", ["COALESCE(p)", "profile_filter(p, hide => '^0x10$')"])
def test_the_text_form_reads_back(db, file, change):
    assert db.value(f"SELECT q::text::profile = q FROM {P} p, {change} q", file)


@pytest.mark.parametrize("file", [
    sentry(**{"$profile": {"format": "sentry"}}), sentry(frame={"addr_mode": "rel:0"}),
    sentry({"debug_id": GUID, "image_size": 0x10}), sentry({"debug_id": None}),
    sentry({"debug_id": GUID, "image_addr": "here"}), sentry(debug_meta=3),
], ids=["extra key", "relative", "outside", "no id", "no address", "no images"])
def test_sentry_addresses_that_stay(db, file):
    assert stacks(db, file) == ["0x0000000100a30020", "0x0000000100a30020;0x0000000100a30010"]
    assert db.value(f"SELECT p::text::profile = p FROM {P} p", file)


def mmap(pid, start, identity):
    return (f"app {pid} 9.0: PERF_RECORD_MMAP2 {pid}/{pid}: "
            f"[{start:#x}(0x1000) @ 0x1000 {identity}]: r-xp /my app\n")


def record(tid, *addresses):
    return f"app {tid} 10.5: 1 cpu-clock:\n" + "".join(
        f"\t{address:16x} [unknown] (/my app)\n" for address in addresses) + "\n"


MAPPED = mmap(7, 0x55000, "<b1>")


@pytest.mark.parametrize("text, stack", [
    (MAPPED + record(7, 0x1010, 0x1020), "0x101f;0x1010"),
    (MAPPED + record(8, 0x55010, 0x55020), "0x101f;0x1010"),
    (MAPPED + record(7, 0xffffffff81000000, 0x1010), "0x1010;[unknown]"),
    (MAPPED + "app 7 10.5: 1 cpu-clock:            55010 [unknown] (/my app)\n", "0x1010"),
    ("# event : sample_type = IP|STACK_USER\n" + MAPPED + record(7, 0x1010, 0x101f),
     "0x101f;0x1010"),
    ("# build id : b1   /my app\n" + mmap(7, 0x55000, "fe:00 1 0") + record(7, 0x1010), "0x1010"),
], ids=["offsets", "absolute", "kernel", "no chain", "dwarf", "listed"])
def test_perf(db, text, stack):
    assert stacks(db, text.encode()) == [stack]
    assert frames(db, text.encode())[0][1:] == ("build:b1", "/my app")


def test_perf_does_not_guess_between_builds(db):
    text = MAPPED + mmap(8, 0x66000, "<b2>") + "".join(record(t, 0x1000 + t) for t in (7, 8, 9))
    assert [row[:2] for row in frames(db, text.encode())] == [
        ("0x1007", "build:b1"), ("0x1008", "build:b2"), ("[unknown]", None)]


@pytest.mark.parametrize("clock, start", [
    ("10.25", datetime(2024, 5, 1, 12, 0, 0, 750000, timezone.utc)), ("5000.0", None)])
def test_perf_starts_at_its_reference_time(db, clock, start):
    text = (f"# reference time: 2024-05-01 14:00:00.5 = 1714564800.5 (TOD) = {clock} (monotonic)\n"
            + record(7, 1))
    assert db.value(f"SELECT started_at FROM profile_info({P})", text.encode()) == start


@pytest.mark.parametrize("thread, stack", [
    ({"stringTable": ["0x5010", "0x5020"],
      "frameTable": {"schema": {"location": 0}, "data": [[0], [1]]}}, "0x1f;0x10"),
    ({"stringArray": ["0x10", "0x1f", "app"],
      "resourceTable": {"name": [2], "type": [1], "lib": [0]},
      "funcTable": {"name": [0, 1], "resource": [0, 0]},
      "frameTable": {"func": [0, 1], "address": [0x10, 0x1f]}}, "0x1f;0x10"),
], ids=["raw", "processed"])
def test_firefox(db, thread, stack):
    file = json.dumps({
        "meta": {"interval": 1, "startTime": 0, "version": 30},
        "libs": [{"name": "app", "start": 0x5000, "end": 0x6000, "codeId": "B1"}],
        "threads": [{"tid": 1, "stackTable": {"frame": [1, 0], "prefix": [None, 0]},
                     "samples": {"stack": [1], "time": [1]}, **thread}]}).encode()
    profile = "profile_parse(%s::bytea, 'firefox')"
    assert stacks(db, file, profile) == [stack]
    assert {row[1:] for row in frames(db, file, profile)} == {("image:b1", "app")}


@pytest.mark.parametrize("linking", ["-pie", "-no-pie", "-pie -fuse-ld=lld"])
def test_go_pprof_finds_the_right_name_in_an_export_or_none(db, tmp_path, linking):
    """With lld, the offset of work() is the address of some code before it."""
    program, export = tmp_path / "app", tmp_path / "out.pb.gz"
    run("cc", "-g", "-fPIE", "-Wl,--build-id=0xab12ab12", *linking.split(), "-xc", "-",
        "-o", program, input="""void before(void) { __asm__(".skip 8192"); }
                                void work(void) {} int main(void) { work(); }""")
    address, offset = (int(number, 16) for number in re.search(
        r"(\w+) <work> \(File Offset: (\w+)\):", run("objdump", "-dF", program)).groups())
    mapped = pprof(0x55000000, "ab12ab12", 0x55000000, 0x55001000, offset)
    for file, name in [(pprof(address, "ab12ab12"), "work"), (mapped, hex(offset))]:
        export.write_bytes(db.value(f"SELECT profile_to_pprof({P})", file))
        top = run(require_tool("go"), "tool", "pprof", "-top", program, export)
        assert re.search(rf" 1 +100% +{name}\n", top)


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_a_released_version_s_dump_gives_the_values_that_it_had(db, version):
    files = [sentry(version="1", timestamp="2024-05-01T10:00:00Z", é=1, frames=2),
             sentry(frame={"package": "/app", "function": None})]
    with server_of(version) as old, connect(old.dsn) as released:
        dumped = [released.rows(f"SELECT p::text, profile_send(p) FROM {P} p", file)[0]
                  for file in files]
    for text, stored in dumped:
        assert db.value("SELECT profile_send(%s::text::profile)", text) == stored
        assert db.value("SELECT profile_send(%s::text::profile::text::profile)", text) == stored
