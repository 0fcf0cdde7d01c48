"""Which frames are taken for the application's, where the profiler does not say."""

import pytest

from sentry_files import document

APPLICATION = [
    ("main.validate", "/srv/releases/101/main.go", "/srv/releases/101/shop"),
    ("github.com/acme/shop/db.Open", "/go/src/github.com/acme/shop/db/open.go"),
    ("shop/internal/db.Open", "shop/internal/db/open.go"),
    ("go.acme.com/shop.Run", "go.acme.com/shop/run.go"),
    ("<[u8; 64] as indexer::Digest>::digest", None, "/srv/indexer"),
    ("<fn(u32) -> u64 as indexer::Digest>::digest",),
    ("<indexer::Index<alloc::string::String> as core::fmt::Debug>::fmt",),
    ("io.acme.Cart.add", None, "io.acme"),
    ("net/acme/Cart.add",),
    ("quote", "shop/pricing.py", "shop.pricing"),
    ("__init__ (report.py:7)",),
    ("compile", "/srv/builder/node.js", "srv.builder.node:main"),
    ("read", "shop/files.js"),
    ("reader",),
    ("ExecScan", None, "/usr/lib/postgresql/15/bin/postgres"),
]

LIBRARY = [
    ("net/http.(*conn).serve", "/opt/go/src/net/http/server.go"),
    ("net/http.(*conn).serve",),
    ("memeqbody", "/opt/go/src/internal/bytealg/equal_amd64.s"),
    ("go.uber.org/zap.New", "/root/go/pkg/mod/go.uber.org/zap@v1.27.0/logger.go"),
    ("go.uber.org/zap.New", "go.uber.org/zap@v1.27.0/logger.go"),
    ("<core::fmt::Formatter>::pad", None, "/srv/indexer"),
    ("<&mut alloc::string::String as core::fmt::Write>::write_str",),
    ("<T as core::slice::cmp::SliceOrd>::compare",),
    ("<u64>::rotate_left",),
    ("com.sun.tools.javac.Main.compile",),
    ("java/util/HashMap.get",),
    ("render", "/venv/lib/python3.12/site-packages/django/template/base.py"),
    ("dumps (json/__init__.py:231)",),
    ("sub", "__init__.py", "re"),
    ("readFileSync", "node:fs"),
    ("map", "file:///srv/node_modules/lodash/lodash.js"),
    ("(garbage collector)",),
    ("readFileUtf8",),
    ("stat",),
    ("DeoptimizationBlob",),
    ("resolve_opt_virtual_call",),
    ("malloc", None, "/usr/lib/x86_64-linux-gnu/libc.so.6"),
    ("schedule", None, "[kernel.kallsyms]"),
    ("operator new@plt", None, "/srv/router"),
    ("std::vector<int>::push_back", None, "/srv/router"),
]


@pytest.mark.parametrize("frame", APPLICATION + LIBRARY)
def test_marks_and_causes_go_by_one_rule(db, frame):
    [(marked, in_changes)] = db.rows(
        """SELECT (SELECT in_app FROM profile_frames(profile_mark_app(p))) AS marked,
                  (profile_changes(p, true) OVER ())[1].in_app FROM CAST(%s AS profile) AS p""",
        document([frame]),
    )
    assert marked == in_changes == (frame in APPLICATION)
