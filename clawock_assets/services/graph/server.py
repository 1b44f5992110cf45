"""Starts Dagster's UI and daemon on a workspace, and stays with them until they stop."""

import ipaddress
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from filelock import FileLock, Timeout

from clawock_assets.domain.core.errors import InputError, RefusalError
from clawock_assets.services.desk import WORKSPACE_VARIABLE, Desk
from clawock_assets.services.graph.instance import QUICK_BOOKKEEPING, prepare_home

# Its successor, `dg dev`, needs a project layout that a workspace does not have.
_DAGSTER_DEV = (sys.executable, "-W", "ignore:Function `dev_command` is superseded", "-m", "dagster", "dev")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def serve(desk: Desk, host: str, port: int, when_ready: Callable[[str], None]) -> None:
    """`when_ready` is given the UI's address once it answers."""
    _ = desk.calendars  # A mistake in the configuration is named here, and not deep in Dagster's log.
    home = prepare_home(desk)
    try:
        # Two daemons would each fire every schedule.
        lock = FileLock(home / "up.lock").acquire(timeout=0)
    except Timeout:
        raise RefusalError(f"`clawock up` is already running on {desk.workspace.root}. Stop it first.") from None
    with lock:
        _check_free(host, port)
        desk.workspace.make_inboxes()
        locations = str(desk.workspace.dagster_file("workspace.yaml"))
        server = subprocess.Popen(
            [*_DAGSTER_DEV, "-w", locations, "-h", host, "-p", str(port), "--log-level", "warning"],
            cwd=home,
            env={
                **os.environ,
                **QUICK_BOOKKEEPING,
                "DAGSTER_HOME": str(home),
                WORKSPACE_VARIABLE: str(desk.workspace.root),
            },
            stdout=sys.stderr,
        )
        stopped = _attend(server, host, port, when_ready)
    if server.returncode and not stopped:
        raise RefusalError(f"Dagster stopped with exit code {server.returncode}. Its log, above, says why.")


def _check_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, TypeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "that is not an address"
        raise InputError(f"Cannot listen on {host}:{port}: {cause}. Choose another --port or --host.") from None


def _attend(server: subprocess.Popen[bytes], host: str, port: int, when_ready: Callable[[str], None]) -> bool:
    """Waits for the server to end. True if it was asked to."""
    asked: list[int] = []

    def stop(number: int, _: object) -> None:
        asked.append(number)
        server.terminate()

    previous = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        while server.poll() is None and not _answers(host, port):
            time.sleep(0.2)
        if server.poll() is None:
            when_ready(f"http://{f'[{host}]' if ':' in host else host}:{port}")
        server.wait()
    finally:
        server.terminate()
        for number, handler in previous.items():
            signal.signal(number, handler)
    return bool(asked)


def _answers(host: str, port: int) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False
