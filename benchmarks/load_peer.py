"""The next-and-submit loop on SQLite, against doccano in the same run.

    python -m benchmarks.load_peer DATA_FOLDER --doccano ENV/bin/python [--rounds 5] [--seconds 8]

Each client is a simulated annotator with an account of its own, who marks the spans of
dc-msra/noisy in 10,000 of its texts. The two servers take turns, and a rate is the median over the
rounds. Ours has its defaults, so three annotators for each document and, without `--processes`,
one web process. doccano has its own default of workers: two for each core, and one more.

doccano gets the fewest requests that do the work: the text by its offset, one for each span, and
the confirmation. Its page sends more, to list the spans after each and to fetch the progress.
`doccano_peer.py` says how to install it. Run it on an idle machine.
"""

import argparse
import asyncio
import json
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.doccano_peer import PASSWORD, Doccano, running
from benchmarks.load_client import Annotator, Client, Failed, Log
from benchmarks.load_install import (
    LABELS,
    Install,
    cpu_seconds,
    machine,
    save,
    sources,
    spans_of,
    write,
)
from tests.processes.family import descendants

TARGET = 3
CROWDS = (1, 16)


class PeerAnnotator(Client):
    def __init__(self, peer: Doccano, project: int, labels: dict[str, int], records: Any) -> None:
        super().__init__(peer.url, str(peer.session.headers["Authorization"]), Log())
        self.route, self.labels, self.records = f"/v1/projects/{project}/examples", labels, records
        self.offset = 0

    async def answer_one(self) -> bool:
        """A request that fails is sent again, as its user would, and the work before it counts."""
        page = await self._ask("next", "GET", f"?limit=1&offset={self.offset}", None, 200)
        if not page["results"]:
            return False
        example = page["results"][0]
        for start, end, label in spans_of(self.records[example["meta"]["number"]]):
            span = {"start_offset": start, "end_offset": end, "label": self.labels[label]}
            await self._ask("span", "POST", f"/{example['id']}/spans", span, 201)
        await self._ask("confirm", "POST", f"/{example['id']}/states", {}, 201)
        self.offset += 1
        return True

    async def _ask(self, name: str, method: str, route: str, body: Any, status: int) -> Any:
        for _ in range(4):
            with suppress(Failed):
                return await self.ask(name, method, self.route + route, body, status)
        return await self.ask(name, method, self.route + route, body, status)


def peer_accounts(doccano: Doccano) -> list[Doccano]:
    passwords = {"password1": PASSWORD, "password2": PASSWORD}
    names = [f"sim-{n}" for n in range(max(CROWDS))]
    for name in names:
        doccano.ask("POST", "users/create", json={"username": name, **passwords})
    return [Doccano(doccano.url, doccano.version, name) for name in names]


def peer_crowd(doccano: Doccano, accounts: list[Doccano], path: Path, records: Any) -> list[Any]:
    project, labels = doccano.new_project(path.stem), {}
    doccano.import_file(project, path)
    for name in LABELS.split(","):
        made = doccano.ask("POST", f"projects/{project}/span-types", json={"text": name})
        labels[name] = made.json()["id"]
    (role,) = (r["id"] for r in doccano.ask("GET", "roles").json() if r["name"] == "annotator")
    for account in accounts:
        member = {"user": account.ask("GET", "me").json()["id"], "role": role}
        doccano.ask("POST", f"projects/{project}/members", json=member)
    return [PeerAnnotator(account, project, labels, records) for account in accounts]


async def turn(crowd: Sequence[Any], seconds: float) -> tuple[int, float]:
    """How many answers they finish, and in how long."""
    started = time.perf_counter()

    async def work(annotator: Any) -> int:
        done = 0
        while time.perf_counter() - started < seconds:
            assert await annotator.answer_one(), "the documents ran out: raise --documents"
            done += 1
        annotator.close()
        return done

    return sum(await asyncio.gather(*map(work, crowd))), time.perf_counter() - started


def compare(
    sides: dict[str, tuple[Sequence[Any], Callable[[], float]]], rounds: int, seconds: float
) -> dict[str, Any]:
    logs = {name: Log() for name in sides}
    rates: dict[str, list[float]] = {name: [] for name in sides}
    answers, cpu, own = Counter[str](), Counter[str](), Counter[str]()
    for name, (crowd, _) in sides.items():
        asyncio.run(turn(crowd, 1))  # warms it
        for annotator in crowd:
            annotator.log = logs[name]
    for _ in range(rounds):
        for name, (crowd, spent) in sides.items():
            before, own_before = spent(), time.process_time()
            done, took = asyncio.run(turn(crowd, seconds))
            cpu[name] += spent() - before
            own[name] += time.process_time() - own_before
            answers[name] += done
            rates[name].append(round(done / took, 1))
    figures = {
        name: {
            "answers_per_second": median(rates[name]),
            "rounds": rates[name],
            "requests_per_answer": round(log.statuses.total() / answers[name], 2),
            "statuses": dict(log.statuses),
            "server_cpu_ms_per_answer": round(1000 * cpu[name] / answers[name], 1),
            "client_cpu_ms_per_answer": round(1000 * own[name] / answers[name], 1),
            "latency": log.latencies(),
        }
        for name, log in logs.items()
    }
    ratio = median(rates["crowdspan"]) / median(rates["doccano"])
    return {"times_as_fast": round(ratio, 2), **figures, **machine()}


def peer_cpu() -> float:
    return cpu_seconds(descendants(os.getpid(), "gunicorn"))


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--doccano", type=Path, required=True, metavar="PYTHON")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=8, help="of each side, in a round")
    parser.add_argument("--documents", type=int, default=10_000)
    parser.add_argument("--processes", type=int, default=1, help="our web processes")
    arguments = parser.parse_args()
    records = sources(arguments.data, arguments.documents)
    results: dict[str, Any] = {"target": TARGET, "documents": len(records)}

    def marks(name: str, document: int) -> Any:
        return spans_of(records[document])

    with TemporaryDirectory() as name, running(arguments.doccano) as doccano:
        folder = Path(name)
        install, accounts = Install(folder / "ours", None), peer_accounts(doccano)
        results["doccano"] = doccano.version
        texts = list(enumerate(record["text"] for record in records))
        ours = write(folder / "ours.jsonl", ({"id": n, "text": text} for n, text in texts))
        theirs = write(
            folder / "theirs.jsonl", ({"number": n, "text": t, "label": []} for n, t in texts)
        )
        with install.serving("--processes", arguments.processes):
            url = install.url
            for size in CROWDS:
                slug = f"crowd-{size}"
                install.run("import", slug, ours, "--labels", LABELS)
                tokens = install.inside("enrol", slug=slug, names=[f"sim-{n}" for n in range(size)])
                crowd = [Annotator(url, slug, *who, Log(), marks) for who in tokens.items()]
                sides = {
                    "crowdspan": (crowd, lambda: install.cpu()["web"]),
                    "doccano": (peer_crowd(doccano, accounts[:size], theirs, records), peer_cpu),
                }
                figures = compare(sides, arguments.rounds, arguments.seconds)
                print(size, json.dumps(figures), flush=True)
                results[f"clients_{size}"] = figures
    save("load-peer", {f"processes_{arguments.processes}": results})
    return any(results[f"clients_{size}"]["times_as_fast"] < TARGET for size in CROWDS)


if __name__ == "__main__":
    sys.exit(main())
