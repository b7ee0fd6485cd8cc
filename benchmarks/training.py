"""Train the recorded runs through the product, and check each over REST.

    python benchmarks/training.py DATA_FOLDER --home FOLDER [NAME ...]

A result is written as soon as it is known, and a run that has one is not repeated. `--home`
keeps the imported projects and their models between calls. OMP_NUM_THREADS sets the cores.
"""

import argparse
import json
import os
import platform
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

COMMAND = Path(sys.executable).with_name("crowdspan")
RESULTS = Path(__file__).with_name("results") / "training.json"
BATCH = 100  # texts in a request

UNITS = {"mturk": "space", "ecommerce": "auto", "dc-msra": "auto"}
SYSTEMS = {
    "alcrowd": "--method alcrowd",
    "answers": "--method lstm-crf --on answers",
    "dcner": "--method dcner",
    "clean": "--method lstm-crf --on clean",
    "noisy": "--method lstm-crf --on noisy",
    "both": "--method lstm-crf --on noisy --on clean",
}
# Name → more flags. Only DCNER on the large corpus is capped: its baselines stop by themselves.
RUNS = {
    "dc-msra/dcner": "--epochs 5",
    **{f"dc-msra/{system}": "" for system in ("clean", "noisy", "both")},
    **{f"ecommerce/{system}": "" for system in ("dcner", "clean", "noisy", "both")},
    **{f"mturk/{system}": "" for system in ("alcrowd", "answers")},
}


def crowdspan(*arguments: object) -> str:
    return subprocess.check_output([COMMAND, *map(str, arguments)], encoding="utf-8")


def import_corpus(data: Path, corpus: str) -> None:
    for split in ("crowd", "noisy", "clean", "dev", "test"):
        for path in (data / corpus).glob(f"{split}.jsonl*"):
            crowdspan("import", corpus, path, "--split", split, "--unit", UNITS[corpus])


@contextmanager
def serving() -> Iterator[str]:
    command = [str(COMMAND), "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
        try:
            assert server.stdout
            yield re.findall(r"http://[\d.:]+", server.stdout.readline())[0]
        finally:
            server.terminate()


def rest_f1(test_file: Path, corpus: str, model: int) -> float:
    """Strict span F1 of what the server answers, counted here and not by the product."""
    records = [json.loads(line) for line in test_file.read_bytes().splitlines()]
    token = crowdspan("token", "benchmark", "--create", "--admin").strip()
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    predictions = []
    with serving() as url:
        for start in range(0, len(records), BATCH):
            body = {"model": model, "texts": [r["text"] for r in records[start : start + BATCH]]}
            route = f"{url}/api/v1/projects/{corpus}/predict/"
            request = Request(route, json.dumps(body).encode(), headers)
            with build_opener(ProxyHandler({})).open(request) as response:
                predictions += json.load(response)["predictions"]
    wanted, found = (
        {(n, s["start"], s["end"], s["label"]) for n, r in enumerate(rows) for s in r["spans"]}
        for rows in (records, predictions)
    )
    return 2 * len(wanted & found) / (len(wanted) + len(found))


def measure(data: Path, name: str) -> dict[str, Any]:
    corpus, system = name.split("/")
    flags = f"{SYSTEMS[system]} {RUNS[name]}".split()
    vectors = ["--vectors", data / "zh-chars.vec"] if UNITS[corpus] == "auto" else []
    run = json.loads(crowdspan("train", corpus, *flags, *vectors, "--json"))
    return {
        "flags": " ".join(flags),
        "vectors": bool(vectors),
        "seed": run["options"]["seed"],
        "dev_f1": run["dev"]["f1"],
        "test_f1": run["test"]["f1"],
        "rest_f1": rest_f1(data / corpus / "test.jsonl", corpus, run["model"]),
        "seconds": round(run["seconds"]),
        "epochs": {stage["name"]: stage["epochs"] for stage in run["stages"]},
        "device": run["device"],
        "threads": int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1),
        "machine": platform.machine(),
        "torch": version("torch"),
    }


def stored(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text()) if path.exists() else {}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(RUNS))
    parser.add_argument("--home", type=Path, required=True, metavar="FOLDER")
    parser.add_argument("--results", type=Path, default=RESULTS, metavar="FILE")
    arguments = parser.parse_intermixed_args()
    os.environ["CROWDSPAN_HOME"] = str(arguments.home)
    os.environ.pop("DATABASE_URL", None)

    waiting = [name for name in arguments.names or RUNS if name not in stored(arguments.results)]
    for corpus in dict.fromkeys(name.split("/")[0] for name in waiting):
        import_corpus(arguments.data, corpus)  # again does no harm
    for name in waiting:
        result = measure(arguments.data, name)
        arguments.results.parent.mkdir(exist_ok=True)
        results = {**stored(arguments.results), name: result}
        arguments.results.write_text(json.dumps(results, indent=1, sort_keys=True) + "\n")

    results = stored(arguments.results)
    for name, row in results.items():
        scores = "  ".join(
            f"{key} {100 * row[key]:.2f}" for key in ("dev_f1", "test_f1", "rest_f1")
        )
        print(f"{name:18}  {scores}  {row['seconds']:5} s")
    return any(abs(row["rest_f1"] - row["test_f1"]) > 1e-9 for row in results.values())


if __name__ == "__main__":
    sys.exit(main())
