"""Many documents in and out by the commands, while annotators work in the same project.

    python -m benchmarks.million DATA_FOLDER [--sizes 100000 1000000] [--kinds texts answers]
        [--no-undo]

The texts are those of dc-msra/noisy, numbered. `texts` has no ids and no labels, so its ids are
digests, which is the slow case for an index. In `answers` each has an id and three simulated
answers. Four simulated annotators ask for a document and answer it over HTTP, twice a second each;
a wait is one whole request, and `idle` has those before the import. Each run has a new SQLite
database. Run it on an idle machine.
"""

import argparse
import gzip
import json
import os
import sqlite3
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.training import COMMAND, crowdspan, serving
from benchmarks.transfer import Ours

RESULTS = Path(__file__).with_name("results") / "million.json"
ANNOTATORS, PAUSE = 4, 0.5  # seconds
FIRST = 5_000  # documents that the annotators start on
CROWD = 50  # simulated annotators in the file


def write(path: Path, sources: list[dict[str, Any]], size: int, kind: str) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for number, source in zip(range(size), cycle(sources)):
            record: dict[str, Any] = {"text": f"{source['text']} {path.stem} {number}"}
            if kind == "answers":
                record["id"] = f"d{number}"
                record["annotations"] = [
                    {"annotator": f"sim-{(number + n) % CROWD}", "spans": source["spans"][n // 2 :]}
                    for n in range(3)
                ]
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
    return path


class Crowd:
    def __init__(self, clients: list[Ours]) -> None:
        self.clients, self.answers = clients, []

    @contextmanager
    def working(self) -> Iterator[dict[str, Any]]:
        """The figures are there after the block. Any request that fails ends the run."""
        waits: list[float] = []
        errors: list[Exception] = []
        figures: dict[str, Any] = {}
        ended = threading.Event()

        def post(client: Ours, route: str, body: dict[str, Any]) -> Any:
            started = time.perf_counter()
            reply = client.ask("POST", f"big/{route}/", json=body).json()
            waits.append(time.perf_counter() - started)
            return reply

        def work(client: Ours) -> None:
            try:
                while not ended.wait(PAUSE):
                    lease = post(client, "next", {})["lease"]
                    post(client, "answers", {"lease": lease, "spans": []})
                    self.answers.append(lease)
            except Exception as error:
                errors.append(error)

        threads = [threading.Thread(target=work, args=[client]) for client in self.clients]
        for thread in threads:
            thread.start()
        try:
            yield figures
        finally:
            ended.set()
            for thread in threads:
                thread.join()
        assert not errors, errors
        figures["requests"] = len(waits)
        figures["median_wait_ms"] = round(1000 * median(waits))
        figures["p99_wait_ms"] = round(1000 * sorted(waits)[int(0.99 * len(waits))])
        figures["worst_wait_ms"] = round(1000 * max(waits))

    def beside(self, *arguments: object) -> tuple[dict[str, Any], str]:
        """A command's figures, and what it printed."""
        with self.working() as figures:
            started = time.perf_counter()
            process = subprocess.Popen([COMMAND, *map(str, arguments)], stdout=subprocess.PIPE)
            printed = process.stdout.read().decode()
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            assert process.returncode == 0
            figures["seconds"] = round(time.perf_counter() - started, 1)
            figures["cpu_seconds"] = round(usage.ru_utime + usage.ru_stime, 1)
            figures["peak_mb"] = round(usage.ru_maxrss / 1024)  # Linux gives kB
        print(arguments[0], figures, flush=True)
        return figures, printed


def measure(sources: list[dict[str, Any]], size: int, kind: str, undo: bool) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        os.environ["CROWDSPAN_HOME"] = f"{folder}/home"
        path, out = write(Path(folder, "big.jsonl"), sources, size, kind), Path(folder, "out.jsonl")
        first = write(Path(folder, "first.jsonl"), sources, FIRST, "texts")
        crowdspan("import", "big", first, "--labels", "PER,LOC,ORG")
        role = ["--create", "--project", "big", "--role", "annotator"]
        tokens = [crowdspan("token", f"a{n}", *role).strip() for n in range(ANNOTATORS)]
        results: dict[str, Any] = {"file_mb": round(path.stat().st_size / 2**20)}
        with serving() as url:
            crowd = Crowd([Ours(url, token) for token in tokens])
            for _ in range(2):  # the first warms the server
                with crowd.working() as results["idle"]:
                    time.sleep(4)
            results["import"], printed = crowd.beside("import", "big", path, "--json")
            imported = json.loads(printed)
            assert imported["added"]["documents"] == size
            results["export"], _ = crowd.beside("export", "big", "-o", out)
            with out.open("rb") as file:
                counts = [line.count(b'"sim-') for line in file]
            assert (len(counts), sum(counts)) == (FIRST + size, imported["added"]["answers"])
            if undo:
                results["undo"], _ = crowd.beside("imports", "big", "--undo", imported["import"])
        with closing(sqlite3.connect(f"{folder}/home/crowdspan.sqlite3")) as database:
            own = database.execute("SELECT count(*) FROM annotate_answer WHERE batch_id IS NULL")
            assert own.fetchone()[0] == len(crowd.answers), "an acknowledged answer is missing"
        return {**results, "answers_meanwhile": len(crowd.answers)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--kinds", nargs="+", default=["texts", "answers"])
    parser.add_argument("--undo", action=argparse.BooleanOptionalAction, default=True)
    arguments = parser.parse_args()
    with gzip.open(arguments.data / "dc-msra/noisy.jsonl.gz") as file:
        # A child's peak memory starts from its parent's, so this process keeps little.
        sources = [json.loads(line) for _, line in zip(range(5_000), file, strict=False)]
    results: dict[str, Any] = {"cores": os.cpu_count()}
    for kind in arguments.kinds:
        for size in arguments.sizes:
            results.setdefault(kind, {})[size] = measure(sources, size, kind, arguments.undo)
            results["load_average"] = round(os.getloadavg()[1], 1)
            RESULTS.write_text(json.dumps(results, indent=1) + "\n")
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
