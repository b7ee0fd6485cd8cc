"""Loaded by schemathesis, in its environment, for `schema.py`: puts real ids into its requests.

Three requests in four get them, so that they reach past 404. What would use something up, or
destroy what the rest need, is aimed at a thing that is made for it.
"""

import json
import os
import time
from collections import Counter
from itertools import count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import requests
import schemathesis

URL, TOKEN, LOG = (os.environ[f"SCHEMA_{name}"] for name in ("URL", "TOKEN", "LOG"))
CONFIG = (
    '<View><Labels name="l" toName="t"><Label value="PER"/></Labels>'
    '<Text name="t" value="$text"/></View>'
)
SPAN = {"start": 0, "end": 2, "label": "PER"}
session, numbers, calls = requests.Session(), count(), Counter[str]()
session.headers["Authorization"] = f"Bearer {TOKEN}"


def api(method: str, path: str, body: Any = None, **more: Any) -> Any:
    path = path[1:] if path.startswith("/") else f"projects/news/{path}"
    reply = session.request(method, f"{URL}/api/v1/{path}", json=body, timeout=60, **more)
    reply.raise_for_status()
    return reply.json() if reply.content else None


def name() -> str:
    return f"made-{next(numbers)}"


def label() -> int:
    return api("POST", "labels/", {"name": name()})["id"]


def merged() -> int:
    api("POST", f"labels/{(made := label())}/merge/", {"into": 1})
    return made


def member(wanted: bool) -> str:
    is_member = bool(api("GET", "members/?q=ann")["results"])
    if is_member and not wanted:
        api("DELETE", "members/ann/")
    if wanted and not is_member:
        api("POST", "members/", {"user": "ann", "role": "annotator"})
    return "ann"


def review() -> dict[str, Any]:
    document = api("GET", "documents/s0/")
    spans = [] if document["curated"]["spans"] else [SPAN]
    return {"document": "s0", "fingerprint": document["fingerprint"], "spans": spans}


def an_import(ended: bool) -> int:
    files = {"files": ("made.jsonl", json.dumps({"text": name()}))}
    made = api("POST", "imports/", files=files)["id"]
    while ended and api("GET", f"imports/{made}/")["status"] in ("queued", "running"):
        time.sleep(0.2)
    return made


def token() -> dict[str, Any]:
    return api("POST", "/tokens/", {"scopes": ["read"]})


def path_of(operation: str, first: bool) -> dict[str, Any]:
    match operation.split("_"):
        case ["archive" | "reopen", "project"]:
            return {"slug": "spare"}
        case ["delete", "project"]:
            return {"slug": api("POST", "/projects/", {"slug": name()})["slug"]}
        case ["change" | "delete" | "merge", "label"]:
            return {"id": label()}
        case ["unmerge", "label"]:
            return {"id": merged()}
        case [verb, "member"] if verb != "add":
            return {"user": member(True)}
        case ["withdraw", "invitation"]:
            return {"id": api("POST", "invitations/", {"role": "annotator"})["id"]}
        case ["get", "document"]:
            return {"id": "s1"}
        case ["get" | "undo", "changeset"]:
            return {"id": api("POST", "curated/", review())["changeset"]}
        case ["apply", "splits"]:
            return {"id": api("POST", "splits/proposals/", {})["id"]}
        case ["cancel" | "undo" as verb, "import"]:
            if first:  # only once, since it takes a job's time
                made_imports[verb] = an_import(ended=verb == "undo")
            return {"id": made_imports[verb]}
        case ["revoke", "token"]:
            return {"id": token()["id"]}
    return {}


def body_of(operation: str) -> dict[str, Any]:
    """Values for the keys that must name something."""
    match operation:
        case "answer":
            return {"lease": api("POST", "next/", {})["lease"], "spans": [SPAN], "revision": 1}
        case "review":
            return review()
        case "add_member":
            return {"user": member(False)}
        case "create_project":
            return {"slug": name()}
    tasks = [{"data": {"text": "张三去了北京"}}]
    named = {"documents": ["d499"], "into": 1, "project": "news", "model": 1, "vectors": None}
    return {**named, "schema": CONFIG, "label_config": CONFIG, "tasks": tasks}


made_imports: dict[str, int] = {}
PLAIN = {"slug": "news", "id": 1, "version": 1}
MODELS = {"model": 1, "against": 2}


@schemathesis.hook
def before_call(context: Any, case: Any, kwargs: Any) -> None:
    operation = case.operation.definition.raw["operationId"]
    if case.method.upper() != case.operation.method.upper():
        return  # it tries a method that the route does not have
    calls[operation] += 1
    secret = token()["token"] if operation == "revoke_current_token" else TOKEN
    case.headers["Authorization"] = f"Bearer {secret if calls[operation] % 20 else 'wrong'}"
    given = case.path_parameters or {}
    if calls[operation] % 4 == 0:
        if case.method.upper() == "GET" and calls[operation] % 8 and "slug" in given:
            given["slug"] = "news"
        # Schemathesis also learns ids from replies.
        given.update({key: "absent" for key in given if given[key] in ("spare", TOKEN[:15])})
        if case.method.upper() != "GET" and given.get("slug") == "news":
            given["slug"] = "absent"
        return
    real = {**PLAIN, **path_of(operation, first=calls[operation] == 1)}
    given.update({key: real[key] for key in given})
    if isinstance(case.body, dict):
        values = body_of(operation)
        case.body.update({key: values[key] for key in case.body.keys() & values.keys()})
        if operation == "erase_person":
            case.body.update(name="ann", dry_run=True)  # the routes for members need that person
            case.body.pop("project", None)
    if case.query:
        case.query.pop("cursor", None)
        case.query.update({key: MODELS[key] for key in case.query.keys() & MODELS.keys()})


@schemathesis.hook
def after_call(context: Any, case: Any, response: Any) -> None:
    operation = case.operation.definition.raw["operationId"]
    with Path(LOG).open("a") as log:
        print(operation, response.status_code, file=log)
    if response.status_code == 202 and operation.startswith("start_"):  # no need to do them all
        # Tagging is followed at the address that started it, and gives no other.
        address = urlsplit(response.headers.get("location", [response.request.url])[0]).path
        session.post(f"{URL}{address}cancel/", timeout=60)
