import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest


class Hub(BaseHTTPRequestHandler):
    """Knows one repository, mock/model, with the server's `files` at its `commit`."""

    def do_GET(self):
        hub, path = self.server, urlsplit(self.path).path
        hub.requests.append(path)
        if hub.state == "hangs":
            hub.released.wait(30)
        elif hub.state == "portal":
            self.answer(b"<html>Please log in</html>", **{"Content-Type": "text/html"})
        elif hub.state == "up" and "mock/model" not in path:
            self.answer(b"", 404, **{"X-Error-Code": "RepoNotFound"})
        elif hub.state == "up" and "/resolve/" in path:
            content = hub.files[path.split(f"/{hub.commit}/")[1]]
            self.answer(content, ETag=hashlib.sha256(content).hexdigest(), **{"X-Repo-Commit": hub.commit})
        elif hub.state == "up" and "/tree/" in path:
            sizes = {name: len(content) for name, content in hub.files.items()}
            listing = [{"type": "file", "path": name, "size": size, "oid": "0"} for name, size in sizes.items()]
            self.answer(json.dumps(listing).encode())
        elif hub.state == "up":
            self.answer(json.dumps({"id": "mock/model", "sha": hub.commit}).encode())

    do_HEAD = do_GET

    def answer(self, content, status=200, **headers):
        self.send_response_only(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content * (self.command == "GET"))


@pytest.fixture
def hub(monkeypatch):
    """Stands in for the Hub. Its `state` is up, down, hangs or portal."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.state, server.requests, server.released = "up", [], threading.Event()
        server.commit, server.files = "a" * 40, {}
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr("huggingface_hub.constants.HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.released.set()
        server.shutdown()
