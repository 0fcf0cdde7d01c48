"""Throwaway PostgreSQL installations and servers, for tests, demo and benchmarks.

PostgreSQL finds its libraries and extensions relative to its own executable.  So a
copy of its programs, with links to everything else, is an installation into which we
can `make install` without privileges and without touching the machine's own.
"""

import contextlib
import fcntl
import hashlib
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BUILT = (".o", ".inc")

# The commit of each released version.
RELEASES = {
    "1.0": "f658ba5e4c483792c90ded3eb30796050091065c",
    "1.1": "1be9f4843dcb728558b0aa2cb81ef1141242dc4d",
}


class Failure(Exception):
    """A program failed; the message holds its output."""


class NoHistory(Failure):
    """A release cannot be built, as from a source archive or a shallow clone."""


def run(*command: object, **options: Any) -> str:
    """Run a command and return its output."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, capture_output=True, encoding="utf-8", errors="replace", **options
    )
    if done.returncode:
        raise Failure(f"{' '.join(words)} failed:\n{done.stdout}{done.stderr}")
    return str(done.stdout).strip()


def server_account() -> dict[str, Any]:
    """Options of subprocess that drop root, which PostgreSQL refuses to run as."""
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@contextlib.contextmanager
def locked(file: Path) -> Iterator[None]:
    """Wait for any other process that is in such a block for this file."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with open(file, "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def source_files(root: Path = ROOT) -> dict[Path, Path]:
    """The files that a build needs, by their place in its tree."""
    files = [root / "Makefile", root / "profile.control", *root.glob("sql/*/*.sql")]
    files += [*root.glob("sql/*.mk"), *root.glob("sql/profile--1.0.sql")]
    files += [path for path in root.glob("src/**/*.*") if path.suffix not in BUILT]
    return {file.relative_to(root): file for file in files}


def find_pg_config() -> str:
    """The absolute path of the pg_config that the user chose."""
    found = shutil.which(os.environ.get("PG_CONFIG", "pg_config"))
    if not found:
        raise Failure("pg_config not found: run `make deps`, or set PG_CONFIG")
    return os.path.abspath(found)


def cc_takes(flag: str) -> bool:
    command = ["cc", "-Wall", "-Werror", flag, "-E", "-xc", os.devnull]
    return subprocess.run(command, capture_output=True).returncode == 0


def make_command(pg_config: str, tree: Path) -> list[str]:
    """A quiet make in tree, on all cores, for this PostgreSQL."""
    # Without the flags of a make that may have started us: its job server is not passed on.
    command = ["env", "MAKEFLAGS=", "make", "-sC", str(tree), "--no-print-directory",
               f"-j{os.cpu_count()}", f"PG_CONFIG={pg_config}"]
    # conda-forge's PGXS is set up for a compiler that it does not bring along, which may
    # know more warnings than ours, and for a C library so old that it still had xlocale.h.
    if not shutil.which(run(pg_config, "--cc").split()[0]):
        flags = run(pg_config, "--cflags").split()
        known = [flag for flag in flags if not flag.startswith("-W") or cc_takes(flag)]
        command += ["CC=cc", f"CFLAGS={' '.join(known)}"]
        (tree / "xlocale.h").write_text("#include <locale.h>\n")
        os.utime(tree / "xlocale.h", (0, 0))
    return command


def make(pg_config: str, variant: str, sources: Mapping[Path, Path], *arguments: str) -> None:
    """Run make in a tree of links to the sources: one under build/ for each PostgreSQL and variant.

    VPATH would not do: it also finds the objects that a plain `make` left beside the
    sources, whichever PostgreSQL those were compiled for.
    """
    version = run(pg_config, "--version").split()[1]
    if version < "15":
        raise Failure(f"PostgreSQL {version} is too old: set PG_CONFIG to that of 15 or later")
    identity = hashlib.sha256(run(pg_config).encode()).hexdigest()[:8]
    tree = ROOT / "build" / f"pg{version}-{identity}-{variant}"
    with locked(tree / "lock"):
        for link in list(tree.rglob("*")):
            if not link.exists():
                link.unlink()
        for place, source in sources.items():
            link = tree / place
            if not link.exists():
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(os.path.relpath(source, link.parent))
        command = [*make_command(pg_config, tree), *arguments]
        if subprocess.run(command, stdout=sys.stderr).returncode:
            raise Failure("the extension did not build")


def relocate(pg_config: str, prefix: Path) -> Path:
    """Complete the extension's files under prefix to an installation; return its bin."""
    bindir, libdir, sharedir = (
        Path(run(pg_config, option))
        for option in ("--bindir", "--pkglibdir", "--sharedir")
    )
    for directory in (bindir, libdir, sharedir / "extension", sharedir):
        mirror = prefix / directory.relative_to("/")
        mirror.mkdir(parents=True, exist_ok=True)
        for entry in directory.iterdir():
            # A version of ours that the machine has installed must not stand in.
            ours = entry.name.startswith(("profile.", "profile--", "pgprofile"))
            if ours or (mirror / entry.name).exists():
                continue
            if directory == bindir and entry.name != "pg_config":
                shutil.copy(entry, mirror)
            else:
                (mirror / entry.name).symlink_to(entry)
    # conda-forge's server does not look beside itself.  Its paths are padded with
    # zeros for conda to rewrite at installation, so we do the same to our copy.
    postgres = prefix / bindir.relative_to("/") / "postgres"
    program = postgres.read_bytes()
    for directory in (libdir, sharedir):
        moved = bytes(prefix / directory.relative_to("/")) + b"\0"
        program = program.replace(bytes(directory).ljust(len(moved), b"\0"), moved)
    postgres.write_bytes(program)
    run("chmod", "-R", "a+rX", prefix)
    return postgres.parent


@contextlib.contextmanager
def installation(pg_config: str, staged: Path | None = None) -> Iterator[Path]:
    """Yield the bin directory of a private PostgreSQL that has the extension.

    The extension is built from this checkout, or taken from staged, a DESTDIR.
    """
    with tempfile.TemporaryDirectory(prefix="profile-pg-") as prefix:
        if staged:
            shutil.copytree(staged, prefix, dirs_exist_ok=True)
        else:
            make(pg_config, "plain", source_files(), "install", f"DESTDIR={prefix}")
        yield relocate(pg_config, Path(prefix))


def release_source(version: str) -> Path:
    """The directory, under build/, of a release's files from the project's history."""
    commit = RELEASES[version]
    directory = ROOT / "build" / f"release-{version}"
    with locked(directory.with_name(f"{directory.name}.lock")):
        if not directory.exists():
            with tempfile.TemporaryDirectory(dir=directory.parent) as scratch:
                archive = Path(scratch, "source.tar")
                try:
                    run("git", "--git-dir", ROOT / ".git", "archive", "--prefix=source/",
                        "-o", archive, commit)
                except (Failure, FileNotFoundError) as error:
                    raise NoHistory(f"version {version} is built from commit {commit[:7]}, "
                                    "and git does not find that here") from error
                run("tar", "-xf", archive, "-C", scratch)
                Path(scratch, "source").rename(directory)
    return directory


@contextlib.contextmanager
def release_installation(pg_config: str, version: str) -> Iterator[Path]:
    """As installation(), with the extension and the client of a released version."""
    sources = source_files(release_source(version))
    with tempfile.TemporaryDirectory(prefix="profile-pg-") as prefix:
        make(pg_config, version, sources, "install", f"DESTDIR={prefix}")
        yield relocate(pg_config, Path(prefix))


class Server:
    """A cluster in a private directory, which leaving the `with` block removes.

    directory  holds the socket, and belongs to the server's account
    data, log  the data directory and the log file
    bindir     the installation; may be changed between starts, as a package upgrade does
    settings   passed to the server at each start; may be changed in between
    wrapper    a command to start the server under, such as prlimit or valgrind
    tcp        also listen on 127.0.0.1, at port, where password is asked for
    """

    def __init__(
        self,
        bindir: Path,
        settings: Mapping[str, object] | None = None,
        wrapper: Sequence[str] = (),
        tcp: bool = False,
    ) -> None:
        self.bindir = bindir
        self.wrapper = wrapper
        self.directory = Path(tempfile.mkdtemp(prefix="profile-db-"))
        self.data = self.directory / "data"
        self.log = self.directory / "log"
        self.password = secrets.token_hex()
        self.port = 5432
        self.process: subprocess.Popen[bytes] | None = None
        if account := server_account():
            os.chown(self.directory, account["user"], account["group"])
        if tcp:
            with socket.create_server(("127.0.0.1", 0)) as probe:
                self.port = probe.getsockname()[1]
        self.settings = {
            "listen_addresses": "127.0.0.1" if tcp else "",
            "port": self.port,
            "unix_socket_directories": self.directory,
            "fsync": "off",
            "timezone": "UTC",
            # Otherwise a second subscription waits five seconds for its worker.
            "wal_retrieve_retry_interval": "100ms",
            **(settings or {}),
        }

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(signal.SIGQUIT)
        shutil.rmtree(self.directory)

    @property
    def env(self) -> dict[str, str]:
        """An environment in which clients reach this server and no other."""
        return {
            **{
                name: value
                for name, value in os.environ.items()
                if name == "PG_CONFIG" or not name.startswith(("PG", "DEBUGINFOD_"))
            },
            "PATH": f"{self.bindir}{os.pathsep}{os.environ['PATH']}",
            "PGHOST": str(self.directory),
            "PGPORT": str(self.port),
            "PGUSER": "postgres",
            "PGDATABASE": "profile",
        }

    @property
    def dsn(self) -> str:
        """A connection string for the database `profile`, through the socket."""
        return f"host={self.directory} port={self.port} user=postgres dbname=profile"

    def _as_server(self) -> dict[str, Any]:
        return {"cwd": self.directory, "env": self.env, **server_account()}

    def run(self, program: str, *arguments: object) -> str:
        """Run a program of PostgreSQL's as the server's account, in directory."""
        return run(self.bindir / program, *arguments, **self._as_server())

    def initdb(self) -> None:
        """Create the data directory: UTF8, the C locale, the superuser postgres.

        Copying is much quicker than initdb, so the installation keeps the first one.
        """
        pristine = self.bindir.parent / "pristine-data"
        with locked(pristine.with_suffix(".lock")):
            if pristine.exists():
                run("cp", "-a", pristine, self.data)
                return
            self.run(
                "initdb", self.data, "--username=postgres", "--encoding=UTF8",
                "--no-locale", "--no-sync", "--auth-local=trust",
                "--auth-host=scram-sha-256",
            )
            run("cp", "-a", self.data, pristine)

    def create(self) -> None:
        """Run initdb, start, and create the database `profile` with the extension."""
        self.initdb()
        self.start()
        self.run("createdb", "profile")
        self.run("psql", "-Xc", f"ALTER ROLE postgres PASSWORD '{self.password}'")
        self.run("psql", "-Xc", "CREATE EXTENSION profile")

    def start(self) -> None:
        """Start the server and wait until it accepts connections."""
        command = [*self.wrapper, str(self.bindir / "postgres"), "-D", str(self.data)]
        command += [f"--{name}={value}" for name, value in self.settings.items()]
        with open(self.log, "ab") as log:
            # In a session of its own, Ctrl-C at a psql prompt does not reach it.
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                start_new_session=True, **self._as_server(),
            )
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(Failure):
                self.run("pg_isready", "--dbname=postgres")
                return
            time.sleep(0.02)
        raise Failure(f"the server did not start:\n{self.log.read_text()}")

    def stop(self, mode: signal.Signals = signal.SIGINT) -> None:
        """Shut down, by default cleanly, and wait."""
        if self.process:
            self.process.send_signal(mode)
            self.process.wait()
            self.process = None

    def kill(self) -> None:
        """SIGKILL all the server's processes, so that start() has to recover."""
        assert self.process
        # Stopped, the postmaster neither forks nor reaps: its children's ids hold.
        self.process.send_signal(signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        children = ["ps", "--ppid", str(self.process.pid), "-o"]
        for child in run(*children, "pid=").split():
            os.kill(int(child), signal.SIGKILL)
        # A new server refuses to start while any of them has the shared memory.
        while set(run(*children, "state=").split()) != {"Z"}:
            time.sleep(0.01)
        self.stop(signal.SIGKILL)
