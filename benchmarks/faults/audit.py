"""What must hold once the faults are over. It reads the exports, the API and the tables."""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from typing import Any

import psycopg2

from benchmarks.faults.users import BATCH, Users
from tests.installs import Install
from tests.samples import learnable, strict_f1

K = 2
TRIES = 6  # a job may fail, once that many of its attempts were cut short


def rows(install: Install, query: str) -> list[tuple[Any, ...]]:
    url = install.env.get("DATABASE_URL")
    opened = psycopg2.connect(url) if url else sqlite3.connect(install.home / "crowdspan.sqlite3")
    with closing(opened) as connection:
        (cursor := connection.cursor()).execute(query)
        return cursor.fetchall()


def unfinished(install: Install) -> int:
    query = "SELECT count(*) FROM jobs_job WHERE status IN ('queued', 'running')"
    return rows(install, query)[0][0]


def audit(install: Install, users: Users) -> dict[str, Any]:
    """Every count under `wrong` should be 0."""
    jobs = rows(install, "SELECT task, status, attempt FROM jobs_job")
    failed = rows(install, "SELECT task, attempt, errors FROM jobs_job WHERE status = 'failed'")
    print(*(f"Failed: {job}" for job in failed), sep="\n")
    wrong = {
        "stuck_jobs": unfinished(install),
        "jobs_failed_early": sum(status == "failed" and n < TRIES for _, status, n in jobs),
        "refusals_and_500s": len(users.faults),
        **_answers(install, users),
        **_imports(install, users),
        **_models(install, users),
    }
    return {
        "wrong": wrong,
        "acknowledged": {
            "answers": len(users.answers),
            "imports": len(users.imports),
            "runs": len(users.runs),
        },
        "jobs": dict(Counter(f"{task} {status}" for task, status, _ in jobs)),
        "jobs_taken_up_again": sum(attempts > 1 for *_, attempts in jobs),
        "replies": dict(sorted(users.statuses.items())),
    }


def _exported(install: Install, slug: str) -> list[dict[str, Any]]:
    return list(map(json.loads, install.run("export", slug, "--full").splitlines()))


def _answers(install: Install, users: Users) -> dict[str, int]:
    records = _exported(install, "crowd")
    stored = {(a["annotator"], r["id"]): a["spans"] for r in records for a in r["annotations"]}
    twice = "SELECT 1 FROM annotate_answer GROUP BY document_id, annotator_id HAVING count(*) > 1"
    return {
        "answers_lost": sum(stored.get(key) != spans for key, spans in users.answers.items()),
        "answers_doubled": len(rows(install, twice)),
        "documents_over_k": sum(len(record["annotations"]) > K for record in records),
    }


def _imports(install: Install, users: Users) -> dict[str, int]:
    records = _exported(install, "bulk")
    whole = Counter(int(r["id"].split("-")[0]) for r in records if len(r["annotations"]) == 3)
    told = {
        number: install.api("GET", f"projects/bulk/imports/{pk}/")[1]["status"] == "succeeded"
        for pk, number in users.imports.items()
    }
    ((stored,),) = rows(install, "SELECT count(*) FROM annotate_document WHERE key LIKE '%-%'")
    return {
        "partial_imports": sum(count != BATCH for count in whole.values()),
        "imports_misreported": sum((n in whole) != succeeded for n, succeeded in told.items()),
        "stray_documents": stored - whole.total(),
    }


def _models(install: Install, users: Users) -> dict[str, int]:
    test = [record for record in learnable() if record["split"] == "test"]
    known = {pk for (pk,) in rows(install, "SELECT id FROM learning_run")}
    models = rows(install, "SELECT run_id, version FROM learning_trainedmodel")
    runs = {pk: install.api("GET", f"runs/{pk}/")[1] for pk in known}
    broken = 0
    for run, version in models:
        body = {"texts": [record["text"] for record in test], "model": version}
        status, reply = install.api("POST", "projects/news/predict/", body)
        found = strict_f1(test, reply["predictions"]) if status == 200 else -1
        broken += abs(found - runs[run]["test"]["f1"]) > 1e-9
    succeeded = {pk for pk, run in runs.items() if run["status"] == "succeeded"}
    return {
        "runs_lost": len(set(users.runs) - known),
        "partial_models": broken + len(succeeded ^ {run for run, _ in models}),
    }
