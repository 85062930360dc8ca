import base64
import hashlib
import os
import shutil
import ssl
import subprocess
import threading
import time
import traceback
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from lsmm.datasets import download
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
            step, retry_after = step if isinstance(step, tuple) else (step, None)
            self.server.logins.append(self.headers["Authorization"])
            self.send_response(step if isinstance(step, int) else 200)
            if retry_after:
                self.send_header("Retry-After", retry_after)
            self.send_header("Content-Length", str(len(CONTENT)))
            self.end_headers()
            self.wfile.write({"whole": CONTENT, "corrupt": CONTENT[::-1]}.get(step, CONTENT[:100]))
            if step == "stall":
                finished.wait(20)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.url = f"http://127.0.0.1:{running.server_port}/set.mat"
        running.logins = []
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        finished.set()
        running.shutdown()


def hurry(monkeypatch, attempts):
    for name, value in {"_ATTEMPTS": attempts, "_TIMEOUT_SECONDS": 1, "_PAUSE_SECONDS": 0}.items():
        monkeypatch.setattr(download, name, value)


def test_it_retries_through_every_passing_fault(server, tmp_path, monkeypatch):
    hurry(monkeypatch, attempts=5)
    server.script = [503, "truncate", "stall", "corrupt", "whole"]
    fetch(server.url, tmp_path / "set.mat", CHECKSUM)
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
def test_a_failure_leaves_nothing_and_says_what_goes_where(server, tmp_path, monkeypatch, script, checksum, cause):
    hurry(monkeypatch, attempts=2)
    server.script = list(script)
    with pytest.raises(InputError, match=cause) as raised:
        fetch(server.url, tmp_path / "set.mat", checksum)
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


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o007, 0o660)])
@pytest.mark.parametrize("mirrored", [False, True])
def test_the_umask_decides_who_can_read(server, tmp_path, umask, mode, mirrored):
    server.script = ["whole"]
    (tmp_path / "set.mat").write_bytes(CONTENT)
    (tmp_path / "set.mat").chmod(0o600)
    before = os.umask(umask)
    try:
        fetch(server.url, tmp_path / "downloads/set.mat", CHECKSUM, mirror=tmp_path if mirrored else None)
    finally:
        os.umask(before)
    assert (tmp_path / "downloads/set.mat").stat().st_mode & 0o777 == mode


def test_a_mirror_can_be_a_file_address(server, tmp_path):
    mirror = tmp_path / "my données"
    mirror.mkdir()
    server.script = [404]
    with pytest.raises(InputError, match=r"my données/set\.mat does not exist"):
        fetch(server.url, tmp_path / "set.mat", CHECKSUM, mirror=mirror.as_uri())
    (mirror / "set.mat").write_bytes(CONTENT)
    fetch(server.url, tmp_path / "set.mat", CHECKSUM, mirror=mirror.as_uri())
    assert (tmp_path / "set.mat").read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("scheme", "login", "cause"),
    [
        ("http", "me:secret", "answered 401"),
        ("http", "me:a@secret", "answered 401"),
        ("http", "secret:", "answered 401"),
        ("http", "me:secret/secret", "not a valid"),
        ("ftp", "me:secret", "not a valid"),
    ],
)
def test_a_login_is_sent_to_the_mirror_alone_and_never_shown(server, tmp_path, scheme, login, cause):
    server.script = [401, 401]
    mirror = f"{scheme}://{login}@127.0.0.1:{server.server_port}"
    with pytest.raises(InputError, match=cause) as raised:
        fetch(server.url, tmp_path / "set.mat", mirror=mirror)
    assert f"{scheme}://***@127.0.0.1" in str(raised.value)
    assert "secret" not in "".join(traceback.format_exception(raised.value))
    sent = [f"Basic {base64.b64encode(login.encode()).decode()}"] if "401" in cause else []
    assert server.logins == [*sent, None]


@pytest.mark.parametrize(("header", "pause"), [("7", 7), ("a date", 60), ("soon", 1), ("0", 1)])
def test_it_waits_as_long_as_the_server_asks(server, tmp_path, monkeypatch, header, pause):
    pauses = []
    monkeypatch.setattr(download.time, "sleep", pauses.append)
    server.script = [(429, formatdate(time.time() + 60, usegmt=True) if header == "a date" else header), "whole"]
    fetch(server.url, tmp_path / "set.mat", CHECKSUM)
    assert pauses == [pytest.approx(pause, rel=0.3)]


def test_it_does_not_wait_for_an_hour(server, tmp_path):
    server.script = [(503, "3601")]
    with pytest.raises(InputError, match="answered 503 and asked for a pause of over 60 minutes"):
        fetch(server.url, tmp_path / "set.mat")


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_an_untrusted_certificate_is_named_and_the_way_out_works(server, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", certificate]
    names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command, *names], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.script, url = ["whole"], server.url.replace("http", "https")
    with pytest.raises(InputError, match=r"certificate is not trusted \(REQUESTS_CA_BUNDLE"):
        fetch(url, tmp_path / "set.mat", CHECKSUM)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    fetch(url, tmp_path / "set.mat", CHECKSUM)
    assert (tmp_path / "set.mat").read_bytes() == CONTENT
