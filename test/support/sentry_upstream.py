"""A stand-in for Sentry on loopback, which records what it is sent and answers as it is told.

It checks what Sentry's Relay checks of a request: its path, that it has one key, and that the
envelope names no other DSN.
"""

import collections
import gzip
import http.server
import json
import threading

KEY = "0123456789abcdef0123456789abcdef"

Item = collections.namedtuple("Item", "type header payload")
Post = collections.namedtuple("Post", "status headers envelope_header items")


def split(envelope):
    """Its header and its items.  An item's header stays as it was written."""
    first, _, rest = envelope.partition(b"\n")
    items = []
    while rest:
        line, _, rest = rest.partition(b"\n")
        header = json.loads(line)
        length = header.get("length", len(rest.partition(b"\n")[0]))
        items.append(Item(header["type"], line, rest[:length]))
        rest = rest[length + 1:]
    return json.loads(first), items


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        upstream = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        header, items = split(body)
        upstream.has_caller.set()
        upstream.is_answering.wait()
        upstream.before_reply(items)
        status, headers = upstream.replies.pop(0) if upstream.replies else upstream.usual_reply
        if (not self.path.endswith("/base/api/7/envelope/") or "Authorization" in self.headers
                or f"sentry_key={KEY}" not in self.headers["X-Sentry-Auth"]
                or header.get("dsn", upstream.dsn) != upstream.dsn):
            status = 400
        upstream.posts.append(Post(status, self.headers, header, items))
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(KEY)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(KEY.encode())

    def log_message(self, *_):
        pass


class Upstream(http.server.ThreadingHTTPServer):
    """It has its port from the start, but refuses connections until start()."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.dsn = f"http://{KEY}@127.0.0.1:{self.server_port}/base/7"
        self.replies = []  # each a status and headers, for one post
        self.usual_reply = 200, {}
        self.before_reply = lambda items: None
        self.posts = []
        self.has_caller = threading.Event()
        self.is_answering = threading.Event()
        self.is_answering.set()
        self.thread = threading.Thread(target=self.serve_forever, args=[0.02])

    def start(self):
        self.server_activate()
        self.thread.start()
        return self

    def __exit__(self, *_):
        self.is_answering.set()
        if self.thread.is_alive():
            self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A server that is killed leaves a reply unread."""

    def taken(self):
        return [item for post in self.posts if post.status == 200 for item in post.items]
