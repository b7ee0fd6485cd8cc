"""Schemathesis against every route of a throwaway server, with ids that exist.

    python -m benchmarks.schema PATH_OF_ST [--examples N] [--phases A,B] [--seconds N]

Install schemathesis in an environment of its own. Behind `scripts/with-postgres`, the server uses
PostgreSQL. It fails on a 5xx, on a reply that the schema does not describe, and on an operation
that never succeeded.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tests.installs import Install, wait_for
from tests.samples import learnable, texts

HERE = Path(__file__).parent
RESULTS = HERE / "results" / "schema.json"
CHECKS = (
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
    "unsupported_method",
    "allow_header_conformance",
)


def fill(install: Install) -> None:
    install.add_admin()
    install.load("news", [*learnable(), *texts(500)])
    install.load("spare", texts(1))
    install.run("train", "news", "--epochs", 2)
    install.run("train", "news", "--epochs", 1, "--no-activate")  # to compare it with
    install.run("token", "ann", "--create", "--project", "news", "--role", "annotator")


def exercise(install: Install, options: argparse.Namespace) -> dict[str, Any]:
    wait_for(lambda: install.api("POST", "projects/news/predict/", {"texts": ["北京"]})[0] == 200)
    log = install.folder / "replies.txt"
    known = {"URL": install.url, "TOKEN": install.token, "LOG": str(log)}
    environment = {
        **{name: value for name, value in os.environ.items() if "proxy" not in name.lower()},
        **{f"SCHEMA_{name}": value for name, value in known.items()},
        "SCHEMATHESIS_HOOKS": str(HERE.absolute() / "schema_hooks.py"),
    }
    command = [options.st, "run", f"{install.url}/api/v1/schema/", "--no-color", "--seed", 1]
    command += ["--checks", ",".join(CHECKS), "--phases", options.phases, "--no-shrink"]
    command += ["--max-examples", options.examples, "--continue-on-failure", "--warnings", "off"]
    command += ["--suppress-health-check", "all", "--request-timeout", 120]
    ran = subprocess.run(
        list(map(str, command)), env=environment, cwd=install.folder, timeout=options.seconds
    )
    replies = [line.split() for line in log.read_text().splitlines()]
    paths = install.api("GET", "schema/")[1]["paths"].values()
    operations = {operation["operationId"] for path in paths for operation in path.values()}
    return {
        "schemathesis": subprocess.check_output([options.st, "--version"], text=True).split()[-1],
        "examples": options.examples,
        "phases": options.phases,
        "passed": ran.returncode == 0,
        "operations": len(operations),
        "never_succeeded": sorted(operations - {name for name, code in replies if code < "300"}),
        "requests": len(replies),
        "statuses": dict(sorted(Counter(code for _, code in replies).items())),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("st", type=Path, help="schemathesis's command")
    parser.add_argument("--examples", type=int, default=25, help="random ones for each operation")
    parser.add_argument("--seconds", type=int, default=900, help="after which it gives up")
    parser.add_argument("--phases", default="coverage,fuzzing", help="schemathesis's")
    options = parser.parse_args()
    options.st = options.st.absolute()
    with TemporaryDirectory() as folder:
        install = Install(Path(folder))
        fill(install)
        with install.serving():
            result = exercise(install, options)
            print(json.dumps(result, indent=1), flush=True)
    results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    results["postgresql" if os.environ.get("DATABASE_URL") else "sqlite"] = result
    RESULTS.write_text(json.dumps(results, indent=1) + "\n")
    sys.exit(not result["passed"] or bool(result["never_succeeded"]))


if __name__ == "__main__":
    main()
