import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lsmm.datasets.download import fetch
from lsmm.errors import InputError

CONTENT = bytes(range(256)) * 40
CHECKSUM = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    """A server on loopback that answers as its `script` says, one step a request."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            step = self.server.script.pop(0)
            self.send_response(step if isinstance(step, int) else 200)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write({"whole": CONTENT, "corrupt": CONTENT[::-1]}.get(step, CONTENT[:100]))
            if step == "stall":
                finished.wait(20)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.url = f"http://127.0.0.1:{running.server_port}/set.mat"
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        finished.set()
        running.shutdown()


def test_it_retries_through_every_passing_fault(server, tmp_path):
    server.script = [503, "truncate", "stall", "corrupt", "whole"]
    fetch(server.url, tmp_path / "set.mat", CHECKSUM, attempts=5, timeout=1, pause=0)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("set.mat", CONTENT)]


@pytest.mark.parametrize(
    ("script", "checksum", "cause"),
    [
        ([404], CHECKSUM, "answered 404"),
        ([503, 503], CHECKSUM, "answered 503"),
        (["truncate"] * 2, "", "broke off"),
        (["stall"] * 2, "", "nothing arrived for 1 s"),
        (["corrupt"] * 2, CHECKSUM, "wrong checksum"),
    ],
)
def test_a_failure_leaves_nothing_and_says_which_file_goes_where(server, tmp_path, script, checksum, cause):
    server.script = list(script)
    with pytest.raises(InputError, match=cause) as raised:
        fetch(server.url, tmp_path / "set.mat", checksum, attempts=2, timeout=1, pause=0)
    assert f"Download {server.url} yourself and put it at {tmp_path / 'set.mat'}" in str(raised.value)
    assert not server.script
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("mirrored", "requests_left"), [(CONTENT, 1), (b"stale", 0), (None, 0)], ids=["good", "stale", "absent"]
)
def test_the_mirror_comes_first_if_its_copy_is_good(server, tmp_path, mirrored, requests_left):
    server.script = ["whole"]
    if mirrored:
        (tmp_path / "set.mat").write_bytes(mirrored)
    fetch(server.url, tmp_path / "downloads/set.mat", CHECKSUM, mirror=tmp_path)
    assert (tmp_path / "downloads/set.mat").read_bytes() == CONTENT
    assert len(server.script) == requests_left


def test_a_mirror_can_be_an_address(server, tmp_path):
    server.script = [404, "whole", "whole"]
    for requests_left in (1, 0):
        fetch(server.url, tmp_path / "set.mat", CHECKSUM, mirror=server.url.removesuffix("set.mat"))
        assert len(server.script) == requests_left
    assert (tmp_path / "set.mat").read_bytes() == CONTENT
