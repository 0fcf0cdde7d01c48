"""A throwaway installation whose extension and client run under ASan and UBSan.

PostgreSQL itself is the machine's own build.  It gets ASan's malloc by LD_PRELOAD, and
test/support/sanitize/palloc.c, which is linked into the extension, makes each palloc a malloc.
"""

import contextlib
import json
import os
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

from throwaway import ROOT, Failure, make, relocate, run, source_files

# These replace PostgreSQL's flags: with its -fwrapv, UBSan lets integers overflow.
CFLAGS = (
    "-g -O1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all "
    "-fno-strict-aliasing -fno-omit-frame-pointer -DUSE_ASSERT_CHECKING"
)

# Neither program frees its memory before it exits, and the server measures the depth of
# its stack by the addresses of variables, so those must stay on it.
ASAN_OPTIONS = "detect_leaks=0:detect_stack_use_after_return=0:abort_on_error=1:handle_abort=1"

# GCC's UBSan writes only to stderr.  When it aborts, as a failed Assert does too, ASan
# leaves a report with the stack.
UBSAN_OPTIONS = "abort_on_error=1"


def preload_asan(program: Path) -> None:
    """Put a script in the program's place, so that it has ASan whoever starts it."""
    runtime = run("gcc", "-print-file-name=libasan.so")
    # This library starts ASan before any other library starts.  Left to the first
    # malloc, that would happen within libgpg-error's bindtextdomain(), and deadlock.
    starter = program.with_name("start-asan.so")
    # It also holds UBSan's options, which are read only after the server has written its
    # process title over its environment.
    options = json.dumps(os.environ["UBSAN_OPTIONS"], ensure_ascii=False)
    source = f"const char *__ubsan_default_options(void) {{ return {options}; }}"
    run("gcc", "-shared", "-fsanitize=address", "-Wl,-z,initfirst", "-xc", "-", "-o", starter,
        input=source)
    real = program.rename(program.with_suffix(".real"))
    command = shlex.join(["env", f"LD_PRELOAD={runtime}:{starter}", str(real)])
    program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    starter.chmod(0o755)
    program.chmod(0o755)


@contextlib.contextmanager
def installation(pg_config: str) -> Iterator[Path]:
    """As throwaway.installation().  Leaving it fails if any process has made a report.

    That includes a process whose failure a test expected, or did not notice.
    """
    sources = source_files() | {Path("src/sanitize/palloc.c"): ROOT / "test/support/sanitize/palloc.c"}
    with tempfile.TemporaryDirectory(prefix="profile-pg-") as prefix:
        make(pg_config, "sanitized", sources, "install", f"DESTDIR={prefix}",
             "CC=gcc", f"CFLAGS={CFLAGS}")
        bindir = relocate(pg_config, Path(prefix))

        # The server may run under another account.
        reports = Path(prefix, "reports")
        reports.mkdir()
        reports.chmod(0o1777)
        for name, options in ("ASAN_OPTIONS", ASAN_OPTIONS), ("UBSAN_OPTIONS", UBSAN_OPTIONS):
            os.environ[name] = f"{options}:log_path={reports}/report:{os.environ.get(name, '')}"
        preload_asan(bindir / "postgres")
        yield bindir

        if found := sorted(reports.iterdir(), key=os.path.getmtime):
            first = found[0].read_text(errors="replace")
            raise Failure(f"sanitizer reports: {len(found)}; the first is:\n{first}")
