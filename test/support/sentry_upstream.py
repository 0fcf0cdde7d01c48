"""A stand-in for Sentry on loopback, which records what it is sent and answers as it is told.

It checks what Sentry's Relay checks of a request: its path, that it has one key, and that the
envelope names no other DSN.
"""

import collections
import gzip
import json

import stand_in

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


class Handler(stand_in.Handler):
    def do_POST(self):
        upstream = self.server
        body = self.read_body()
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        header, items = split(body)
        upstream.await_leave()
        upstream.before_reply(items)
        status, headers = upstream.next_reply()
        if (not self.path.endswith("/base/api/7/envelope/") or "Authorization" in self.headers
                or f"sentry_key={KEY}" not in self.headers["X-Sentry-Auth"]
                or header.get("dsn", upstream.dsn) != upstream.dsn):
            status = 400
        upstream.posts.append(Post(status, self.headers, header, items))
        self.reply(status, headers, KEY)


class Upstream(stand_in.StandIn):
    def __init__(self):
        super().__init__(Handler)
        self.dsn = f"http://{KEY}@127.0.0.1:{self.server_port}/base/7"
        self.before_reply = lambda items: None
        self.posts = []

    def taken(self):
        return [item for post in self.posts if post.status == 200 for item in post.items]
