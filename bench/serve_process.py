"""Starting pgprofile serve on a throwaway server."""

import re
import subprocess
import time

from throwaway import Failure, Server


def start_serve(server: Server, *arguments: str) -> tuple["subprocess.Popen[bytes]", int]:
    """The process, once it listens on loopback, and its port.  The caller must end it."""
    log = server.directory / "serve.log"
    with open(log, "wb") as output:
        process = subprocess.Popen(["pgprofile", "serve", "--listen=127.0.0.1:0", *arguments],
                                   env=server.env, stderr=output)
    while not (port := re.search(r"listening on .*:(\d+)\n", log.read_text())):
        if process.poll() is not None:
            raise Failure(log.read_text())
        time.sleep(0.02)
    return process, int(port[1])
