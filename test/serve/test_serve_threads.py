"""All the threads of pgprofile serve at work at once, mainly for ThreadSanitizer to watch."""

import concurrent.futures
import gzip
import signal

from serving import PUSH, SENTRY, chunk, envelope, pprof, push_series

pytest_plugins = ["serving"]

ROUNDS = 60
WRITER = {"Authorization": "Bearer w"}
READER = {"Authorization": "Bearer r"}


def test_agents_readers_and_new_tokens_at_once(serve, tmp_path):
    (tmp_path / "tokens").write_text("write w\nread r\n")
    server = serve("--tokens", tmp_path / "tokens", "--spool", tmp_path / "spool", "--jobs=3",
                   "--maintain-interval=1")
    assert server.ingest("first", headers=WRITER).status == 200

    def one_round(number):
        server.process.send_signal(signal.SIGHUP)
        packed = gzip.compress(envelope(("profile_chunk", chunk([f"f{number}"]))))
        replies = [
            server.post(SENTRY, packed, WRITER | {"Content-Encoding": "gzip"}),
            server.post(PUSH, push_series({"service_name": "push"}, pprof(number)), WRITER),
            server.ingest("ingest", f"main {number}\n".encode(), WRITER),
            server.get("/query/services", READER),
            server.get("/metrics", READER),
            server.post(SENTRY, b"no envelope", WRITER),
            server.ingest("ingest", headers={"Authorization": "Bearer wrong"}),
        ]
        return [reply.status for reply in replies]

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        statuses = list(pool.map(one_round, range(1, ROUNDS + 1)))
    assert statuses == [[200, 200, 200, 200, 200, 400, 401]] * ROUNDS
    assert [len(server.stored(service)) for service in ("42", "push", "ingest")] == [ROUNDS] * 3
    assert f"\npgprofile_stored_total {3 * ROUNDS + 1}\n" in server.get("/metrics", READER).text
