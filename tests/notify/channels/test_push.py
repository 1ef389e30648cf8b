"""The real Apprise, against a server on the loopback interface."""

import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.support.claude import Transcript
from tests.support.daemon import configure
from tests.support.programs import ctxwatchd, wait_for

TOKEN = "t0ken-in-the-path"


@pytest.fixture
def server(monkeypatch):
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.05,), daemon=True).start()
        running.received, running.address = received, f"json://127.0.0.1:{running.server_port}/{TOKEN}"
        yield running
        running.shutdown()


@pytest.fixture
def dead_address():
    with socket.socket() as closed:  # bound, so that nobody else can have the port, and not listening
        closed.bind(("127.0.0.1", 0))
        yield f"json://127.0.0.1:{closed.getsockname()[1]}/{TOKEN}"


@pytest.mark.parametrize("with_text", [False, True])
def test_transcript_text_goes_only_if_asked_and_a_dead_address_costs_only_itself(
    daemon, project, server, dead_address, with_text
):
    addresses = json.dumps([dead_address, server.address])
    configure(f"[notifications]\nneeds_after_seconds = 0\npush = {addresses}\npush_text = {json.dumps(with_text)}\n")
    daemon.start()

    session = Transcript(project).prompt("Add VAT.").api_error("Request timed out")

    (message,) = wait_for(lambda: server.received)
    assert message["title"] == "shop (main) · Claude Code: API error"
    assert f"ctxwatchd go {session.id[:13]}" in message["message"]
    assert ("VAT" in message["message"], "timed out" in message["message"]) == (with_text, with_text)
    assert daemon.problem("push") == "not notified: push address 1 did not take the message"
    assert daemon.topics(session) == ["error"]
    doctor = ctxwatchd("doctor").stdout
    assert "push address 1" in doctor
    assert TOKEN not in doctor + daemon.log_file.read_text() + ctxwatchd("config").stdout


@pytest.mark.parametrize(("value", "said"), [(f'["nosuch://{TOKEN}"]', "Apprise knows"), (f'"a://{TOKEN}"', "a list")])
def test_a_wrong_address_is_named_and_not_shown(value, said):
    configure(f"[notifications]\npush = {value}\n")

    doctor = " ".join(ctxwatchd("doctor", status=1).stdout.split())

    assert said in doctor
    assert TOKEN not in doctor
