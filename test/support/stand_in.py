"""An HTTP server on loopback that stands in for another, and answers as it is told."""

import http.server
import threading


class Handler(http.server.BaseHTTPRequestHandler):
    def read_body(self):
        return self.rfile.read(int(self.headers["Content-Length"]))

    def reply(self, status, headers, text):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class StandIn(http.server.ThreadingHTTPServer):
    """It has its port from the start, but refuses connections until start()."""

    request_queue_size = 64

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler, bind_and_activate=False)
        self.server_bind()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies = []  # each a status and headers, for one post
        self.usual_reply = 200, {}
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

    def await_leave(self):
        """Hold a request for as long as is_answering is clear."""
        self.has_caller.set()
        self.is_answering.wait()

    def next_reply(self):
        return self.replies.pop(0) if self.replies else self.usual_reply
