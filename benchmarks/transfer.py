"""Importing and exporting dc-msra/noisy, against doccano in the same run.

    python -m benchmarks.transfer DATA_FOLDER --doccano ENV/bin/python [--rounds 3]

Both are warm servers on 127.0.0.1 with SQLite, and get the corpus as their own plain JSONL. An
import runs from the upload until its job has ended; an export, from the request until the file is
downloaded. What comes out must be what went in. The commands are timed whole, start-up included.
A time is the median over the rounds, each into a new project. `doccano_peer.py` says how to
install doccano. Run it on an idle machine.
"""

import argparse
import gzip
import json
import os
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import requests

from benchmarks.doccano_peer import PATIENCE, as_doccano, pause, records_in, running
from benchmarks.training import crowdspan, serving

RESULTS = Path(__file__).with_name("results") / "transfer.json"
TARGET = 8


class Ours:
    def __init__(self, url: str, token: str) -> None:
        self.url, self.session = url, requests.Session()
        self.session.trust_env = False
        self.session.headers["Authorization"] = f"Bearer {token}"

    def ask(self, method: str, route: str, **given: Any) -> requests.Response:
        address = f"{self.url}/api/v1/projects/{route}"
        response = self.session.request(method, address, timeout=PATIENCE, **given)
        response.raise_for_status()
        return response

    def new_project(self, name: str) -> str:
        return self.ask("POST", "", json={"slug": name, "name": name}).json()["slug"]

    def import_file(self, project: str, path: Path) -> None:
        with path.open("rb") as file:
            sent = {"files": {"files": (path.name, file)}, "data": {"split": "noisy"}}
            state = self.ask("POST", f"{project}/imports/", **sent).json()
        since = time.monotonic()
        while state["status"] in ("queued", "running"):
            pause(since)
            state = self.ask("GET", f"{project}/imports/{state['id']}/").json()
        assert state["status"] == "succeeded", state

    def export_file(self, project: str) -> bytes:
        return self.ask("GET", f"{project}/export/", params={"layer": "curated"}).content


def write(path: Path, records: list[dict[str, Any]]) -> Path:
    lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    path.write_text("".join(lines), encoding="utf-8")
    return path


def native(content: bytes) -> list[dict[str, Any]]:
    return [as_doccano(json.loads(line)) for line in content.splitlines()]


def alike(records: list[dict[str, Any]]) -> list[Any]:
    return sorted((record["text"], sorted(record["label"])) for record in records)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--doccano", type=Path, required=True, metavar="PYTHON")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    content = gzip.decompress((arguments.data / "dc-msra/noisy.jsonl.gz").read_bytes())
    records = [json.loads(line) for line in content.splitlines()]
    wanted, times = alike(native(content)), defaultdict(list)

    def timed(name: str, act: Callable[..., Any], *given: Any) -> Any:
        started = time.perf_counter()
        result = act(*given)
        times[name].append(round(time.perf_counter() - started, 3))
        print(name, times[name][-1], flush=True)
        return result

    with TemporaryDirectory() as folder:
        os.environ["CROWDSPAN_HOME"] = f"{folder}/home"
        token = crowdspan("token", "benchmark", "--create", "--admin").strip()
        with serving() as url, running(arguments.doccano) as doccano:
            sides = {
                "crowdspan": (Ours(url, token), records, native),
                "doccano": (doccano, list(map(as_doccano, records)), records_in),
            }
            for name, (tool, own, _) in sides.items():
                write(Path(folder, f"{name}.jsonl"), own)
                warm = tool.new_project("warm-up")
                tool.import_file(warm, write(Path(folder, "few.jsonl"), own[:20]))
                tool.export_file(warm)
            for number in range(arguments.rounds):
                for name, (tool, _, read) in sides.items():
                    project = tool.new_project(f"round-{number}")
                    timed(
                        f"{name}_import", tool.import_file, project, Path(folder, f"{name}.jsonl")
                    )
                    exported = timed(f"{name}_export", tool.export_file, project)
                    assert alike(read(exported)) == wanted, f"{name} changed the corpus"
                slug, path, out = f"command-{number}", f"{folder}/crowdspan.jsonl", f"{folder}/out"
                timed("command_import", crowdspan, "import", slug, path, "--split", "noisy")
                timed("command_export", crowdspan, "export", slug, "--layer", "curated", "-o", out)
                assert alike(native(Path(out).read_bytes())) == wanted

    seconds = {name: median(own) for name, own in times.items()}
    results = {
        "documents": len(records),
        "spans": sum(len(record["spans"]) for record in records),
        "doccano": doccano.version,
        "cores": os.cpu_count(),
        "load_average": round(os.getloadavg()[1], 1),
        "target": TARGET,
        "times_as_fast": {
            f"{side}_{way}": round(seconds[f"doccano_{way}"] / seconds[f"{side}_{way}"], 1)
            for side in ("crowdspan", "command")
            for way in ("import", "export")
        },
        "seconds": seconds,
        "rounds": times,
    }
    print(json.dumps(results, indent=1))
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
