"""What binutils and LLVM say of ELF files, and profiles of their addresses."""

import json
import os
import re
import subprocess
from pathlib import Path

from sentry_files import document
from tools import require_tool

TINY = """
static __attribute__((noinline)) int hidden(int n) { return n * %d; }
int shown(int n) { return hidden(n) + 1; }
int main(int argc, char **argv) { return shown(argc); }
"""


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def tiny_program(directory, *options, name="app", factor=3):
    """Another factor gives another build, with the same addresses."""
    require_tool("gcc")
    (directory / "tiny.c").write_text(TINY % factor)
    run("gcc", "-O1", "-g", "-Wl,--build-id", *options, directory / "tiny.c", "-o", name,
        cwd=directory)
    return directory / name


def address_of(program, function):
    return int(re.search(rf"(\w+) [tT] {function}\n", run("nm", program))[1], 16)


def build_id(path):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", path, stderr=subprocess.DEVNULL))[1]


def installed_debug_file(path):
    """Where Debian's debug package of a program or library has its debug file."""
    id = build_id(path)
    return Path(f"/usr/lib/debug/.build-id/{id[:2]}/{id[2:]}.debug")


def text_section(path):
    """The addresses of .text, and by how much they exceed its offsets in the file."""
    found = re.search(r" \.text +PROGBITS +(\w+) (\w+) (\w+)", run("readelf", "-SW", path))
    address, offset, size = (int(number, 16) for number in found.groups())
    return range(address, address + size), address - offset


def split(program, *options):
    """Strips a program, and returns its new debug file, which is in a directory of its own."""
    debug = program.parent / "debug" / f"{program.name}.debug"
    debug.parent.mkdir(exist_ok=True)
    run("objcopy", "--only-keep-debug", *options, program, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", program)
    return debug


def profile_of(addresses, build):
    """A profile with a sample of each address.  The build is like "linked:ID"."""
    return document(*([(hex(address), build, "app")] for address in addresses))


def samples_of(db, query, *parameters):
    """Each sample's (function, file, line)s, innermost first, or [] if it is still an address."""
    profile = db.value(f"SELECT profile_to_json(({query}))", *parameters)["profile"]
    frames = [(frame["function"], frame.get("filename"), frame.get("lineno", 0))
              for frame in profile["frames"]]
    return [[frames[n] for n in profile["stacks"][sample["stack_id"]]
             if not frames[n][0].startswith("0x")] for sample in profile["samples"]]


def demangled(names):
    """A dictionary of the names as perf shows them."""
    names = sorted(set(names))
    output = run("c++filt", "--no-params", "--no-verbose", input="".join(f"{n}\n" for n in names))
    return dict(zip(names, output.splitlines(), strict=True))


def symbolized(path, addresses):
    """Each address's (function, file, line)s as llvm-symbolizer finds them, innermost first."""
    output = run("llvm-symbolizer", f"--obj={path}", "--output-style=JSON", "--no-demangle",
                 input="".join(f"{address:#x}\n" for address in addresses),
                 env={**os.environ, "DEBUGINFOD_URLS": ""})
    chains = [json.loads(line)["Symbol"] for line in output.splitlines()]
    names = demangled(frame["FunctionName"] for chain in chains for frame in chain)
    return [[(names[frame["FunctionName"]], frame["FileName"] or None, frame["Line"])
             for frame in chain if frame["FunctionName"]] for chain in chains]


def aliases(path):
    """For each function of the symbol table, all the names that its addresses have."""
    listed = re.findall(r"(?m)^(\w+) [tTwWi] (.+)$", run("nm", path))
    names = demangled(name for _, name in listed)
    by_address, found = {}, {}
    for address, name in listed:
        by_address.setdefault(address, set()).add(names[name])
    for address, name in listed:
        found.setdefault(names[name], set()).update(by_address[address])
    return found
