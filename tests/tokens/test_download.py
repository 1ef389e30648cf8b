import hashlib
import stat
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ctxwatchd.errors import UserError
from ctxwatchd.storage.paths import vocabulary_file
from ctxwatchd.tokens import download, vocabulary
from tests.support.programs import ctxwatchd
from tests.support.vocabulary import real_vocabulary

CONTENT = b"IQ== 0\n" * 50_000


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path == "/silent":
            self.server.over.wait()
        elif self.path == "/garbage":
            self.wfile.write(b"\x1b[2Jnot HTTP\r\n")
        else:
            with suppress(OSError):
                self._answer()

    def _answer(self):
        content = real_vocabulary().read_bytes() if self.path == "/real" else CONTENT
        self.send_response({"/absent": 404, "/moved": 302}.get(self.path, 200))
        self.send_header("Location", "/whole")
        if self.path in ("/whole", "/torn", "/real"):
            self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write({"/torn": content[:1000], "/portal": b"<html>Please log in"}.get(self.path, content))
        while self.path in ("/endless", "/trickle") and not self.server.over.wait(0.01):
            self.wfile.write(CONTENT if self.path == "/endless" else b"x")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def mirror(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.over = threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.over.set()
        server.shutdown()


@pytest.fixture
def target(home, monkeypatch):
    monkeypatch.setattr(vocabulary, "SHA256", hashlib.sha256(CONTENT).hexdigest())
    return home / "data" / "vocabulary"


@pytest.mark.parametrize(("route", "total"), [("whole", len(CONTENT)), ("moved", len(CONTENT)), ("unsized", None)])
def test_a_download_reports_its_progress_and_is_saved_privately(mirror, target, route, total):
    progress = []

    download.fetch_vocabulary(f"{mirror}/{route}", target, 60, lambda *state: progress.append(state))

    assert target.read_bytes() == CONTENT
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    assert len(progress) > 1
    assert progress[-1] == (len(CONTENT), total)


@pytest.mark.parametrize(
    ("route", "seconds", "cause"),
    [
        ("absent", 60, "answered 404"),
        ("portal", 60, "SHA-256 differs"),
        ("torn", 60, "closed after 1,000 of 350,000 bytes"),
        ("endless", 60, "larger than 4 MB"),
        ("garbage", 60, ": not HTTP"),
        ("silent", 0.2, "timed out"),
        ("trickle", 0.2, "timed out"),
    ],
)
def test_a_failed_download_names_its_cause_and_leaves_the_old_file(mirror, target, route, seconds, cause):
    target.parent.mkdir()
    target.write_text("old")

    with pytest.raises(UserError, match=cause):
        download.fetch_vocabulary(f"{mirror}/{route}", target, seconds, lambda *state: None)

    assert [file.read_text() for file in target.parent.iterdir()] == ["old"]


def test_the_command_mends_a_damaged_vocabulary_from_a_mirror_and_then_leaves_it(mirror):
    real = real_vocabulary()
    assert "is missing" in ctxwatchd("tokenizer", "status", status=1).stdout
    vocabulary_file().parent.mkdir(parents=True)
    vocabulary_file().write_text("torn")
    assert "is damaged" in ctxwatchd("tokenizer", "status", status=1).stdout

    ctxwatchd("tokenizer", "fetch", "--url", f"{mirror}/real")

    assert vocabulary_file().read_bytes() == real.read_bytes()
    assert "is ready" in ctxwatchd("tokenizer", "status").stdout
    assert "already there" in ctxwatchd("tokenizer", "fetch", "--url", f"{mirror}/absent").stderr


def test_the_command_copies_a_file():
    ctxwatchd("tokenizer", "fetch", "--from", real_vocabulary())

    assert download.state_of(vocabulary_file()) == "ready"


@pytest.mark.parametrize(
    ("options", "cause", "status"),
    [
        (["--from", "absent"], "No such file", 1),
        (["--from", "."], "Is a directory", 1),
        (["--from", "/dev/zero"], "SHA-256 differs", 1),
        (["--url", "file:///dev/zero"], "use --from", 1),
        (["--url", ""], "not an http", 1),
        (["--url", "a", "--from", "b"], "not both", 64),
    ],
)
def test_a_wrong_source_is_refused(options, cause, status):
    assert cause in ctxwatchd("tokenizer", "fetch", *options, status=status).stderr
    assert not vocabulary_file().exists()
