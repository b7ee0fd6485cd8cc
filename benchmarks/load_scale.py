"""The loop's p95 at a million documents, against that at 10,000.

    python -m benchmarks.load_scale DATA_FOLDER [--work FOLDER] [--databases sqlite postgresql]
        [--assignments fixed/file ...] [--answered 0 90]

10,000 texts of dc-msra/noisy are imported, the first `--answered` percent of them with three
simulated answers each. The large install has a hundred copies of each, with their answers and
leases. Each size has a database and a server of its own, and they take turns. Four of the 200
simulated annotators go on answering, one request at a time. With `--work`, the large installs stay
in that folder for the next run: about 2 GB for each that is answered.
"""

import argparse
import asyncio
import json
import sys
import time
from contextlib import ExitStack
from itertools import cycle, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.load_client import Annotator, Log, Spans, percentiles
from benchmarks.load_install import (
    DATABASES,
    LABELS,
    Install,
    Postgres,
    machine,
    save,
    sources,
    spans_of,
    write,
)

TARGET = 1.5
SMALL, TIMES = 10_000, 100
CROWD, WORKING = 200, 4
ROUNDS, LOOPS = 40, 25  # the small project has over 1,000 places left
ASSIGNMENTS = ["fixed/file", "sample/random", "adaptive/uncertainty"]


def build(install: Install, records: Any, assignment: str, answered: int, times: int) -> None:
    def record(number: int, source: dict[str, Any]) -> dict[str, Any]:
        given = [
            {"annotator": f"sim-{(number + n) % CROWD}", "spans": source["spans"][n // 2 :]}
            for n in range(3 if number < SMALL * answered / 100 else 0)
        ]
        return {"id": f"d{number}", "text": source["text"], "annotations": given}

    path = write(install.folder / "texts.jsonl", (record(*one) for one in enumerate(records)))
    install.run("import", "big", path, "--labels", LABELS)
    policy, order = assignment.split("/")
    install.inside("assign", slug="big", policy=policy, order=order)
    install.inside("multiply", times=times)
    (install.folder / "built").touch()


async def turn(crowd: list[Annotator], loops: list[float]) -> None:
    for annotator in islice(cycle(crowd), LOOPS):
        started = time.perf_counter()
        assert await annotator.answer_one(), "the documents ran out"
        loops.append(time.perf_counter() - started)
    for annotator in crowd:
        annotator.close()


def measure(installs: dict[str, Install], records: Any) -> dict[str, Any]:
    def marks(name: str, document: str) -> Spans:
        return spans_of(records[int(document[1:].partition("-")[0])])

    logs = {size: Log() for size in installs}
    loops: dict[str, list[float]] = {size: [] for size in installs}
    cpu = dict.fromkeys(installs, 0.0)
    with ExitStack() as stack:
        crowds = {}
        for size, install in installs.items():
            tokens = install.inside("enrol", slug="big", names=[f"sim-{n}" for n in range(WORKING)])
            url = stack.enter_context(install.serving()).url
            crowds[size] = [Annotator(url, "big", *who, Log(), marks) for who in tokens.items()]
        time.sleep(5)  # their model processes load torch
        for size, crowd in crowds.items():
            asyncio.run(turn(crowd, []))
            for annotator in crowd:
                annotator.log = logs[size]
        for _, (size, crowd) in product(range(ROUNDS), crowds.items()):
            before = installs[size].cpu()
            asyncio.run(turn(crowd, loops[size]))
            spent = installs[size].cpu() - before
            cpu[size] += spent["web"] + spent["postgresql"]
    figures = {
        size: {
            "documents": install.sql("SELECT count(*) FROM annotate_document")[0][0],
            "answers": install.sql("SELECT count(*) FROM annotate_answer")[0][0],
            "loop": percentiles(loops[size]),
            **logs[size].latencies(),
            "server_cpu_ms_per_answer": round(1000 * cpu[size] / len(loops[size]), 1),
        }
        for size, install in installs.items()
    }
    ratios = {
        part: round(figures["large"][part]["p95_ms"] / figures["small"][part]["p95_ms"], 2)
        for part in ("loop", "next", "answer")
    }
    return {"p95_ratio": ratios, **figures, **machine()}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, metavar="FOLDER")
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--assignments", nargs="+", default=ASSIGNMENTS, metavar="POLICY/ORDER")
    parser.add_argument("--answered", nargs="+", type=int, default=[0, 90], metavar="PERCENT")
    arguments = parser.parse_args()
    records, failed = sources(arguments.data, SMALL), False
    for database, answered, assignment in product(
        arguments.databases, arguments.answered, arguments.assignments
    ):
        with ExitStack() as stack:
            work = (arguments.work or Path(stack.enter_context(TemporaryDirectory()))).resolve()
            work.mkdir(exist_ok=True)
            postgres = None
            if database == "postgresql":
                postgres = stack.enter_context(Postgres(work / "postgres", processes=2))
            kept = work / f"{database}-{assignment.replace('/', '-')}-{answered}"
            built, started = (kept / "built").exists(), time.monotonic()
            small, large = Install(work / "small", postgres), Install(kept, postgres, reuse=built)
            build(small, records, assignment, answered, 1)
            if not built:
                build(large, records, assignment, answered, TIMES)
                print(f"Built {kept.name} in {time.monotonic() - started:.0f} s", flush=True)
            figures = measure({"small": small, "large": large}, records)
        name = f"{database}, {assignment}, {answered}% answered"
        print(name, json.dumps(figures), flush=True)
        save("load-scale", {name: figures})
        failed |= max(figures["p95_ratio"].values()) > TARGET
    return failed


if __name__ == "__main__":
    sys.exit(main())
