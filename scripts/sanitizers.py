"""Throwaway installations that run under sanitizers, and fail on any report.

installation() puts the extension and the client under ASan and UBSan.  PostgreSQL itself is
the machine's own build.  It gets ASan's malloc by LD_PRELOAD, and
test/support/sanitize/palloc.c, which is linked into the extension, makes each palloc a malloc.

thread_installation() puts the client alone under ThreadSanitizer, since only it has threads.
"""

import contextlib
import json
import os
import shlex
import tempfile
from collections.abc import Iterator
from pathlib import Path

import throwaway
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

THREAD_CFLAGS = "-g -O1 -fsanitize=thread -fno-strict-aliasing -fwrapv"

# By default, a program with threads sleeps for a second before it exits.
TSAN_OPTIONS = "atexit_sleep_ms=0:second_deadlock_stack=1"


@contextlib.contextmanager
def failing_on_reports(**options: str) -> Iterator[None]:
    """Set these sanitizers' options.  Leaving the block fails if any process has made a report.

    That includes a process whose failure a test expected, or did not notice.
    """
    with tempfile.TemporaryDirectory(prefix="profile-reports-") as reports:
        # The server may run under another account.
        os.chmod(reports, 0o1777)
        for name, value in options.items():
            os.environ[name] = f"{value}:log_path={reports}/report:{os.environ.get(name, '')}"
        yield
        if found := sorted(Path(reports).iterdir(), key=os.path.getmtime):
            first = found[0].read_text(errors="replace")
            raise Failure(f"sanitizer reports: {len(found)}; the first is:\n{first}")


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
    """As throwaway.installation(), under ASan and UBSan."""
    palloc = ROOT / "test/support/sanitize/palloc.c"
    sources = source_files() | {Path("src/sanitize/palloc.c"): palloc}
    with tempfile.TemporaryDirectory(prefix="profile-pg-") as prefix:
        make(pg_config, "sanitized", sources, "install", f"DESTDIR={prefix}",
             "CC=gcc", f"CFLAGS={CFLAGS}")
        bindir = relocate(pg_config, Path(prefix))
        with failing_on_reports(ASAN_OPTIONS=ASAN_OPTIONS, UBSAN_OPTIONS=UBSAN_OPTIONS):
            preload_asan(bindir / "postgres")
            yield bindir


@contextlib.contextmanager
def thread_installation(pg_config: str) -> Iterator[Path]:
    """As throwaway.installation(), with pgprofile under ThreadSanitizer."""
    with throwaway.installation(pg_config) as bindir:
        make(pg_config, "threads", source_files(), "install-cli", f"bindir={bindir}",
             "CC=gcc", f"CFLAGS={THREAD_CFLAGS}")
        with failing_on_reports(TSAN_OPTIONS=TSAN_OPTIONS):
            yield bindir
