"""After an erasure the name is nowhere, and the labels are as they were."""

import gzip
import json
import subprocess
import zlib
from datetime import timedelta
from pathlib import Path

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.db import connection
from django.test import Client
from django.utils import timezone

from annotate import members, rework, workers
from annotate.answers import submit_answer
from annotate.archive import archive
from annotate.erasing.people import Person, erase, find_person
from annotate.erasing.renaming import Renaming
from annotate.imports import uploads
from annotate.leases import next_lease
from annotate.messages import Refusal
from annotate.outside import entry, links
from annotate.outside.platforms import Arrival
from annotate.reports import REPORTS, report
from annotate.spans.span import Span
from crowdspan.accounts import resets, tokens
from crowdspan.accounts.models import User
from crowdspan.cli.dispatch import dispatch
from crowdspan.jobs.queue import cancel
from learning.ner.options import Options
from learning.runs import start_run
from learning.snapshots import thaw
from tests.samples import answer, learnable, span

PER, LOC = span(0, 2, "PER"), span(3, 5, "LOC")


@pytest.fixture
def root(db):
    return User.objects.create(username="root", is_admin=True, password="usable")


def everything(home):
    """Every value of every table, and every file, with what is compressed opened."""
    for model in apps.get_models():
        for row in model._base_manager.values_list():
            for value in row:
                packed = isinstance(value, bytes | memoryview)
                yield model.__name__, zlib.decompress(value) if packed else str(value).encode()
    for path in filter(lambda path: path.is_file() and path.stat().st_size, home.rglob("*")):
        if not path.name.startswith("tests.sqlite3"):  # to close it would drop this process's locks
            content = path.read_bytes()
            yield path.parent.name, gzip.decompress(content) if path.suffix == ".gz" else content


def holders(home, *names):
    sought = [name.lower().encode() for name in names]
    return {place for place, held in everything(home) if any(s in held.lower() for s in sought)}


def figures(project):
    found = report(project=project, name="agreement")
    names = ("cohen_kappa", "fleiss_kappa", "krippendorff_alpha", "span_f1")
    return [found[name] for name in names]


def answer_next(project, user, **sent):
    lease = next_lease(project=project, user=user)
    spans = [Span(0, 2, "PER")]
    return submit_answer(project=project, user=user, lease_id=lease.pk, spans=spans, **sent)[0]


def as_user(project, root, load):
    user = User.objects.create(username="Zebedee", password="hash")
    members.give_role(project=project, user=user, role="reviewer", by=root)
    members.reset_link(user=user, by=root)
    resets.issue_link(user=root, by=user)
    tokens.issue(user=user, name="zebedee's laptop")
    uploads.store(user=user, files=[ContentFile(b"by Zebedee", "zebedee.txt")])
    Client(REMOTE_ADDR="192.0.2.77").post("/sign-in/", {"username": "Zebedee", "password": "no"})
    Client().force_login(user)
    answer_next(project, user, comment="Unsure. ZEBEDEE")
    rework.send_back(answers=[answer_next(project, user)], user=root, comment="Zebedee, 再看看")
    return ["Zebedee"], ["zebedee", "192.0.2.77"]


def as_imported(project, root, load):
    own = {**answer("zeb@example.org", PER), "comment": "问zeb@example.org吧"}
    own["meta"] = {"worker": {"email": "zeb@example.org"}}
    load({"id": 0, "text": "张三在北京0", "annotations": [own]})
    load({"text": "李四在上海", "spans": [PER]}, annotator="zeb@example.org")
    return ["zeb@example.org", "--project", "news"], ["zeb@example.org"]


def as_outside(project, root, load):
    expires = timezone.now() + timedelta(days=1)
    link = links.save_link(project=project, user=root, name="pilot", expires=expires, code="DONE")
    stint, user = entry.admit(link=link, arrival=Arrival("5f3zebc", "study77", "session88"))
    links.vouch(worker=stint.worker, user=root)
    answer_next(project, user)
    return ["5f3zebc", "--project", "news"], ["5f3zebc", "study77", "session88"]


@pytest.mark.parametrize("arrive", [as_user, as_imported, as_outside])
def test_the_name_is_gone_and_the_labels_stay(
    arrive, project, root, load, exported, settings, tmp_path, capsys
):
    settings.HOME = home = tmp_path / "home"
    home.mkdir()
    crowd = [answer("a", PER, LOC), answer("x", PER)]
    load(*({"id": n, "text": f"张三在北京{n}", "annotations": crowd} for n in range(3)))
    arguments, secrets = arrive(project, root, load)
    annotator = project.annotators.order_by("pk").last()
    workers.pause(annotator=annotator, user=root)
    load(*learnable(), id_prefix="more")
    run = start_run(project=project, options=Options())
    cancel(run.job_id)
    for name in REPORTS:
        report(project=project, name=name)
    archive(project=project, user=root)
    agreement, export, frozen = figures(project), exported(full=True), thaw(run.snapshot)
    assert holders(home, *secrets) >= {"Annotator", "Event", "ReportPart", "snapshots"}

    def erased(*flags):
        assert dispatch(["erase", *arguments, "--json", *flags]) == 0
        return json.loads(capsys.readouterr().out)

    before = list(everything(home))
    foreseen = erased("--dry-run")
    assert list(everything(home)) == before
    done = erased()
    assert {**done, "pseudonym": None, "dry_run": True} == foreseen
    assert holders(home, *secrets) == set()

    def renamed(value):
        text = json.dumps(value, ensure_ascii=False, default=str)
        for name in (annotator.name, annotator.name.upper()):
            text = text.replace(name, done["pseudonym"])
        return text

    run.snapshot.refresh_from_db()
    assert figures(project) == pytest.approx(agreement, abs=1e-12)
    assert renamed(exported(full=True)) == renamed(export)
    assert renamed(list(map(repr, thaw(run.snapshot)))) == renamed(list(map(repr, frozen)))


def test_sqlite_keeps_no_copy_in_its_file(transactional_db):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL's files are the server's own")
    connection.cursor().execute("PRAGMA secure_delete = OFF")
    user = User.objects.create(username="Zebedee")
    for _ in range(60):
        tokens.issue(user=user, name="Zebedee's")
    search = [
        "grep",
        "-q",
        "Zebedee",
        *Path(connection.settings_dict["NAME"]).parent.glob("tests.*"),
    ]
    assert subprocess.run(search).returncode == 0
    assert erase(person=Person.of(user))["notices"] == []
    assert subprocess.run(search).returncode == 1


def test_a_namesake_and_the_texts_are_left_and_reported(project, root, load, member):
    load({"text": "ann went home", "annotations": [answer("ann"), answer("ann-marie")]})
    user = member("ann")
    answer_next(project, user)
    workers.pause(annotator=project.annotators.get(name="ann"), user=root)
    done = erase(person=find_person("ann"))
    names = {"ann", "ann-marie", done["pseudonym"]}
    assert set(project.annotators.values_list("name", flat=True)) == names
    assert project.events.get(message__code="worker_paused").message["params"]["name"] == "ann"
    assert [other["name"] for other in done["left"]["annotators"]] == ["ann", "ann-marie"]
    assert erase(person=find_person("ann", project))["left"]["documents"] == 1


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("ann", "Ann_1.conll, annex, ann-marie, 问ann吧", "P_1.conll, annex, ann-marie, 问P吧"),
        ("张三", "张三标错了", "P标错了"),
        ("a.b", "a.b axb", "P axb"),
        ("Ян", "Ян, январь", "P, январь"),
        ("12", "line 12", "line 12"),
    ],
)
def test_a_name_is_found_as_a_word(name, text, left):
    assert Renaming([name], "P", ["ann-marie"]).text(text) == left


def test_in_meta_a_name_may_be_a_key_or_a_number():
    meta = {"votes": {"Ann": 1, "ann": 2}, "ann_time": 12, "by": [7654321, "12", True]}
    left = {"votes": {"P": 1, "P_": 2}, "ann_time": 12, "by": ["P", "12", True]}
    assert Renaming(["ann", "7654321", "12"], "P").details(meta) == left


def test_refusals_change_nothing(project, root, load, settings):
    load(*learnable(), {"text": "北京", "annotations": [answer("w1")]})
    start_run(project=project, options=Options())
    before = list(everything(settings.HOME / "snapshots"))
    for code, whom in {
        "last_admin": ["root"],
        "busy": ["w1", project],
        "unknown_person": ["w1"],
    }.items():
        with pytest.raises(Refusal) as refused:
            erase(person=find_person(*whom))
        assert refused.value.codes == [code]
    assert list(everything(settings.HOME / "snapshots")) == before


def test_the_page_wants_the_name_and_the_api_a_whole_token(project, root, member, client, api):
    ann, bob = member("ann"), member("bob")
    client.force_login(root)
    page = f"/people/{ann.pk}/erase/"
    assert "Nothing is erased yet" in client.post(page, {"dry-run": "true", "name": "ann"}).text
    assert "not their name" in client.post(page, {"name": "bob"}).text
    limited = {"Authorization": f"Bearer {tokens.issue(user=root, project=project)}"}
    asked = ("/api/v1/erasures/", {"name": "bob"}, "application/json")
    assert Client(headers=limited).post(*asked).status_code == 403
    assert User.objects.filter(username__in=["ann", "bob"]).count() == 2
    theirs = api(bob)
    after = client.post(page, {"name": "ann"}, follow=True).text
    assert "Their pseudonym is erased-" in after
    assert "Reactivate" not in after
    assert api(root).post(*asked).json()["account"]
    assert not User.objects.filter(username__in=["ann", "bob"])
    assert theirs.get("/api/v1/projects/").status_code == 401
