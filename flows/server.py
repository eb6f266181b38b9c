"""A Prefect server for as long as it is needed: the configured one, or one on loopback."""

import os
import runpy
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from prefect.client.orchestration import get_client
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.settings import PREFECT_API_URL, temporary_settings

from rooflake.errors import RooflakeError

_START_SECONDS = 180
_STOP_SECONDS = 20


@contextmanager
def prefect_api(lake: Path, port: int = 0) -> Iterator[str]:
    """Point Prefect at a server, and yield the address of its UI."""
    if configured := PREFECT_API_URL.value():
        if fault := _health_fault():
            raise RooflakeError(
                f"the Prefect server at {configured} does not answer ({fault}); "
                "start it, or unset PREFECT_API_URL"
            )
        yield configured.removesuffix("/api")
        return
    # Prefect's own temporary server would lose task history, and never fire a schedule.
    with local_server(lake / ".prefect", port) as address:
        yield address


@contextmanager
def local_server(home: Path, port: int = 0) -> Iterator[str]:
    """Run a server that keeps its history in `home`. Port 0 is any free one."""
    with socket.create_server(("127.0.0.1", port)) as probe:
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    home.mkdir(parents=True, exist_ok=True)
    log = home / "server.log"
    prefect = [sys.executable, "-P", "-m", __name__]  # This module runs Prefect's command line.
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [*prefect, "server", "start", "--host=127.0.0.1", f"--port={port}"],
            env=os.environ | {"PREFECT_HOME": str(home), "PREFECT_API_URL": f"{address}/api"},
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,  # So that it outlives Ctrl-C while the schedule is paused.
        ) as server,
        temporary_settings({PREFECT_API_URL: f"{address}/api"}),
    ):
        try:
            deadline = time.monotonic() + _START_SECONDS
            while _health_fault():
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RooflakeError(f"the Prefect server did not start; see {log}")
                time.sleep(0.25)
            yield address
        finally:
            for worker in (APILogWorker, EventsWorker):  # While there is a server to send to.
                worker.drain_all(timeout=_STOP_SECONDS)
            server.terminate()
            try:
                server.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                server.kill()


def _health_fault() -> Exception | None:
    with get_client(sync_client=True) as client:
        return client.api_healthcheck()


def _stop_with_parent() -> None:
    os.read(0, 1)  # The pipe closes however the parent ends, `kill -9` included.
    os.kill(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    runpy.run_module("prefect", run_name="__main__")
