"""A small fictional university, served on loopback for `souluo demo` to crawl."""

import mimetypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import msgspec

from souluo.demo.pages import sample_files
from souluo.settings import read_rules

_USUAL_PORT = 18640  # so that a data folder that is kept meets the same site again


def sample_settings() -> dict[str, Any]:
    return {"name": "云杉大学（示例）", "entities": msgspec.to_builtins(read_rules("film"))}


@contextmanager
def sample_site() -> Iterator[str]:
    files = sample_files()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            path = self.path + "index.html" * self.path.endswith("/")
            self.send_response(200 if path in files else 404)
            self.send_header("Content-Type", mimetypes.guess_type(path)[0] or "application/octet-stream")
            self.send_header("Content-Length", str(len(files.get(path, b""))))
            self.end_headers()
            self.wfile.write(files.get(path, b""))

        def log_message(self, *_: object) -> None:
            """Requests are not printed."""

    for port in (_USUAL_PORT, 0):
        with suppress(OSError):
            server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
            break
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/"
    finally:
        server.shutdown()
        server.server_close()
