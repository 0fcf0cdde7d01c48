"""pgprofile record: with perf on a real program, and with stand-ins for what goes wrong."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from conftest import require_tool
from pgprofile import wait_until
from throwaway import server_account

pytest_plugins = ["pgprofile"]

# The function has the name that C++ would give shop::spin(long).
PROGRAM = r"""
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

__attribute__((noinline)) void _ZN4shop4spinEl(long ticks) {
    while (clock() < ticks)
        for (volatile int i = 0; i < 1000000; i++) {}
}

int main(int argc, char **argv) {
    _ZN4shop4spinEl(CLOCKS_PER_SEC / 10);
    puts(argv[argc - 1]);
    fflush(stdout);
    if (argv[1][0] == 'w')
        pause();
    return atoi(argv[1]);
}
"""

# Runs the command, and knows of one sample, whose name it has not demangled.
FAKE_PERF = r"""#!/bin/sh
if [ "$1" = script ]; then
    printf 'app 1 1.0: 5 cpu-clock:\n\t 1f _ZN4shop4spin17h0123456789abcdefE+0x1 (app)\n'
    exit
fi
while [ "$1" != -- ]; do shift; done
shift
exec "$@"
"""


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


@pytest.fixture(autouse=True)
def temporaries(cli):
    """The client's TMPDIR, which it must leave empty."""
    directory = cli.directory / "tmp"
    directory.mkdir()
    cli.env["TMPDIR"] = str(directory)
    yield directory
    assert os.listdir(directory) == []


def use_perf(cli, script, alone=False):
    path = cli.write("bin/perf", script)
    path.chmod(0o755)
    rest = os.environ["THROWAWAY_BINDIR" if alone else "PATH"]
    cli.env["PATH"] = f"{path.parent}{os.pathsep}{rest}"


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
        (f"{program} 0 -o {word}", {"v": "1"}, (cli.directory / "a.svg").read_text())]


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
    messages = cli("record", "--", "./missing", status=1)
    assert 'could not record "./missing"' in messages and "No such file" in messages
    assert len(cli.stored()) == 1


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


def test_ctrl_c_after_the_program_abandons(cli):
    use_perf(cli, '#!/bin/sh\n[ "$1" = record ] || { : >reading; exec sleep 600; }')
    process = cli.start("record", "true")
    wait_until((cli.directory / "reading").exists)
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
    assert "Install linux-perf" in cli("record", "true", status=1)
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
