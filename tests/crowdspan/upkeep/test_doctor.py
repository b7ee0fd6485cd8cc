import json
import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import connection
from django.utils import timezone

from annotate.leases import next_lease
from crowdspan import store
from crowdspan.jobs.models import Job
from crowdspan.upkeep import doctor
from tests.samples import answer, texts

SECRET = "hunter2-hunter2"


@pytest.fixture
def statuses(command, monkeypatch):
    monkeypatch.delitem(doctor.CHECKS, "torch")  # the slow one, which the last test runs

    def run(status, *flags):
        command(" ".join(["doctor --json", *flags]), status)
        checks = json.loads(command.printed)["checks"]
        assert all(c["advice"] for c in checks if c["status"] in ("fault", "warning"))
        return {c["check"]: c["detail"] for c in checks if c["status"] == "fault"}

    return run


def test_it_finds_what_is_wrong_with_the_rows(statuses, project, load, member):
    load(*({**text, "annotations": [answer("a")]} for text in texts(3)))
    next_lease(project=project, user=member("ann"))
    assert statuses(0) == {}

    project.documents.update(places_taken=1)
    project.vectors.create(name="v", sha256="lost")
    then = timezone.now() - timedelta(hours=1)
    job = Job.objects.create(task="train", created=then)
    faults = statuses(1)
    assert faults.keys() == {"counters", "files", "jobs"}
    assert "1 (news)" in faults["counters"]
    assert "vectors/lost" in faults["files"]
    assert "gpu queue: 1" in faults["jobs"]
    Job.objects.update(status="running", heartbeat=then)
    assert "silent: 1" in statuses(1)["jobs"]
    job.delete()
    project.vectors.all().delete()
    assert statuses(0, "--recount") == {}


def test_it_hides_secrets_in_a_servers_error(statuses, monkeypatch):
    def talkative():
        raise ConnectionError(f"no answer from redis://:{SECRET}@@host")

    monkeypatch.setenv("REDIS_URL", f"redis://:{SECRET}%40@host")
    monkeypatch.setitem(doctor.CHECKS, "redis", doctor.CHECKS["redis"]._replace(run=talkative))
    assert statuses(1) == {"redis": "no answer from redis://:[hidden]@host"}


def test_it_warns_of_a_short_key_and_hides_no_common_word(statuses, command, settings, monkeypatch):
    settings.SECRET_KEY = "home"
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "private")
    assert statuses(0) == {}
    checks = {check["check"]: check for check in json.loads(command.printed)["checks"]}
    assert checks["secret_key"]["status"] == "warning"
    assert checks["home"]["detail"].endswith("home is private and writable.")


def test_a_forgotten_server_stops_every_command(statuses, command, home, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(store, "is_shared", lambda: True)
        command("token root --create")
    for line in ("prune", "backup -o b.zip", "serve"):
        assert "has been used with CROWDSPAN_STORAGE_URL" in command(line, 1)
    assert statuses(1).keys() == {"variables"}
    (home / "needs-CROWDSPAN_STORAGE_URL").unlink()
    monkeypatch.setenv("CROWDSPAN_REDIS_URL", "redis://host")
    command("prune")
    assert "CROWDSPAN_REDIS_URL is ignored. Did you mean REDIS_URL?" in command.said
    assert (home / "needs-DATABASE_URL").exists() == (connection.vendor == "postgresql")


def test_it_works_with_every_server_down(tmp_path):
    down = {
        "CROWDSPAN_HOME": str(tmp_path),
        "DATABASE_URL": f"postgres://me:{SECRET}@/{tmp_path}/none",
        "REDIS_URL": f"unix://:{SECRET}@{tmp_path}/none",
        "CELERY_BROKER_URL": f"redis+socket://:{SECRET}@{tmp_path}/none",
    }
    command = [Path(sys.executable).with_name("crowdspan"), "doctor", "--json"]
    ended = subprocess.run(command, env=os.environ | down, capture_output=True, text=True)
    found = {check["check"]: check["status"] for check in json.loads(ended.stdout)["checks"]}
    assert {name for name in found if found[name] == "fault"} == {"database", "redis", "broker"}
    assert (found["counters"], found["storage"], ended.returncode) == ("skipped", "ok", 1)
    assert found["secret_key"] == "warning"
    assert SECRET not in ended.stdout + ended.stderr
    assert "Traceback" not in ended.stderr
