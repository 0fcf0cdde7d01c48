"""pgprofile's compressed and UTF-16 input, and its standard descriptors."""

import array
import fcntl
import gzip
import lzma
import os
import random
import struct
import termios
import zlib

import pytest

from pgprofile import sentry
from stored_files import through_zstd, zstd as libzstd
from waiting import eventually

pytest_plugins = ["pgprofile"]

# The fire needs a surrogate pair in UTF-16.
LINES = "".join(f"{sentry(n)}\n" for n in (1, 2, 3)).replace("café", "café🔥").encode()


def zstd(data):
    return through_zstd(libzstd.ZSTD_compress, data, 2 * len(data) + 64, 1)


def utf16(data):
    return data.decode().encode("utf-16")


CODECS = {"gzip": gzip.compress, "xz": lzma.compress, "zstd": zstd, "UTF-16": utf16}


def totals(cli):
    return [total for _, total in cli.stored()]


def send(process, data):
    """Returns when the client has read it."""
    def is_read():
        unread = array.array("i", [0])
        fcntl.ioctl(process.stdin, termios.FIONREAD, unread)
        return unread[0] == 0 or process.poll() is not None

    process.stdin.write(data)
    process.stdin.flush()
    eventually(is_read)


@pytest.mark.parametrize("codec", CODECS)
def test_lines_load_while_the_pipe_is_open(cli, codec):
    cli("load", "-", input=b"a 9")
    cli.env["PATH"] = os.environ["THROWAWAY_BINDIR"]  # no other program is needed
    packed = CODECS[codec](LINES)
    with cli.start("load", "-") as process:
        send(process, packed)
        eventually(lambda: totals(cli) == [9, 1, 2, 3])
        send(process, packed)
        eventually(lambda: totals(cli) == [9, 1, 2, 3, 1, 2, 3])
        process.communicate()
    assert process.returncode == 0
    assert cli.db.value("SELECT count(*) FROM profiles WHERE p @> 'café🔥'") == 6


def test_a_flushed_line_loads_before_its_gzip_member_ends(cli):
    cli("load", "-", input=b"a 9")
    packer = zlib.compressobj(wbits=31)
    with cli.start("load", "-") as process:
        send(process, packer.compress(LINES) + packer.flush(zlib.Z_SYNC_FLUSH))
        eventually(lambda: totals(cli) == [9, 1, 2, 3])
        process.communicate(packer.flush())
    assert process.returncode == 0


@pytest.mark.parametrize("codec", CODECS)
def test_a_byte_at_a_time(cli, codec):
    with cli.start("load", "-") as process:
        for byte in CODECS[codec]("a;🔥 7\n".encode()):
            send(process, bytes([byte]))
        process.communicate()
    assert process.returncode == 0
    assert cli.db.value("SELECT profile_to_folded(p) FROM profiles") == "a;🔥 7\n"


def test_documents_larger_than_the_buffers(cli):
    chance = random.Random(1)
    noisy = "".join(f"é🔥{chance.getrandbits(128):x} 1\n" for _ in range(8000))
    text = (noisy + "main;work 1\n" * 50000).encode()
    forms = [pack(text) for pack in CODECS.values()]
    forms.append(zstd(lzma.compress(gzip.compress(utf16(text)))))
    forms.append(zstd(gzip.compress(text)))
    cli("load", *(cli.write(str(i), form) for i, form in enumerate(forms)))
    assert cli.db.rows("SELECT p = profile_parse(%s) FROM profiles", text) == [(True,)] * 6


def test_padding_and_skippable_frames(cli):
    skippable = struct.pack("<II", 0x184D2A50, 4) + b"size"
    forms = [
        gzip.compress(LINES) + bytes(512), lzma.compress(LINES) + bytes(512),
        skippable + zstd(LINES)]
    cli("load", *(cli.write(str(i), form) for i, form in enumerate(forms)))
    assert totals(cli) == [1, 2, 3] * 3


@pytest.mark.parametrize("codec", CODECS)
def test_a_fault_is_named_and_the_lines_before_it_load(cli, codec):
    pack = CODECS[codec]
    cli.write("cut", pack(LINES) + pack(LINES)[:11])
    cli.write("junk", pack(LINES) + b"\x01\xdc" * 20)
    cli.write("document", pack(b"a 1\nb 1\n")[:-1])
    messages = cli("load", "cut", "junk", "document", status=1)
    assert (f"cut: could not decode {codec} near byte "
            f"{len(pack(LINES)) + (10 if codec == 'UTF-16' else 11)}: "
            "the data is cut short") in messages
    for name in ("junk", "document"):
        assert f"{name}: could not decode {codec} near byte" in messages
    assert "3 failed" in messages
    assert totals(cli) == [1, 2, 3] * 2


def test_the_outer_fault_is_the_one_named(cli):
    messages = cli("load", "-", input=gzip.compress(lzma.compress(LINES), 0)[:60], status=1)
    assert "could not decode gzip" in messages and "xz" not in messages


def test_a_bomb_is_refused(cli):
    assert "exceeds the limit" in cli("load", "-", input=zstd(bytes(1 << 20)) * 4096, status=1)


def run_without(cli, descriptors, *arguments):
    """The exit status and messages of a run that begins with these descriptors closed."""
    process = cli.start(*arguments, preexec_fn=lambda: [os.close(fd) for fd in descriptors])
    messages = process.communicate(timeout=120)[1].decode()
    return process.returncode, messages


def test_closed_input_is_an_error(cli):
    status, messages = run_without(cli, [0], "load", "-")
    assert status == 1 and "stdin: could not read: Bad file descriptor" in messages


def test_closed_output_is_an_error(cli):
    export = ["export", "-o", "-", "--format", "folded", "SELECT profile_parse('a 1')"]
    for words in (export, ["--version"], ["--help"]):
        status, messages = run_without(cli, [1], *words)
        assert status == 1 and "Bad file descriptor" in messages
    assert run_without(cli, [0, 1, 2], *export)[0] == 1


@pytest.mark.parametrize("closed", [[2], [0, 1, 2]])
def test_messages_without_an_outlet_go_nowhere_else(cli, closed):
    cli.write("good", LINES)
    assert run_without(cli, closed, "load", "good")[0] == 0
    assert run_without(cli, closed, "load", "missing", "good")[0] == 1
    assert totals(cli) == [1, 2, 3] * 2
    assert run_without(cli, closed, "export", "-o", "a.folded", "TABLE profiles")[0] == 0
    assert (cli.directory / "a.folded").read_text() == "café🔥 12\n"
