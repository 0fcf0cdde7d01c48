"""pgprofile record: with perf on a real program, and with stand-ins for what goes wrong."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from elf_files import split
from pgprofile import FAKE_PERF, use_perf
from throwaway import server_account
from tools import require_tool
from waiting import eventually

pytest_plugins = ["pgprofile"]

# The function has the name that C++ would give shop::spin(long).
PROGRAM = r"""
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

__attribute__((noinline)) void _ZN4shop4spinEl(long ticks) {
    while (clock() < ticks)
        for (volatile int i = 0; i < 1000000; i++) {}
}

int main(int argc, char **argv) {
    _ZN4shop4spinEl(argv[1][0] == 'f' ? LONG_MAX : CLOCKS_PER_SEC / 10);
    puts(argv[argc - 1]);
    fflush(stdout);
    if (argv[1][0] == 'w')
        pause();
    return atoi(argv[1]);
}
"""

# Each of these has the call of `spin` in line 11, and its work inlined from line 3 into line 7.
WITH_LINES = {
    "lines.c": """#include <time.h>
static inline __attribute__((always_inline)) void work(void) {
    for (volatile int i = 0; i < 1000000; i++) {}
}
__attribute__((noinline)) void spin(void) {
    while (clock() < CLOCKS_PER_SEC / 10)
        work();
}
int main(void) {

    spin();
    return 0;
}""",
    "lines.rs": """#[inline(always)]
fn work(i: u64) -> u64 {
    i % 1000003 % 10007 % 101
}
#[inline(never)]
fn spin() -> u64 {
    let (mut i, mut sum) = (0, 0); while i < 50_000_000 { sum += work(i); i += 1 } sum
}
fn main() {
    let sum =
        spin();
    println!("{}", sum);
}""",
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """An optimized binary without frame pointers or debugging information."""
    perf, directory = require_tool("perf"), tmp_path_factory.mktemp("program")
    probe = [perf, "record", "--no-buildid", "-e", "cpu-clock", "true"]
    if subprocess.run(probe, cwd=directory, capture_output=True).returncode:
        pytest.skip("perf may not record here")
    subprocess.run(
        ["cc", "-O2", "-fomit-frame-pointer", "-xc", "-", "-o", directory / "spin"],
        input=PROGRAM.encode(), check=True)
    return directory / "spin"


@pytest.fixture
def running(program):
    """running(): a process of that program that spins until the test is over."""
    with contextlib.ExitStack() as cleanup:

        def start():
            process = cleanup.enter_context(subprocess.Popen([program, "forever"]))
            cleanup.callback(process.kill)
            return process

        yield start


@pytest.fixture(autouse=True)
def temporaries(cli):
    """The client's TMPDIR, which it must leave empty."""
    directory = cli.directory / "tmp"
    directory.mkdir()
    cli.env["TMPDIR"] = str(directory)
    yield directory
    assert os.listdir(directory) == []


def assert_spins(cli):
    """Most of the program's tenth of a second was found, under main."""
    assert 50e6 < cli.db.value(
        "SELECT sum(weight) FROM profiles, profile_stacks(p, 'cpu-clock') "
        "WHERE stack @> '{main, shop::spin}'") < 1e9


def test_from_a_program_to_a_row_and_a_picture(cli, program):
    word = "$(touch x); *"
    cli("record", "--tag", "v=1", "-o", "a.svg", "--title", "Spin", program, "0", "-o", word)
    assert cli.stdout.decode() == word + "\n"
    assert_spins(cli)
    assert cli.db.rows("SELECT source, tags, flamegraph_svg(p, 'Spin') FROM profiles") == [
        (str(program), {"v": "1"}, (cli.directory / "a.svg").read_text())]
    assert "touch" not in cli.db.value("SELECT profiles::text FROM profiles")


def test_as_an_ordinary_user(cli, program):
    level = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o777)
        cli.env.update(TMPDIR=directory, HOME=directory)
        process = cli.start("record", shutil.copy(program, directory), "0", **server_account())
        messages = process.communicate()[1].decode()
    # Only some distributions' kernels give a meaning to levels above 2.
    if level > 2 and process.returncode:
        assert "sysctl kernel.perf_event_paranoid=2" in messages
    else:
        assert process.returncode == 0, messages
        assert_spins(cli)


def test_a_failed_program_is_stored_and_reported(cli, program):
    assert "exit code 3" in cli("record", "--no-inline", "--", program, "3", status=3)
    assert_spins(cli)


@pytest.mark.parametrize("send", [os.killpg, os.kill], ids=["terminal", "kill"])
def test_ctrl_c_stops_the_program_and_stores(cli, program, temporaries, send):
    process = cli.start("record", "--", program, "wait")
    assert process.stdout.readline() == b"wait\n"
    [directory] = temporaries.iterdir()
    assert directory.stat().st_mode & 0o777 == 0o700
    send(process.pid, signal.SIGINT)
    messages = process.communicate(timeout=60)[1]
    assert process.returncode == 0, messages
    assert_spins(cli)


def recorded_threads(cli):
    """The threads that were seen in the program's hot function."""
    return {int(thread) for thread, in cli.db.rows(
        "SELECT thread_id FROM profiles, profile_samples(p) WHERE stack @> '{main, shop::spin}'")}


def await_samples(temporaries):
    """perf writes its buffer out when that holds some dozens of samples."""
    eventually(lambda: any(f.stat().st_size > 500_000 for f in temporaries.glob("*/perf.data")))


def test_attaching_for_a_time(cli, running):
    first, second = running(), running()
    pids = f"{first.pid},{second.pid}"
    began = time.monotonic()
    cli("record", "--pid", pids, "--duration", "0.01m", "-F", "199")
    assert time.monotonic() - began > 0.6
    assert recorded_threads(cli) == {first.pid, second.pid}
    assert cli.db.value("SELECT source FROM profiles") == f"process {pids}"
    assert first.poll() is None and second.poll() is None


def test_attaching_while_a_command_runs(cli, running):
    pid = running().pid
    messages = cli("record", "--pid", str(pid), "sh", "-c", "sleep 0.5; exit 7", status=7)
    assert '"sh" failed' in messages
    assert recorded_threads(cli) == {pid}


@pytest.mark.parametrize("duration", [[], ["--duration", "1h"]], ids=["endless", "timed"])
@pytest.mark.parametrize("ending", ["ctrl-c", "exit"])
def test_an_attached_recording_that_is_cut_short(cli, running, temporaries, duration, ending):
    target = running()
    process = cli.start("record", "--pid", str(target.pid), *duration)
    await_samples(temporaries)
    if ending == "ctrl-c":
        os.killpg(process.pid, signal.SIGINT)
    else:
        target.kill()
    messages = process.communicate(timeout=60)[1].decode()
    assert process.returncode == 0, messages
    assert recorded_threads(cli) == {target.pid}
    assert ("ended before" in messages) == (ending == "exit" and bool(duration))
    assert ending == "exit" or target.poll() is None


def test_attaching_to_nothing(cli, running):
    gone, idle = running(), running()
    gone.kill()
    gone.wait()
    assert f"there is no process {gone.pid}" in cli(
        "record", "--pid", str(idle.pid), "--pid", str(gone.pid), status=1)
    idle.send_signal(signal.SIGSTOP)
    os.waitpid(idle.pid, os.WUNTRACED)
    assert f"no samples of process {idle.pid}" in cli(
        "record", "--pid", str(idle.pid), "--duration", "0.1", status=1)


@pytest.mark.parametrize("name, compiler, prefix", [
    ("lines.c", "cc -O2 -g", ""),
    ("lines.c", "cc -O2 -g -no-pie", ""),
    ("lines.rs", "rustc -O -g", "lines::"),
], ids=["C", "C at a fixed address", "Rust"])
def test_lines(cli, program, name, compiler, prefix):
    require_tool(compiler.split()[0])
    source = cli.write(f"a b/{name}", WITH_LINES[name])
    subprocess.run([*compiler.split(), source, "-o", cli.directory / "lines"], check=True)
    cli("record", "--lines", "./lines")
    rows = cli.db.rows(
        "SELECT name, line FROM profiles, profile_top(p, group_by => 'line') "
        "WHERE file = %s AND total > profile_total(p) / 3", str(source))
    assert {(name.removeprefix(prefix), line) for name, line in rows} == {
        ("main", 11), ("spin", 7), ("work", 3)}


@pytest.mark.parametrize("options", ["", "-no-pie", "-fuse-ld=lld"])
def test_debug_files_name_a_stripped_program(cli, program, options):
    if "lld" in options:
        require_tool("ld.lld")
    source = cli.write("lines.c", WITH_LINES["lines.c"])
    subprocess.run(["cc", "-O2", "-g", "-Wl,--build-id", *options.split(), source, "-o", "lines"],
                   cwd=cli.directory, check=True)
    # Under the name that the program links to, perf would find the file itself.
    split(cli.directory / "lines").rename(cli.directory / "debug/elsewhere")
    cli("record", "--debug-files", "debug", "-o", "out.folded", "./lines")
    rows = cli.db.rows(
        "SELECT name, line FROM profiles, profile_top(p, group_by => 'line') "
        "WHERE file = %s AND total > profile_total(p) / 3", str(source))
    assert set(rows) == {("main", 11), ("spin", 7), ("work", 3)}
    assert "main;spin;work" in (cli.directory / "out.folded").read_text()


def test_lines_without_inlined_functions_get_a_warning(cli):
    use_perf(cli, FAKE_PERF)
    assert "inlined" not in cli("record", "--lines", "true")
    for option in ("--no-inline", "--call-graph=fp"):
        assert "inlined into it" in cli("record", "--lines", option, "true")


def test_ctrl_c_after_the_program_abandons(cli):
    use_perf(cli, '#!/bin/sh\n[ "$1" = record ] || { : >reading; exec sleep 600; }')
    process = cli.start("record", "true")
    eventually((cli.directory / "reading").exists)
    process.send_signal(signal.SIGINT)
    process.communicate(timeout=60)
    assert process.returncode == -signal.SIGINT
    assert cli.stored() == []


def test_mistakes_show_before_the_program_runs(cli):
    use_perf(cli, FAKE_PERF)
    cli.db.execute("CREATE TABLE profiles (p profile)")
    for options in (["-d", "missing"], ["--tag", "a=1"], ["-o", "no/a.svg"]):
        cli("record", *options, "touch", "ran", status=1)
    assert not (cli.directory / "ran").exists()
    cli("record", "touch", "ran")
    assert (cli.directory / "ran").exists()


@pytest.mark.parametrize("name, cause", [
    ("./missing", "No such file"), ("missing", "No such file"), ("", "No such file"),
    ("./bin/text", "Permission denied"), ("text", "Permission denied"),
    ("./bin", "Permission denied"),
])
def test_a_program_that_cannot_run_is_refused_before_perf_starts(cli, name, cause):
    use_perf(cli, "#!/bin/sh\ntouch started; exit 255")
    (cli.directory / "bin" / "text").write_text("not executable")
    for attach in ([], ["--pid", str(os.getpid())]):
        assert f'could not run "{name}": {cause}' in cli("record", *attach, "--", name, status=1)
    assert not (cli.directory / "started").exists()


def test_names_are_demangled_if_possible(cli):
    require_tool("c++filt")
    use_perf(cli, FAKE_PERF)
    cli("record", "true")
    use_perf(cli, FAKE_PERF, alone=True)
    assert "Install binutils" in cli("record", "/bin/true")
    assert cli.db.rows("SELECT name FROM profiles, profile_top(p) ORDER BY id") == [
        ("shop::spin",), ("_ZN4shop4spin17h0123456789abcdefE",)]


def test_trouble_with_perf_is_explained(cli):
    for script, message in [
        ("exit 255", "kernel.perf_event_paranoid"),
        ('[ "$1" = record ]', "perf script failed"),
        ("exit 0", "perf took no samples"),
    ]:
        use_perf(cli, f"#!/bin/sh\n{script}")
        assert message in cli("record", "-o", "a.svg", "true", status=1)
    cli.env["PATH"] = os.environ["THROWAWAY_BINDIR"]
    assert "Install linux-perf" in cli("record", shutil.which("true"), status=1)
    assert cli.stored() == []
    assert sorted(os.listdir(cli.directory)) == ["bin", "tmp"]


def test_a_connection_that_ends_during_the_run(cli):
    use_perf(cli, FAKE_PERF)
    cli("record", "psql", "-Xc",
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity "
        "WHERE application_name = 'pgprofile' AND datname = current_database()")
    assert [total for _, total in cli.stored()] == [5]


def test_a_recording_that_cannot_be_stored_is_kept(cli):
    use_perf(cli, FAKE_PERF)
    messages = cli("record", "psql", "-Xc", "DROP TABLE profiles", status=1)
    kept = Path(re.search('kept in "(.*)"', messages)[1])
    cli("load", kept)
    assert cli.stored() == [(str(kept), 5)]
    kept.unlink()
    kept.parent.rmdir()


STRIPPED = """#include <time.h>
void spin(void) { while (clock() < CLOCKS_PER_SEC / 10) for (volatile int i = 0; i < 999999; i++); }
int main(void) { spin(); }"""


def assert_addresses_of_stripped(cli, record, flags):
    """Two runs have one frame for the call in main, and their leaves lie in spin."""
    def run(*command, **options):
        return subprocess.run(command, cwd=cli.directory, check=True, capture_output=True,
                              text=True, **options).stdout

    run("cc", "-fPIE", flags, "-Wl,--build-id=0x" + "ab" * 20, "-xc", "-", "-o", "full",
        input=STRIPPED)
    run("strip", "full", "-o", "app")
    code = run("objdump", "-dF", "--no-show-raw-insn", "full")
    (spin_address, spin), (_, main) = (
        [int(n, 16) for n in re.search(rf"(\w+) <{name}> \(File Offset: (\w+)\):", code).groups()]
        for name in ("spin", "main"))
    after_call = int(re.search(r"\s(?:call|bl)\s.*<spin>.*\n *(\w+):", code)[1], 16)
    call = hex(after_call - 1 - spin_address + spin)

    before = cli.db.value("SELECT clock_timestamp()")
    for _ in range(2):
        record(run)
    assert cli.db.rows("""SELECT started_at BETWEEN %s AND clock_timestamp()
                          FROM profiles, profile_info(p)""", before) == [(True,), (True,)]
    rows = cli.db.rows("""SELECT name, self, total
                          FROM profile_top((SELECT profile_merge(p) FROM profiles))
                          WHERE file = %s ORDER BY self DESC""", "build:" + "ab" * 20)
    assert spin <= int(rows[0].name, 16) < main
    assert {name: total for name, _, total in rows}[call] > 0.7 * sum(row.self for row in rows)


@pytest.mark.parametrize("flags, graph", [("-pie", "fp"), ("-pie", "dwarf"), ("-no-pie", "fp")])
def test_a_stripped_program_keeps_its_addresses(cli, program, flags, graph):
    assert_addresses_of_stripped(
        cli, lambda run: cli("record", "--call-graph", graph, "./app"), flags)


@pytest.mark.parametrize("command", ["pgprofile load a.data", "gzip < a.data | pgprofile load -"])
def test_load_reads_perf_data(cli, program, command):
    def record(run):
        run("perf", "record", "-gN", "-e", "cpu-clock", "-k", "monotonic", "-o", "a.data", "./app")
        subprocess.run(command, shell=True, check=True, cwd=cli.directory, env=cli.env)

    assert_addresses_of_stripped(cli, record, "-pie")


def test_load_goes_on_if_perf_fails(cli):
    cli.write("a.data", "PERFILE2")
    cli.write("b.folded", "main 3")
    use_perf(cli, "#!/bin/sh\nexit 1")
    assert "a.data: perf script failed" in cli("load", "a.data", "b.folded", status=1)
    cli.env["PATH"] = os.environ["THROWAWAY_BINDIR"]
    assert "Install linux-perf" in cli("load", "a.data", "b.folded", status=1)
    assert cli.stored() == [("b.folded", 3)] * 2
