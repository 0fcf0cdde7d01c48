"""pgprofile load --debug-files, with every frame compared to what llvm-symbolizer says."""

import hashlib
import os
import random
import re
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from elf_files import (address_of, aliases, build_id, installed_debug_file, profile_of, run,
                       samples_of, split, symbolized, text_section, tiny_program)
from tools import require_tool, unavailable
from waiting import eventually

pytest_plugins = ["pgprofile"]

PROGRAMS = Path(__file__).parent / "programs"
SHOP = ["-O2", "-Wl,--build-id", PROGRAMS / "shop.cc", PROGRAMS / "checkout.cc"]

for tool in "llvm-symbolizer", "objcopy":
    require_tool(tool)


def build(cli, compiler, *arguments, name="app"):
    require_tool(compiler)
    run(compiler, *arguments, "-o", name, cwd=cli.directory)
    return cli.directory / name


def tiny(cli, *options, **variant):
    return tiny_program(cli.directory, *options, **variant)


def load(cli, addresses, build, *debug_files, status=0):
    """The frames of each address after loading.  The messages are kept in cli.messages."""
    cli.write("profile.json", profile_of(addresses, build))
    cli.messages = cli("load", *(f"--debug-files={path}" for path in debug_files), "profile.json",
                       status=status)
    return samples_of(cli.db, "SELECT p FROM profiles ORDER BY id DESC LIMIT 1")


def names(chains):
    return [[name for name, _, _ in chain] for chain in chains]


def same_file(ours, theirs):
    """In DWARF 5, LLVM puts a relative compilation directory before itself."""
    return ours == theirs or (ours and theirs and not os.path.isabs(ours)
                              and theirs == f"{theirs[:-len(ours) - 1]}/{ours}"
                              and ours.startswith(theirs[:-len(ours)]))


def check_every_frame(cli, program, oracle, *debug_files, step=1):
    """Names offsets in the stripped program, as profilers report them.  Returns the frames."""
    text, shift = text_section(program)
    addresses = text[::step]
    ours = load(cli, [address - shift for address in addresses], f"build:{build_id(program)}",
                *debug_files)
    other_names = aliases(oracle)
    for address, found, expected in zip(addresses, ours, symbolized(oracle, addresses),
                                        strict=True):
        where = f"{address:#x}: {found} {expected}"
        assert len(found) == len(expected), where
        assert names([found[:-1]]) == names([expected[:-1]]), where
        if found and found[-1][0] != expected[-1][0]:
            assert found[-1][0] in other_names[expected[-1][0]], where
        for (_, file, line), (_, their_file, their_line) in zip(found, expected):
            assert line == their_line, where
            # Without a line, LLVM takes a file's name from the symbol table.
            assert same_file(file, their_file) or (file is None and line == 0), where
    assert sum(map(bool, ours)) > 0.9 * len(ours)
    assert sum(len(chain) > 1 for chain in ours) > 0.1 * len(ours)
    return ours


@pytest.mark.parametrize("compiler, options, objcopy", [
    ("g++", "-gdwarf-5", ["--compress-debug-sections=zlib"]),
    ("g++", "-gdwarf-4 -no-pie -fuse-ld=gold", ["--compress-debug-sections=zlib-gnu"]),
    ("g++", "-gdwarf-5 -gdwarf64 -flto", ["--compress-debug-sections=zstd"]),
    ("clang++", "-gdwarf-5 -fuse-ld=lld", []),
    ("clang++", "-gdwarf-4", []),
])
def test_a_stripped_cxx_program(cli, compiler, options, objcopy):
    if "lld" in options:
        require_tool("ld.lld")
    program = build(cli, compiler, *options.split(), *SHOP)
    whole = shutil.copy(program, cli.directory / "whole")
    frames = check_every_frame(cli, program, whole, split(program, *objcopy).parent)
    assert "shop::checkout" in {name for chain in names(frames) for name in chain}


@pytest.mark.parametrize("compiler, version", [("g++", "-gdwarf-4"), ("clang++", "-gdwarf-5")])
def test_split_dwarf(cli, compiler, version):
    """LLVM 14 misses inlined calls in .dwo files, so it is given the same code with whole DWARF."""
    whole = build(cli, compiler, version, *SHOP, name="whole")
    program = build(cli, compiler, version, "-gsplit-dwarf", *SHOP)
    check_every_frame(cli, program, whole, split(program))


def test_code_without_dwarf_does_not_get_the_line_before_it(cli):
    source = cli.write("stub.c", """void before(void) {}
        __asm__(".type stub, @function; stub: .skip 4; .size stub, 4");
        int main(void) {}""")
    program = build(cli, "gcc", "-g", "-fno-toplevel-reorder", "-Wl,--build-id", source)
    assert load(cli, [address_of(program, "stub")], f"linked:{build_id(program)}", program) == [
        [("stub", None, 0)]]


def test_a_discarded_function_names_nothing(cli):
    """Its DWARF stays, at address 0, and reaches into real code.  LLVM is misled by that."""
    unused = cli.write("unused.c", "void unused(volatile long *n) {\n" + "*n *= 3;\n" * 1000 + "}")
    program = tiny(cli, "-ffunction-sections", "-Wl,--gc-sections", unused)
    chains = load(cli, text_section(program)[0], f"linked:{build_id(program)}", program)
    assert {(name, Path(file).name, line) for chain in chains for name, file, line in chain
            if file} == {("hidden", "tiny.c", 2), ("shown", "tiny.c", 3), ("main", "tiny.c", 4)}


@pytest.mark.parametrize("scheme", [[], ["-Csymbol-mangling-version=v0"]], ids=["legacy", "v0"])
def test_a_stripped_rust_program(cli, scheme):
    program = build(cli, "rustc", "-O", "-g", "-Clink-arg=-Wl,--build-id", *scheme,
                    PROGRAMS / "words.rs")
    debug = split(program)
    frames = check_every_frame(cli, program, debug, debug, step=23)
    functions = {name for chain in names(frames) for name in chain}
    assert "words::main" in functions
    assert any(name.endswith(" as words::text::Weigh>::weight") for name in functions)


def test_debians_c_library(cli):
    library = Path(run("gcc", "-print-file-name=libc.so.6").strip()).resolve()
    debug = installed_debug_file(library)
    if not debug.exists():
        unavailable("libc6-dbg")
    frames = check_every_frame(cli, library, debug, "/usr/lib/debug/.build-id", step=67)
    assert "malloc" in {chain[-1][0] for chain in frames if chain}


def test_what_dwz_has_moved_to_another_file(cli):
    require_tool("dwz")
    program = build(cli, "g++", "-g", *SHOP)
    whole = shutil.copy(program, cli.directory / "whole")
    debug = split(program)
    twin = shutil.copy(debug, cli.directory / "twin")
    run("dwz", "-m", "debug/common", "-M", "/nowhere/common", debug, twin, cwd=cli.directory)
    check_every_frame(cli, program, whole, "debug")

    (cli.directory / "debug/common").unlink()
    main = address_of(whole, "main")
    assert load(cli, [main], f"linked:{build_id(whole)}", "debug", status=1) == [[]]
    assert re.search("app.debug: .* in a dwz file with the build id .* not found", cli.messages)


def test_a_missing_dwo_file_is_named(cli):
    program = tiny(cli, "-gsplit-dwarf")
    place = [address_of(program, "hidden")], f"linked:{build_id(program)}"
    assert load(cli, *place, program) == [[("hidden", str(cli.directory / "tiny.c"), 2)]]
    [dwo] = cli.directory.glob("*.dwo")
    dwo.unlink()
    assert load(cli, *place, program, status=1) == [[]]
    assert f'"{dwo.name}", which is missing' in cli.messages


def test_a_crash_while_reading_is_an_error(cli):
    """The reader waits for a .dwo file that is a pipe, and is killed there."""
    program = tiny(cli, "-gsplit-dwarf")
    [dwo] = cli.directory.glob("*.dwo")
    dwo.unlink()
    os.mkfifo(dwo)
    cli.write("p.json", profile_of([address_of(program, "main")], f"linked:{build_id(program)}"))
    with cli.start("load", "--debug-files", "app", "p.json") as process:
        command = ["ps", "--ppid", str(process.pid), "-o", "pid="]
        reader = eventually(lambda: subprocess.run(command, capture_output=True).stdout)
        os.kill(int(reader), signal.SIGKILL)
        assert b"app: could not read the file, which may be damaged" in process.communicate()[1]
    assert process.returncode == 1
    assert samples_of(cli.db, "SELECT p FROM profiles") == [[]]


def test_the_fullest_file_of_a_build_is_used(cli):
    program = tiny(cli, "-rdynamic")
    place = [address_of(program, f) for f in ("shown", "hidden")], f"linked:{build_id(program)}"
    run("objcopy", "--strip-all", program, "exports", cwd=cli.directory)
    run("objcopy", "--strip-debug", program, "symbols", cwd=cli.directory)
    assert load(cli, *place, "exports") == [[("shown", None, 0)], []]
    for files in ("exports", "symbols"), ("symbols", "exports"):
        assert load(cli, *place, *files) == [[("shown", None, 0)], [("hidden", None, 0)]]
    assert [line for [(_, _, line)] in load(cli, *place, "exports", "app", "symbols")] == [3, 2]


def htlhash(path):
    data = path.read_bytes()
    hashed = data[:4096] + data[-4096:] + len(data).to_bytes(8, "big")
    return hashlib.sha256(hashed).hexdigest()[:32]


def test_each_id_and_kind_of_address(cli):
    program = tiny(cli, "-no-pie")
    address = address_of(program, "hidden")
    base = int(re.search(r"LOAD +\w+ (\w+)", run("readelf", "-lW", program))[1], 16)
    debug = split(program)
    for place in ([address - base], f"image:{build_id(program)[:32]}"), (
            [address], f"linked:{htlhash(program)}"):
        assert names(load(cli, *place, debug, program)) == [["hidden"]]


def test_a_program_without_a_build_id_is_tied_by_its_debug_link(cli):
    program = tiny(cli, "-Wl,--build-id=none")
    address = address_of(program, "hidden")
    debug = split(program)
    place = [address], f"linked:{htlhash(program)}"
    assert names(load(cli, *place, debug, program)) == [["hidden"]]
    assert "has no build id" in cli("load", "--debug-files", debug, "profile.json", status=1)

    other = tiny(cli, "-Wl,--build-id=none", name="other", factor=1000003)
    run("objcopy", "--only-keep-debug", other, debug)
    assert load(cli, *place, debug, program, other, status=1) == [[]]


def test_a_go_program_answers_to_its_own_build_id(cli):
    require_tool("go")
    cli.write("main.go", "package main\n\nfunc main() { println() }\n")
    run("go", "build", "-o", "app", "main.go", cwd=cli.directory)
    program = cli.directory / "app"
    id = run("go", "tool", "buildid", program).strip()
    assert load(cli, [address_of(program, "main.main")], f"linked:{id}", program) == [
        [("main.main", str(cli.directory / "main.go"), 3)]]


def test_another_build_is_never_applied(cli):
    program, other = tiny(cli), tiny(cli, name="other", factor=5)
    assert load(cli, [address_of(program, "main")], f"linked:{build_id(program)}", other) == [[]]
    assert f"has nothing for app, whose id is {build_id(program)}" in cli.messages


def test_a_file_that_is_rebuilt_meanwhile_is_not_applied(cli):
    program = tiny(cli)
    profile = profile_of([address_of(program, "main")], f"linked:{build_id(program)}")
    with cli.start("load", "--debug-files", program, "-") as process:
        eventually(lambda: cli.db.rows("SELECT 1 FROM pg_class WHERE relname ~ 'pgprofile_debug'"))
        tiny(cli, factor=5)
        assert b"has changed since it was found" in process.communicate(profile.encode())[1]
    assert samples_of(cli.db, "SELECT p FROM profiles") == [[]]


def test_only_what_is_needed_is_read_and_the_rest_is_counted(cli):
    cli.write("files/README", "text")
    cli.write("files/linker.map", "Archive member included to satisfy reference")
    program = tiny(cli, name="files/.app")
    tiny(cli, "-c", name="files/tiny.o")
    tiny(cli, "-s", name="files/stripped", factor=4)
    unreadable = tiny(cli, name="files/unreadable", factor=5)
    run("objcopy", "--update-section", f".debug_line={cli.directory}/tiny.c", unreadable)

    address = address_of(program, "hidden")
    assert names(load(cli, [address], f"linked:{build_id(program)}", "files")) == [["hidden"]]
    assert "files/README and 1 more: neither an ELF file nor a source map" in cli.messages
    assert "files/tiny.o: neither a program nor a shared library" in cli.messages
    assert "files/stripped: stripped of all names" in cli.messages

    assert load(cli, [address], f"linked:{build_id(unreadable)}", "files", status=1) == [[]]
    assert "files/unreadable: invalid DWARF: a line table is cut short" in cli.messages


def test_a_useless_option_loads_nothing(cli):
    cli.write("cut", tiny(cli).read_bytes()[:5000])
    cli.write("profile.folded", "main 1")
    for path, message in (("missing", "could not read"), ("tiny.c", "neither an ELF file"),
                          ("cut", "invalid ELF file: it is cut short")):
        messages = cli("load", "--debug-files", path, "profile.folded", status=1)
        assert f"{path}: {message}" in messages
    assert cli.stored() == []


def test_a_damaged_file_gives_an_error_or_names_and_keeps_the_total(cli):
    program = tiny(cli, "-O2")
    text, _ = text_section(program)
    id, data = build_id(program), split(program).read_bytes()
    rng = random.Random(1)
    for n in range(150):
        # Each copy is another build, so that one run reads them all.
        damaged = bytearray(data.replace(bytes.fromhex(id), n.to_bytes(len(id) // 2, "big")))
        for _ in range(rng.choice([1, 4, 16])):
            damaged[rng.randrange(4, len(damaged))] = rng.choice([0, 1, 0x7F, 0x80, 0xFF])
        cli.write(f"damaged/{n}", damaged)
        cli.write(f"profiles/{n}", profile_of(text[::16], f"linked:{n:0{len(id)}x}"))
    messages = cli("load", "--debug-files", "damaged", "profiles", status=1)
    assert "invalid DWARF" in messages and "invalid ELF file" in messages
    assert "corrupt" not in messages and "loaded 150 profiles" in messages
    assert cli.db.rows("SELECT DISTINCT profile_total(p, 'samples') FROM profiles") == [
        (len(text[::16]),)]
    assert 0 < cli.db.value("SELECT count(*) FROM profiles WHERE p @> 'main'") < 150


def test_into_a_store(cli):
    program = tiny(cli)
    cli.write("p.json", profile_of([address_of(program, "hidden")], f"linked:{build_id(program)}"))
    cli("load", "--store", "store", "--service", "app", "--debug-files", program, "p.json")
    assert names(samples_of(cli.db, "SELECT p FROM store.profiles")) == [["hidden"]]
