"""`serve` as several processes, and the portal under another WSGI server."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit
from urllib.request import urlopen
from wsgiref.util import setup_testing_defaults

import pytest

from benchmarks.drivers import services
from benchmarks.drivers.services import children, wait_for
from tests.fixtures.installations import Installation, next_address


@pytest.fixture
def portal(transactional_db, settings, tmp_path):
    """It shares this process's database, which saves making one."""
    return Installation(settings.DATA_DIR, WEB_PROCESSES="2", WEB_THREADS="1", TMPDIR=str(tmp_path))


def status_of(port, request):
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall(request)
        return int(connection.recv(99).split()[1])


def test_every_process_serves_whoever_dawdles_and_none_outlives_kill_9(portal, tmp_path):
    with portal.started("serve", "--port=0", "--no-workers") as server, ExitStack() as dawdlers:
        address = next_address(server)
        port, (one, other) = urlsplit(address).port, children(server.pid)
        half_a_post = b"POST / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n"
        for sent in (b"", b"GET / HT", half_a_post + bytes(600_000)) * 4:
            dawdlers.enter_context(socket.create_connection(("127.0.0.1", port))).sendall(sent)
        for frozen in (one, other):
            os.kill(frozen, signal.SIGSTOP)
            try:
                assert b"Sign in" in urlopen(address, timeout=60).read()
            finally:
                os.kill(frozen, signal.SIGCONT)
        assert status_of(port, half_a_post.replace(b"9000000", b"5000000000")) == 413

        os.kill(one, signal.SIGKILL)
        wait_for(lambda: len(set(children(server.pid)) - {one}) == 2, 60)
        server.kill()
        assert server.stdout.read().count("The portal is at") == 0  # It ends with the last child.
        assert not services.listens(port)
    assert not list(tmp_path.iterdir())


def test_a_worker_is_restarted_and_ctrl_c_stops_everything_quietly(portal):
    portal.environment["WEB_PROCESSES"] = "1"
    options = {"start_new_session": True, "stderr": subprocess.PIPE}
    with portal.started("serve", "--port=0", **options) as server:
        next_address(server)
        first, *_ = children(server.pid)
        os.kill(first, signal.SIGKILL)
        wait_for(lambda: len(set(children(server.pid)) - {first}) == 3, 60)
        os.killpg(server.pid, signal.SIGINT)
        assert (server.communicate(timeout=60)[1], server.returncode) == ("", 130)


def test_a_port_in_use_is_named(portal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(RuntimeError, match=f"^Error: Cannot listen on 127.0.0.1:{port} "):
            portal.run("serve", f"--port={port}")


def test_gunicorn_serves_it_as_https_and_logs_no_query(portal):
    portal.program = [sys.executable, "-m", "gunicorn", "--preload", "--no-control-socket"]
    portal.environment["PORTAL_URL"] = "https://portal.example.org"
    options = {"stderr": subprocess.PIPE, "stop": signal.SIGINT}
    port = services.free_port()
    with portal.started(f"--bind=127.0.0.1:{port}", "asthma_portal.wsgi", **options) as server:
        wait_for(lambda: services.listens(port), 60)
        page = b"GET /accounts/login/ HTTP/1.1\r\nHost: portal.example.org\r\n\r\n"
        assert status_of(port, page) == 200
        assert status_of(port, b"GET /fhir/Patient?identifier=MRN7\r\n\r\n") == 400
        server.send_signal(signal.SIGINT)
        log = server.stderr.read()
    assert "Invalid request" in log
    assert "MRN7" not in log


def test_any_server_refuses_a_request_that_is_too_large(monkeypatch):
    from asthma_portal import wsgi

    monkeypatch.setattr(wsgi.warming, "keep_warm", lambda: None)
    environ, statuses = {"CONTENT_LENGTH": str(wsgi.LARGEST_REQUEST + 1)}, []
    setup_testing_defaults(environ)
    wsgi.application(environ, lambda status, _: statuses.append(status))
    assert statuses == ["413 Content Too Large"]
