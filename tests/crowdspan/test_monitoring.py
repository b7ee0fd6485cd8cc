"""Probes, metrics, logs, and replies during an outage."""

import errno
import json
import logging
import os
import shutil
import subprocess
import sys
from datetime import timedelta

import pytest
from django.db import InterfaceError, OperationalError, connection
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from crowdspan import counting, logs
from crowdspan.accounts import tokens
from crowdspan.accounts.links import new_secret
from crowdspan.accounts.models import User
from crowdspan.jobs.models import Job
from crowdspan.monitoring import metrics
from crowdspan.store import Unreachable
from tests.servers import Redis

SCRAPER = "a-token-for-prometheus"
ROUTE = "/api/v1/projects/<str:slug>/answers/"


def failing(error):
    def execute(*query):
        raise error

    return connection.execute_wrapper(execute)


@pytest.fixture
def scrape(db, settings):
    settings.METRICS_TOKEN = SCRAPER

    def run():
        text = Client().get("/metrics", headers={"Authorization": f"Bearer {SCRAPER}"}).text
        samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
        return {(s.name.removeprefix("crowdspan_"), *s.labels.values()): s.value for s in samples}

    return run


def test_probes_answer_an_address_over_plain_http(db, settings):
    settings.SECURE_SSL_REDIRECT, settings.REDIS_URL = True, "unix:///no/such/socket"
    balancer = Client(headers={"Host": "192.0.2.5:8000"})
    assert balancer.get("/sign-in/").status_code == 400
    assert [balancer.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 200]
    with failing(OperationalError("password=secret")):
        assert balancer.get("/healthz").status_code == 200
        reply = balancer.get("/readyz")
    assert (reply.status_code, reply.json()) == (503, {"status": "database"})


def test_metrics_are_for_admins_and_the_scraper(project, manager, client):
    root = User.objects.create(username="root", is_admin=True)
    client.force_login(root)

    def status(secret):
        return client.get("/metrics", headers={"Authorization": f"Bearer {secret}"}).status_code

    refused = ["", "é", SCRAPER, tokens.issue(user=manager), tokens.issue(user=root, days=0)]
    refused += [tokens.issue(user=root, **t) for t in ({"project": project}, {"scopes": ["write"]})]
    assert {*map(status, refused), client.get("/metrics").status_code} == {401}
    assert status(tokens.issue(user=root, scopes=["read"])) == 200


def test_metrics_count_by_route(scrape, load, member, api, django_assert_num_queries):
    load({"text": "北京"}, {"text": "上海"})
    ann, before = api(member("ann")), scrape()
    lease = ann.post("/api/v1/projects/news/next/", {}, "application/json").json()["lease"]
    for _ in range(2):
        ann.post(
            "/api/v1/projects/news/answers/", {"lease": lease, "spans": []}, "application/json"
        )
    ann.post("/api/v1/projects/news/next/", {}, "application/json")
    ann.generic("ZEBRA", "/zebra/")
    Job.objects.create(task="train", created=timezone.now() - timedelta(seconds=100))
    with django_assert_num_queries(2):
        now = scrape()
    grown = {key: now[key] - before.get(key, 0) for key in now}
    assert grown["answers_total",] == grown["requests_total", "POST", ROUTE, "201"] == 1
    assert grown["request_seconds_count", "POST", ROUTE] == 2
    assert "zebra" not in str(now).lower()
    assert now["jobs", "queued", "train"] == now["leases",] == 1
    assert 100 <= now["job_wait_seconds", "gpu"] < 160
    with failing(InterfaceError()):
        assert (now["database_up",], scrape()["database_up",]) == (1, 0)


def test_secrets_stay_out_of_logs_and_tracebacks(monkeypatch, settings):
    monkeypatch.setenv("DATABASE_URL", "postgres://app:pg%2Fzebra-one@db/app")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "zebra/two+key")
    link, token = new_secret(), "0123456789ab" + "c" * 52
    told = [f"/{kind}/{link}/" for kind in ("setup", "reset", "join", "work")]
    told += [f"?next=%2Fjoin%2F{link}%2F", token, f"Basic {link}", f"sessionid={link}"]
    told += ["amqp://u:zebra@three@host/", "redis://:zebra@host", "host=db password=zebra"]
    told += ["pg/zebra-one", "zebra/two+key", settings.SECRET_KEY]
    error = ValueError(*told)
    record = logging.makeLogRecord(
        {"msg": "kept\n%s", "args": (told,), "exc_info": (ValueError, error, None)}
    )
    plain, structured = (logs.Formatter(as_json).format(record) for as_json in (False, True))
    for secret in (link, token[12:], "zebra", "three", settings.SECRET_KEY):
        assert secret not in plain + structured
    assert "\n" not in structured
    assert "redis://:[hidden]@host" in json.loads(structured)["traceback"]


def test_a_request_is_logged_by_its_route_and_id(pages, manager, api, caplog):
    caplog.set_level("INFO", "crowdspan.requests")
    caplog.handler.setFormatter(logs.Formatter(as_json=True))
    pages.get("/join/zebra/?zebra", headers={"X-Request-ID": "from-the-proxy"})
    made = api(manager).get("/api/v1/projects/", headers={"X-Request-ID": "zebra <b>"})
    first, second = map(json.loads, caplog.text.splitlines())
    assert (first["route"], first["status"]) == ("/join/<slug:secret>/", 404)
    assert (first["request"], second["request"]) == ("from-the-proxy", made["X-Request-ID"])
    assert first["user"] == second["user"] == manager.pk
    assert "zebra" not in caplog.text


def test_processes_add_up_and_a_crash_is_a_log_line(scrape, tmp_path, monkeypatch):
    script = (
        "from crowdspan.bootstrap import set_up; set_up(); import os;"
        "from crowdspan.monitoring.metrics import observe; os.fork();"
        "observe('/', 'GET', 200, 0.1, answered=True); raise OSError('redis://:zeb' + 'ra@host')"
    )
    given = {"PROMETHEUS_MULTIPROC_DIR": str(tmp_path), "CROWDSPAN_LOG_FORMAT": "json"}
    ran = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | given, capture_output=True
    )
    assert [json.loads(line)["level"] for line in ran.stderr.splitlines()] == ["CRITICAL"] * 2
    assert b"zebra" not in ran.stderr
    monkeypatch.setattr(metrics, "FOLDER", str(tmp_path))
    assert scrape()["requests_total", "GET", "/", "200"] == 2


@pytest.mark.parametrize(
    ("error", "code"),
    [
        (OperationalError("zebra"), "database"),
        (InterfaceError("zebra"), "database"),
        (Unreachable("zebra"), "storage"),
        (OSError(errno.ENOSPC, "zebra"), "disk"),
    ],
)
def test_an_outage_is_a_503(error, code, pages, manager, api, caplog):
    caplog.handler.setFormatter(logs.Formatter())
    program = api(manager)
    pages.raise_request_exception = program.raise_request_exception = False
    with failing(error):
        page = pages.get("/projects/news/")
        called = [
            program.get("/api/v1/projects/"),
            pages.post("/projects/news/review/", {}, "application/json"),
        ]
    for reply in (page, *called):
        assert (reply.status_code, reply["Retry-After"]) == (503, "2")
        assert "zebra" not in reply.text
    assert "Try again" in page.text
    assert [reply.json()["errors"][0]["code"] for reply in called] == [code, code]
    assert "zebra" in caplog.text
    assert "Traceback" not in caplog.text


@pytest.mark.skipif(not shutil.which("redis-server"), reason="Redis is not installed")
def test_throttles_count_in_redis_and_outlive_it(settings, tmp_path):
    with Redis(tmp_path) as redis:
        settings.REDIS_URL = redis.variables["REDIS_URL"]
        assert counting.Shared(settings.REDIS_URL).count("key", 60) == 1  # another process's
        assert counting.count("key", 60) == 2
    assert [counting.count("key", 60) for _ in range(2)] == [1, 2]
