"""An install's processes and servers, and the ways to harm them. It harms only what it started."""

import errno
import os
import random
import signal
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tests.installs import Install, wait_for
from tests.processes.family import any_alive, descendants
from tests.servers import Server, free_ports

MODULES = {
    "web process": "crowdspan.web",
    "default worker": "jobs.worker default",
    "gpu worker": "jobs.worker gpu",
    "job": "jobs.child",
    "model process": "serving.process",
}


class Site:
    """`serve`, and with a broker `worker` beside it. Like an init system, it restarts them."""

    def __init__(self, install: Install, log: Path, *, clustered: bool) -> None:
        (port,) = free_ports(1)
        self.install, self.log = install, log
        install.url = f"http://127.0.0.1:{port}"
        self._flags = {"serve": ["--port", port, "--processes", 1 + clustered]}
        if clustered:
            self._flags["worker"] = []
        self._running: dict[str, subprocess.Popen[str]] = {}
        self._seen: set[int] = set()

    def keep_up(self) -> None:
        for name, flags in self._flags.items():
            if name not in self._running or self._running[name].poll() is not None:
                with self.log.open("a") as log:
                    self._running[name] = self.install.start(name, *flags, stdout=log, stderr=log)

    def kill_one(self, rng: random.Random) -> str:
        targets = {name: [process.pid] for name, process in self._running.items()}
        for name, module in MODULES.items():
            targets[name] = self._family(module)
        name = rng.choice(sorted(name for name, pids in targets.items() if pids))
        self._seen = {*self._family()}
        with suppress(ProcessLookupError):
            os.kill(rng.choice(targets[name]), signal.SIGKILL)
        if name in self._running:
            self._running[name].wait()
            orphans = self._seen - {*self._family()}
            wait_for(lambda: not any_alive(orphans), 60)
        return name

    def stop(self) -> None:
        """By Ctrl-C, which must leave no orphan."""
        family = self._family()
        for process in self._running.values():
            process.send_signal(signal.SIGINT)
        for process in self._running.values():
            process.wait(60)
        wait_for(lambda: not any_alive(family), 30)

    def _family(self, module: str = "") -> list[int]:
        alive = (process for process in self._running.values() if process.poll() is None)
        return [pid for process in alive for pid in descendants(process.pid, module)]


def restart(server: Server, seconds: float) -> None:
    server.stop()
    time.sleep(seconds)
    server.start()


def fill(disk: Path, enough: Callable[[float], bool]) -> None:
    """Keeps it full, taking whatever others give up. `enough` is told the seconds so far."""
    ballast, began = disk / "ballast", time.monotonic()
    try:
        with ballast.open("wb", buffering=0) as file:
            while not enough(time.monotonic() - began):
                try:
                    file.write(bytes(2**20))
                except OSError as error:
                    if error.errno != errno.ENOSPC:
                        raise
                    time.sleep(0.05)
    finally:
        ballast.unlink()
