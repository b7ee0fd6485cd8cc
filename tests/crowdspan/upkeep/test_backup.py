import errno
import json
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from zipfile import ZipFile

from django.apps import apps
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from annotate.answers import submit_answer
from annotate.formats.intake import Reading
from annotate.imports import uploads
from annotate.imports.jobs import start_import
from annotate.leases import next_lease
from annotate.members import set_role
from annotate.models import Answer, Project
from annotate.projects import create_project
from crowdspan import store
from crowdspan.accounts.models import User
from crowdspan.jobs import queue
from crowdspan.upkeep import backup, migrating, rows, schema
from tests.releases import RELEASES
from tests.samples import answer, texts, write_jsonl

STORED = RELEASES[-1] / "backup.zip"


def empty(settings):
    """A new install, as far as a restore can tell."""
    call_command("flush", interactive=False, inhibit_post_migrate=True)
    settings.HOME = settings.HOME.with_name(f"{settings.HOME.name}-next")
    settings.HOME.mkdir()


def every_row():
    return {
        name: list(model._base_manager.order_by("pk").values_list())
        for name, model in schema.tables(apps).items()
    }


def rewritten(change, source=STORED):
    """A copy of a backup, after `change(manifest, members)`."""
    with ZipFile(source) as given, ZipFile("changed.zip", "w") as copy:
        members = {name: given.read(name) for name in given.namelist()}
        manifest = json.loads(members.pop("manifest.json"))
        change(manifest, members)
        for name, content in {**members, "manifest.json": json.dumps(manifest)}.items():
            copy.writestr(name, content)
    return "changed.zip"


def test_a_live_backup_is_of_one_moment_and_restores_exactly(run, settings, tmp_path, work):
    run(f"restore {STORED}")
    news = Project.objects.get(slug="news")
    user = User.objects.create(username="late")
    set_role(project=news, user=user, role="annotator")
    highest = create_project(slug="gone", name="Gone").pk
    Project.objects.filter(pk=highest).delete()
    layers = ("answers --full", "consensus", "curated", "predictions")
    exports = [run(f"export news --layer {layer}") for layer in layers]
    before, key = every_row(), settings.SECRET_KEY
    assert sum(map(bool, before.values())) >= 40

    def annotate():
        try:
            lease = next_lease(project=news, user=user)
            submit_answer(project=news, user=user, lease_id=lease.pk)
        finally:
            connection.close()

    def meanwhile(stage, share):
        if not answered:
            answered.append(pool.submit(annotate).result(timeout=20))

    answered, path = [], tmp_path / "live.zip"
    with ThreadPoolExecutor() as pool:
        backup.back_up(path=path, progress=meanwhile)
    assert Answer.objects.filter(annotator__user=user).count() == 1
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "already has data" in run("restore live.zip", 1)

    empty(settings)
    settings.SECRET_KEY = "that of the new install"
    told = json.loads(run("restore live.zip --json"))
    assert (told["projects"], told["models"], told["missing"], told["notices"]) == (3, 1, [], [])
    assert every_row() == before
    assert [run(f"export news --layer {layer}") for layer in layers] == exports
    assert (settings.HOME / "secret-key").read_text() == key
    assert stat.S_IMODE((settings.HOME / "secret-key").stat().st_mode) == 0o600
    assert create_project(slug="next", name="Next").pk > highest


def test_meta_keeps_its_order_and_its_numbers_on_either_database(run, settings, project, load):
    meta = {"longest": [1e22, -0.0, 1e-07, 1.0], "z": 1, "a": {"zz": 1, "b": 2}}
    load({"text": "北京", "meta": meta, "annotations": [answer("a", meta=meta)]})
    project.documents.get().save()
    exported = run("export news --full")
    record = json.loads(exported)
    assert repr(record["meta"]) == repr(record["annotations"][0]["meta"]) == repr(meta)
    run("backup -o b.zip")
    empty(settings)
    run("restore b.zip")
    assert run("export news --full") == exported


def test_a_restore_says_where_the_old_key_is(run, settings, project, monkeypatch):
    run("backup -o b.zip")
    empty(settings)
    monkeypatch.setenv("CROWDSPAN_SECRET_KEY", "another")
    settings.SECRET_KEY = "another"
    notices = json.loads(run("restore b.zip --json"))["notices"]
    assert [notice["code"] for notice in notices] == ["other_key", "key_in_backup"]


def test_work_that_was_under_way_goes_on_or_fails_clearly(run, settings, project, tmp_path, work):
    content, batches = write_jsonl(tmp_path / "a.jsonl", texts(3)).read_bytes(), []
    for _ in range(2):
        upload = uploads.store(user=None, files=[ContentFile(content, "a.jsonl")])
        batches.append(start_import(project=project, user=None, upload=upload, reading=Reading()))
    running, lost = batches
    queue.claim(running.job)
    running.change(state="staging")
    project.documents.create(batch=running, key="half", text="staged", current=False)
    uploads.storage().delete(*uploads.keys_of(lost.upload))
    run("backup -o b.zip")
    empty(settings)
    run("restore b.zip")
    assert "will start with a worker: 1" in run.said
    work()
    for batch in batches:
        batch.job.refresh_from_db()
    assert (running.job.status, lost.job.errors[0]["code"]) == ("succeeded", "not_restored")
    keys = apps.get_model("annotate.Document").with_hidden.values_list("key", flat=True)
    assert sorted(keys) == ["d0", "d1", "d2"]


def test_a_failure_leaves_nothing_half_made(run, home, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        kept, keep = [], store.keep
        patch.setattr(store, "keep", lambda path: full() if kept else kept.append(keep(path)))
        assert "No space left" in run(f"restore {STORED}", 1)
    assert not any(every_row().values())
    assert [path.name for path in home.glob("*/*") if path.parent.name != "locks"] == []

    Path("b.zip").write_text("yesterday's")
    monkeypatch.setattr(rows, "dump", full)
    assert "No space left" in run("backup -o b.zip", 1)
    assert Path("b.zip").read_text() == "yesterday's"
    assert sorted(path.name for path in Path().iterdir()) == ["b.zip", "home"]
    assert "outside CROWDSPAN_HOME" in run("backup -o home/secret-key", 1)
    assert "standard output" in run("backup -o -", 1)
    assert "absent/b.zip: Its folder does not exist" in run("backup -o absent/b.zip", 1)
    assert "not a file" in run("backup -o .", 1)


def test_a_backup_that_cannot_be_trusted_is_refused(command, home):
    def refusal(path):
        return command(f"restore {path}", 1)

    def escape(manifest, members):
        name = "models/../../escaped"
        manifest["entries"][name] = manifest["entries"]["tables/jobs_job.jsonl"]
        members[name] = members["tables/jobs_job.jsonl"]

    whole, table = STORED.read_bytes(), "tables/annotate_answer.jsonl"
    assert "is whole" in command(f"restore {STORED} --dry-run")
    Path("cut.zip").write_bytes(whole[:-100])
    assert "cut.zip: The backup is cut short" in refusal("cut.zip")
    with ZipFile(STORED) as zipped:
        at = zipped.getinfo(table).header_offset + 200
    Path("flipped.zip").write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    assert f"damaged, in {table}" in refusal("flipped.zip")
    assert "not a crowdspan backup" in refusal(STORED.with_name("model.zip"))
    assert "not a crowdspan backup" in refusal(STORED.with_name("news.jsonl"))
    assert "cannot be read" in refusal("absent.zip")
    for change, words in (
        (lambda manifest, members: members.update({table: b""}), f"damaged, in {table}"),
        (lambda manifest, members: members.pop(table), f"damaged, in {table}"),
        (lambda manifest, members: manifest.pop("tables"), "damaged, in manifest.json"),
        (lambda manifest, members: manifest.update(version=99), "a later crowdspan"),
        (lambda manifest, members: manifest["migrations"].append(["jobs", "9"]), "a later"),
        (escape, "damaged, in models/../../escaped"),
    ):
        assert words in refusal(rewritten(change))
    assert not Project.objects.exists()


def test_a_database_from_a_later_release_is_refused(command):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("knox", "0001_initial")  # from an earlier one
    command("prune")
    recorder.record_applied("annotate", "9999_later")
    assert "later crowdspan: it has the migration annotate.9999_later" in command("prune", 1)


def test_a_migration_follows_a_backup_which_a_later_release_restores(run, settings):
    run(f"restore {STORED}")
    exported = run("export news --full")
    call_command("migrate", "learning", "0004", verbosity=0)
    (settings.HOME / "backups").touch()  # in its way
    assert "Nothing was migrated" in run("models news", 1)
    assert migrating.pending()
    (settings.HOME / "backups").unlink()
    run("models news")
    (path,) = migrating.automatic_backups()
    assert f"first backed up to {path}" in run.said

    empty(settings)
    if connection.vendor == "sqlite":  # else every table is made again, which is slow there
        call_command("migrate", "learning", "0004", verbosity=0)
    run(f"restore {path}")
    assert migrating.pending() == []
    assert run("export news --full") == exported
