"""Finding the processes that a test's own server or command started."""

import subprocess


def _table():
    listed = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,stat=,args="], text=True)
    rows = (line.split(None, 3) for line in listed.splitlines())
    return [(int(pid), int(parent), args) for pid, parent, state, args in rows if state[0] != "Z"]


def descendants(ancestor, naming=""):
    table, found = _table(), {ancestor}
    while more := {pid for pid, parent, _ in table if parent in found} - found:
        found |= more
    return [pid for pid, _, args in table if pid in found - {ancestor} and naming in args]


def any_alive(pids):
    return any(pid in pids for pid, _, _ in _table())
