"""Kills, restarts and a full disk, while simulated people annotate, import and train.

    python -m benchmarks.chaos sqlite|cluster --disk FOLDER [--rounds 100] [--seed 1]

FOLDER must be a small file system of its own, since it gets filled: for one,
`mount -t tmpfs -o size=2g tmpfs FOLDER`. The home and PostgreSQL's data are put there. `cluster`
has PostgreSQL, Redis, Celery workers and two web processes, all started here on loopback. It
fails if anything is wrong afterwards, or if a full disk never reached a request.
"""

import argparse
import json
import os
import random
import shutil
import signal
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.faults.audit import K, audit, rows, unfinished
from benchmarks.faults.site import Site, fill, restart
from benchmarks.faults.users import Users
from tests.cluster import machine
from tests.installs import Install, wait_for
from tests.samples import learnable, texts
from tests.servers import Postgres, Redis, Server

RESULTS = Path(__file__).with_name("results") / "chaos.json"
ANNOTATORS, LONGEST_PAUSE, LARGEST_DISK = 4, 8.0, 2**31
FULL_FOR, FULL_AT_MOST = 15.0, 90.0  # seconds; it stays full until a request has been refused


def furnish(install: Install) -> dict[str, str]:
    """The annotators' tokens."""
    install.add_admin()
    install.load("news", learnable())
    install.load("crowd", texts(20_000), "--labels", "PER,LOC", "--overlap", K)
    role = ["--create", "--project", "crowd", "--role", "annotator"]
    return {f"a{n}": install.run("token", f"a{n}", *role).strip() for n in range(ANNOTATORS)}


def is_ready(install: Install) -> bool:
    with suppress(OSError):
        return install.api("GET", "projects/")[0] == 200
    return False


def fill_until_felt(install: Install, disk: Path, users: Users) -> bool:
    wait_for(lambda: is_ready(install))
    if not install.env.get("DATABASE_URL"):  # a log that an import has grown would need no room
        rows(install, "PRAGMA wal_checkpoint(TRUNCATE)")
    before = users.statuses["503"]

    def felt() -> bool:
        return users.statuses["503"] > before

    fill(disk, lambda seconds: seconds > (FULL_FOR if felt() else FULL_AT_MOST))
    return felt()


def harm(
    site: Site, servers: list[Server], users: Users, options: argparse.Namespace
) -> Counter[str]:
    rng, done = random.Random(options.seed), Counter[str]()
    faults: list[Any] = [*["kill"] * options.rounds, *servers * 3, "disk", "disk"]
    rng.shuffle(faults)
    for fault in faults:
        time.sleep(rng.uniform(0, LONGEST_PAUSE))
        if fault == "kill":
            name = f"kill -9 {site.kill_one(rng)}"
        elif fault == "disk":
            felt = fill_until_felt(site.install, options.disk, users)
            name = "full disk" if felt else "full disk, unnoticed"
        else:
            name = f"restart {type(fault).__name__}"
            restart(fault, rng.uniform(1, 10))
        for server in servers:
            if server.process.poll() is not None:  # PostgreSQL stops when its log cannot grow
                server.start()
        site.keep_up()
        done[name] += 1
        print(time.strftime("%X"), name, flush=True)
    return done


def measure(options: argparse.Namespace, root: Path, stack: ExitStack) -> dict[str, Any]:
    kinds = (Postgres, Redis) if options.setup == "cluster" else ()
    servers = [stack.enter_context(kind(root / kind.__name__)) for kind in kinds]
    install = machine(root / "site", *servers)
    tokens = furnish(install)
    options.log.write_text("")
    site = Site(install, options.log, clustered=bool(servers))
    site.keep_up()
    stack.callback(site.stop)
    wait_for(lambda: is_ready(install))
    assert install.api("POST", "projects/", {"slug": "bulk"})[0] == 201

    began, users = time.monotonic(), Users(install.url, install.token, tokens)
    with users.at_work():
        faults = harm(site, servers, users, options)
    ended = time.monotonic()
    wait_for(lambda: site.keep_up() or is_ready(install))
    with suppress(AssertionError):  # the audit counts what is left
        wait_for(lambda: not unfinished(install), 600)
    print(*users.faults[:20], sep="\n")
    return {
        "seed": options.seed,
        "seconds": round(ended - began),
        "seconds_to_finish_jobs": round(time.monotonic() - ended),
        "load_average": round(os.getloadavg()[1], 1),
        "faults": dict(sorted(faults.items())),
        **audit(install, users),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("setup", choices=["sqlite", "cluster"])
    parser.add_argument("--disk", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--log", type=Path, default=Path(os.devnull), help="for the servers' own")
    options = parser.parse_args()
    if not options.disk.is_mount() or shutil.disk_usage(options.disk).total > LARGEST_DISK:
        parser.error("--disk must be a mounted file system of at most 2 GiB")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # children inherit an ignored one
    with TemporaryDirectory(dir=options.disk.absolute()) as root, ExitStack() as stack:
        Path(root).chmod(0o711)
        result = measure(options, Path(root), stack)
    print(json.dumps(result, indent=1))
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    RESULTS.write_text(json.dumps({**results, options.setup: result}, indent=1) + "\n")
    sys.exit(any(result["wrong"].values()) or "full disk" not in result["faults"])


if __name__ == "__main__":
    main()
