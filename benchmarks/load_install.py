"""An install for the load benchmarks: its database, its server, and what their processes cost.

Everything listens on 127.0.0.1. It reads /proc, so it needs Linux.
"""

import gzip
import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import psycopg2

from tests import installs, servers
from tests.processes.family import descendants

RESULTS = Path(__file__).with_name("results")
DATABASES = ["sqlite", "postgresql"]
LABELS = "PER,LOC,ORG"
THREADS = 16  # of a web process, each with a connection
OTHER_CONNECTIONS = 30  # workers, jobs, commands, and those that PostgreSQL reserves
ELSEWHERE = ("DATABASE_URL", "REDIS_URL", "CELERY_BROKER_URL", "CROWDSPAN_")
ROLES = {
    "worker": "crowdspan.jobs.worker",
    "job": "crowdspan.jobs.child",
    "model": "learning.serving",
}


def sources(data: Path, count: int) -> list[dict[str, Any]]:
    """The first records of dc-msra/noisy."""
    with gzip.open(data / "dc-msra/noisy.jsonl.gz") as file:
        return [json.loads(line) for line in islice(file, count)]


def spans_of(record: dict[str, Any]) -> list[tuple[int, int, str]]:
    return [(span["start"], span["end"], span["label"]) for span in record["spans"]]


def write(path: Path, records: Iterable[dict[str, Any]]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return path


def save(name: str, results: dict[str, Any]) -> None:
    """Beside what other runs have stored under other keys."""
    path = RESULTS / f"{name}.json"
    stored = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(stored | results, indent=1) + "\n")


def machine() -> dict[str, Any]:
    return {"cores": os.cpu_count(), "load_average": round(os.getloadavg()[0], 1)}


def cpu_seconds(pids: Iterable[int], *, ended_children: bool = False) -> float:
    ticks = 0
    for pid in pids:
        with suppress(OSError):
            fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            ticks += sum(map(int, fields[11 : 15 if ended_children else 13]))
    return ticks / os.sysconf("SC_CLK_TCK")


def megabytes(pid: int) -> int:
    """Its proportional set size: a shared page is parted among those that share it."""
    with suppress(OSError, IndexError):
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text()
        return round(int(re.findall(r"Pss: +(\d+)", rollup)[0]) / 1024)
    return 0


class Postgres(servers.Postgres):
    """At its defaults, so that every commit is flushed, but for `max_connections`."""

    halt = signal.SIGINT  # a clean stop

    def __init__(self, folder: Path, processes: int) -> None:
        folder.parent.chmod(folder.parent.stat().st_mode | 0o011)
        super().__init__(folder)
        self.settings = {"max_connections": max(100, THREADS * processes + OTHER_CONNECTIONS)}

    def url(self, name: str) -> str:
        return f"{self.variables['DATABASE_URL'].rpartition('/')[0]}/{name}"

    def connect(self, name: str) -> Any:
        connection = psycopg2.connect(self.url(name))
        connection.autocommit = True
        return connection


class Install(installs.Install):
    """A new one, unless it is to `reuse` what is there."""

    patience = None

    def __init__(self, folder: Path, postgres: Postgres | None, *, reuse: bool = False) -> None:
        for name in [name for name in os.environ if name.startswith(ELSEWHERE)]:
            del os.environ[name]
        super().__init__(folder)
        self.postgres, self.name = postgres, folder.name.replace("-", "_")
        if postgres:
            self.env["DATABASE_URL"] = postgres.url(self.name)
        if reuse:
            return
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        if postgres:
            with closing(postgres.connect("postgres")) as connection:
                connection.cursor().execute(f"DROP DATABASE IF EXISTS {self.name}")
                connection.cursor().execute(f"CREATE DATABASE {self.name}")

    def inside(self, function: str, **arguments: Any) -> Any:
        """Call a function of `load_setup.py`, in a process that has this install's settings."""
        script = Path(__file__).with_name("load_setup.py")
        command = [sys.executable, script, function, json.dumps(arguments)]
        return json.loads(subprocess.check_output(command, env=self.env))

    def sql(self, query: str) -> list[tuple[Any, ...]]:
        """Past the product, on a connection of its own."""
        if self.postgres:
            connection = self.postgres.connect(self.name)
        else:
            connection = sqlite3.connect(self.home / "crowdspan.sqlite3", timeout=60)
        with closing(connection):
            cursor = connection.cursor()
            cursor.execute(query)
            return cursor.fetchall() if cursor.description else []

    def table_bytes(self) -> Counter[str]:
        """Each with its indexes."""
        if self.postgres:
            query = "SELECT relname, pg_total_relation_size(relid) FROM pg_stat_user_tables"
        else:
            query = "SELECT tbl_name, sum(pgsize) FROM dbstat JOIN sqlite_master USING (name)"
            query += " GROUP BY tbl_name"
        return Counter(dict(self.sql(query)))

    def processes(self) -> dict[str, list[int]]:
        server = self.process.pid
        roles = {role: descendants(server, mark) for role, mark in ROLES.items()}
        roles["web"] = [server, *descendants(server, "crowdspan.web")]
        if self.postgres:
            roles["postgresql"] = [pid := self.postgres.process.pid, *descendants(pid)]
        return roles

    def cpu(self) -> Counter[str]:
        """Seconds so far. SQLite's are the web process's."""
        roles = self.processes()
        return Counter(
            web=cpu_seconds(roles["web"]),
            postgresql=cpu_seconds(roles.get("postgresql", []), ended_children=True),
            client=time.process_time(),
        )

    def memory(self) -> dict[str, list[int]]:
        """In MB, of each process."""
        return {role: sorted(map(megabytes, pids)) for role, pids in self.processes().items()}
