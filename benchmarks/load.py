"""A crowd with no pause between requests, during a training run and an import.

    python -m benchmarks.load DATA_FOLDER [--databases sqlite postgresql] [--processes N]

200 simulated annotators on PostgreSQL, or 50 on SQLite, answer a project's documents until none is
left. Meanwhile the server trains a model in that project, and imports more documents into it. The
script fails on any status but 200, 201 and 204, on an acknowledged answer that is not stored
exactly once with its spans, and on a document that has more or fewer than k answers. It looks both
in the tables and in the export, and reads the counters only to check them.
"""

import argparse
import asyncio
import json
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID

from benchmarks.load_client import PATIENCE, Annotator, Failed, Log, Spans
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
from benchmarks.transfer import Ours

ANNOTATORS = {"sqlite": 50, "postgresql": 200}
K = 3
WORKING = ("queued", "running")
LONGEST = 1800  # seconds

STORED = """
    SELECT p.name, d.key, a.lease_id, a.spans, a.status, a.current FROM annotate_answer a
    JOIN annotate_document d ON d.id = a.document_id
    JOIN annotate_annotator p ON p.id = a.annotator_id
"""
CROWD = "SELECT key, answer_count, places_taken FROM annotate_document WHERE split = 'crowd'"


class Campaign:
    def __init__(self, install: Install, arguments: argparse.Namespace, annotators: int) -> None:
        self.install, self.log, folder = install, Log(), install.folder
        self.records = sources(arguments.data, arguments.documents + arguments.imported)
        texts = [{"id": f"d{n}", "text": r["text"]} for n, r in enumerate(self.records)]
        first = write(folder / "first.jsonl", texts[: arguments.documents])
        install.run("import", "big", first, "--labels", LABELS, "--overlap", K)
        for split in ("clean", "dev"):
            install.run(
                "import", "big", arguments.data / f"dc-msra/{split}.jsonl", "--split", split
            )
        # The crowd's new documents come among many more of another split, so the import is long.
        bulk = sources(arguments.data, arguments.bulk)
        later = [{**record, "id": f"n{n}", "split": "noisy"} for n, record in enumerate(bulk)]
        self.later = write(folder / "later.jsonl", later + texts[arguments.documents :])
        self.tokens = install.inside(
            "enrol", slug="big", names=[f"sim-{n}" for n in range(annotators)]
        )
        self.admin = install.run("token", "benchmark", "--create", "--admin").strip()
        self.periods: dict[str, tuple[float, float]] = {}

    def marks(self, name: str, document: str) -> Spans:
        """Half of them overlook the first span, so that answers that were mixed up would show."""
        return spans_of(self.records[int(document[1:])])[int(name[-1]) % 2 :]

    async def work(self, url: str) -> dict[str, Any]:
        """The crowd starts once the run has, and the import once the crowd is at full speed."""
        api = Ours(url, self.admin)
        options = {"method": "lstm-crf", "on": ["clean"], "epochs": 1000}
        run = api.ask("POST", "big/runs/", json=options).json()["id"]
        run = f"{url}/api/v1/runs/{run}/"
        while api.session.get(run).json()["status"] == "queued":
            await asyncio.sleep(0.2)
        before, started = self.install.cpu(), time.monotonic()
        importing = asyncio.create_task(asyncio.to_thread(self._import, api))
        crowd = [Annotator(url, "big", *who, self.log, self.marks) for who in self.tokens.items()]
        async with asyncio.timeout(LONGEST):
            await asyncio.gather(importing, *(self._annotate(one, importing) for one in crowd))
        seconds, cpu, answers = time.monotonic() - started, self.install.cpu(), self.log.answers
        cpu.subtract(before)
        memory, training = self.install.memory(), api.session.get(run).json()["status"]
        start, end = self.periods["import"]
        shares = Counter(answer.annotator for answer in answers)
        return {
            "annotators": len(crowd),
            "documents": len(self.records),
            "answers": len(answers),
            "statuses": dict(sorted(self.log.statuses.items())),
            "seconds": round(seconds, 1),
            "answers_per_second": round(len(answers) / seconds, 1),
            "latency": self.log.latencies(),
            "answers_by_one": [min(shares[one.name] for one in crowd), max(shares.values())],
            "import_seconds": round(end - start, 1),
            "answers_during_import": sum(start < at < end for at in self.log.times),
            "run_at_the_end": training,
            "cpu_ms_per_answer": {k: round(1000 * v / len(answers), 2) for k, v in cpu.items()},
            "memory_mb": memory,
            **machine(),
        }

    def _import(self, api: Ours) -> None:
        deadline = time.monotonic() + PATIENCE
        while len(self.log.answers) < len(self.tokens) and time.monotonic() < deadline:
            time.sleep(0.05)
        with self.later.open("rb") as file:
            state = api.ask("POST", "big/imports/", files={"files": file}).json()
        started = time.monotonic()
        while state["status"] in WORKING:
            assert time.monotonic() - started < LONGEST
            time.sleep(0.25)
            state = api.ask("GET", f"big/imports/{state['id']}/").json()
        assert state["status"] == "succeeded", state
        self.periods["import"] = started, time.monotonic()

    async def _annotate(self, annotator: Annotator, importing: asyncio.Task[None]) -> None:
        """Until told that nothing is left, once the import has ended. `faults` sees a failure."""
        with suppress(Failed):
            while True:
                whole = importing.done()
                if not await annotator.answer_one() and whole:
                    break
        annotator.close()

    def faults(self, figures: dict[str, Any]) -> list[str]:
        sql, sent = self.install.sql, self.log.answers
        names = dict(sql("SELECT id, name FROM annotate_label"))
        rows = sql(STORED)
        stored = Counter(
            (name, key, UUID(str(lease)), tuple((s, e, names[pk]) for s, e, pk in _loaded(spans)))
            for name, key, lease, spans, _, _ in rows
        )
        exported = Counter(
            (answer["annotator"], record["id"], tuple(spans_of(answer)))
            for record in map(json.loads, self.install.run("export", "big").split("\n")[:-1])
            for answer in record.get("annotations", [])
        )
        wanted = {f"d{n}": K for n in range(len(self.records))}
        checks = {
            "every status is 200, 201 or 204": set(self.log.statuses) <= {200, 201, 204},
            "the tables hold each acknowledged answer once, and no other": stored
            == Counter((a.annotator, a.document, UUID(a.lease), tuple(a.spans)) for a in sent),
            "the export holds each acknowledged answer once, and no other": exported
            == Counter((a.annotator, a.document, tuple(a.spans)) for a in sent),
            "every answer counts": {row[4:] for row in rows} == {("submitted", True)},
            "nobody has answered a document twice": len({row[:2] for row in rows}) == len(rows),
            "each document has k answers in the tables": Counter(r[1] for r in rows) == wanted,
            "each document has k in the export": Counter(e[1] for e in exported.elements())
            == wanted,
            "the counters agree": set(sql(CROWD)) == {(key, K, K) for key in wanted},
            "no lease is open": not sql("SELECT id FROM annotate_lease WHERE is_open"),
            "the crowd worked during the import": figures["answers_during_import"] > 0,
            "the run went on, or succeeded": figures["run_at_the_end"] in ("running", "succeeded"),
        }
        return [name for name, holds in checks.items() if not holds]


def _loaded(spans: Any) -> Any:
    return json.loads(spans) if isinstance(spans, str) else spans


def measure(database: str, arguments: argparse.Namespace) -> dict[str, Any]:
    with TemporaryDirectory() as name, ExitStack() as stack:
        folder, postgres = Path(name), None
        if database == "postgresql":
            postgres = stack.enter_context(Postgres(folder / "postgres", arguments.processes))
        install = Install(folder / "crowd", postgres)
        campaign = Campaign(install, arguments, ANNOTATORS[database])
        with install.serving("--processes", arguments.processes):
            figures = asyncio.run(campaign.work(install.url))
        sizes, ((documents,),) = (
            install.table_bytes(),
            install.sql("SELECT count(*) FROM annotate_document"),
        )
        per_answer = (sizes["annotate_answer"] + sizes["annotate_lease"]) / figures["answers"]
        return figures | {
            "processes": arguments.processes,
            "bytes_per_answer": round(per_answer),
            "bytes_per_document": round(sizes["annotate_document"] / documents),
            "not_so": campaign.faults(figures),
        }


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    parser.add_argument("--processes", type=int, default=1, help="web processes")
    parser.add_argument("--documents", type=int, default=1500, help="for the crowd, at the start")
    parser.add_argument("--imported", type=int, default=500, help="for the crowd, in the import")
    parser.add_argument("--bulk", type=int, default=30_000, help="others, in the import")
    arguments, failed = parser.parse_args(), False
    for database in arguments.databases:
        figures = measure(database, arguments)
        print(database, json.dumps(figures), flush=True)
        several = f", {arguments.processes} processes" if arguments.processes > 1 else ""
        save("load", {database + several: figures})
        failed |= bool(figures["not_so"])
    return failed


if __name__ == "__main__":
    sys.exit(main())
