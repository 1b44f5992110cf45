"""The command as a user runs it: a process of its own, on the real clock."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import time

import httpx

PATIENCE_SECONDS = 300


def succeed(*command, **options):
    ran = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=PATIENCE_SECONDS, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def eventually(find):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := find()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.2)
    return found


@contextlib.contextmanager
def started(*command, **options):
    pipes = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(list(map(str, command)), **pipes, **options) as process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextlib.contextmanager
def running_up(*clawock, **options):
    """Gives a client of the UI."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with started(*clawock, "up", "--port", port, **options) as process:
        assert f"http://127.0.0.1:{port}" in process.stdout.readline()
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=PATIENCE_SECONDS, trust_env=False) as client:
            yield client


def ask(ui, query):
    return json.loads(ui.post("/graphql", json={"query": query}).text)["data"]
