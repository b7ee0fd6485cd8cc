"""Child processes that never outlive their parent."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from socket import socket
from typing import Any

STDERR = 2
GRACE = 10.0  # seconds that a process has to end by itself


def spawn(module: str, *arguments: str | socket) -> subprocess.Popen[bytes]:
    """Run a module. `-P` keeps a stranger's `annotate` in the working folder off its path.

    Its own session keeps Ctrl-C from it, so that the parent decides how it ends. A socket is
    shared with it, and named by its descriptor.
    """
    shared = {each: each.fileno() for each in arguments if isinstance(each, socket)}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *(str(shared.get(a, a)) for a in arguments)],  # type: ignore[arg-type]
        pass_fds=list(shared.values()),
        stdin=subprocess.PIPE,
        stdout=STDERR,
        start_new_session=True,
    )


def end_with_parent() -> None:
    """In a child of `spawn`: the pipe on standard input closes however the parent ends."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE)  # Python drops an interrupt that lands in a finaliser
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def leave_a_core() -> None:
    """To the web process. Call it before torch is imported; children inherit it."""
    os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) - 1)))


def stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    _reap(process)


def _reap(process: subprocess.Popen[bytes]) -> None:
    try:
        process.wait(timeout=GRACE)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    if process.stdin:
        process.stdin.close()


class Supervisor:
    """While entered, keeps each command (a module and its arguments) running."""

    def __init__(self, *commands: Sequence[Any]) -> None:
        self._commands = commands
        self._leaving = threading.Event()
        self._thread = threading.Thread(target=self._watch)

    def __enter__(self) -> None:
        self._thread.start()

    def __exit__(self, *exception: object) -> None:
        self._leaving.set()
        self._thread.join()

    def _watch(self) -> None:
        children = [spawn(*command) for command in self._commands]
        while not self._leaving.wait(1):
            for index, child in enumerate(children):
                if child.poll() is not None:
                    stop(child)
                    logging.getLogger(__name__).warning(
                        "%s (process %s) ended with status %s, and is started again.",
                        self._commands[index][0],
                        child.pid,
                        child.returncode,
                    )
                    children[index] = spawn(*self._commands[index])
        for child in children:
            child.terminate()
        for child in children:
            _reap(child)
