"""Restoring a backup into an empty install, in one transaction, and then migrating it."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model
from django.utils.translation import gettext_noop

from annotate.imports import uploads
from annotate.imports.bulk import analyse, at_full_speed
from annotate.imports.recovery import finish_interrupted, tidy_up
from annotate.messages import Message, Refusal
from annotate.models import Batch
from annotate.models.imports import Upload
from crowdspan import store
from crowdspan.files import write_whole
from crowdspan.jobs import queue
from crowdspan.jobs.models import Job
from crowdspan.jobs.runner import scratch_folder
from crowdspan.upkeep import archive, environment, migrating, named, rows, schema
from crowdspan.upkeep.archive import Manifest, Reader
from crowdspan.upkeep.backup import Progress, check_not_newer, key_digest, upload_storage

NO_FILES = queue.error(
    "not_restored", gettext_noop("Its files were not in the backup. Import them again.")
)
OTHER_KEY = Message(
    "other_key",
    "The backup was made with another secret key. Unless CROWDSPAN_SECRET_KEY is set to "
    "that one, everyone is signed out, and the texts that get suggestions are drawn anew.",
)
KEY_IN_BACKUP = Message("key_in_backup", "“unzip -p BACKUP secret-key” prints that key.")


def restore(
    *, path: Path, dry_run: bool = False, progress: Progress = lambda stage, share: None
) -> tuple[Manifest, list[Message]]:
    """With `dry_run`, it only checks the backup. The messages are notices for the operator."""
    with archive.reading(path) as reader:
        manifest = reader.manifest
        if schema.unknown(manifest.migrations):
            raise archive.too_new(manifest.release)
        models = _models(manifest)
        if not dry_run:
            _check_empty()  # before the long read, too
        reader.verify(lambda share: progress("checking", share))
        if dry_run:
            return manifest, []
        with schema.changing():
            # `undo` outlasts the transaction, since the commit may fail too.
            with ExitStack() as undo:
                with at_full_speed(), _one_transaction():
                    _make_tables(manifest.migrations)
                    _fill_tables(reader, models, progress)
                    _place_files(reader, undo, progress)
                    notices = _place_key(reader, undo)
                undo.pop_all()
            analyse(*models.values())
            migrating.apply_all()
    environment.remember()
    return manifest, notices + _resume_work()


def _models(manifest: Manifest) -> dict[str, type[Model]]:
    models = schema.tables(schema.apps_at(manifest.migrations))
    expected = {name: sorted(rows.columns(model)) for name, model in models.items()}
    given = {name: sorted(table.columns) for name, table in manifest.tables.items()}
    if not given or given != expected:
        raise archive.damaged(archive.MANIFEST)
    return models


def _check_empty() -> None:
    check_not_newer(steps := schema.applied())
    if steps and schema.in_use(steps):
        raise Refusal(
            Message(
                "not_empty",
                "This install already has data, and a restore never replaces any. Give it a new "
                "CROWDSPAN_HOME, or on PostgreSQL an empty database.",
            )
        )


@contextmanager
def _one_transaction() -> Iterator[None]:
    """SQLite changes tables in a transaction only if foreign keys were off when it began."""
    try:
        with connection.constraint_checks_disabled(), transaction.atomic(durable=True):
            yield
    except (DataError, IntegrityError) as error:
        cause = Message(
            "rows_refused",
            "The database refused the backup's rows, so nothing was restored: %(reason)s",
            reason=str(error).partition("\n")[0],
        )
        raise Refusal(cause) from error
    except OSError as error:
        cause = Message(
            "restore_failed",
            "Nothing was restored: %(reason)s.",
            reason=error.strerror or str(error),
        )
        raise Refusal(cause) from error


def _make_tables(steps: list[schema.Step]) -> None:
    """Empty, and at these migrations, whichever the install had."""
    had = schema.applied()
    names = list(map(connection.ops.quote_name, schema.tables(schema.apps_at(had))))
    is_postgresql = connection.vendor == "postgresql"
    with connection.cursor() as cursor:
        if names and is_postgresql:
            cursor.execute(f"LOCK TABLE {', '.join(names)} IN EXCLUSIVE MODE")
        _check_empty()
        if set(had) <= set(steps):
            for name in names:
                cursor.execute(f"DELETE FROM {name}")
        else:
            for name in names:
                cursor.execute(f"DROP TABLE {name}{' CASCADE' * is_postgresql}")
            MigrationRecorder(connection).migration_qs.exclude(app__in=schema.LEFT_OUT).delete()
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    wanted = {step for target in steps for step in graph.forwards_plan(target)}
    plan = executor.migration_plan(graph.leaf_nodes())
    executor.migrate(steps, [item for item in plan if (item[0].app_label, item[0].name) in wanted])


def _fill_tables(reader: Reader, models: dict[str, type[Model]], progress: Progress) -> None:
    if connection.vendor == "postgresql":  # a migration makes the keys that it adds immediate
        with connection.cursor() as cursor:
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")
    tables = reader.manifest.tables
    done, total = 0, sum(table.rows for table in tables.values())
    for name, table in tables.items():
        for piece in reader.rows(name):
            rows.load(models[name], table.columns, piece)
            done += len(piece)
            progress("tables", done / max(done, total))
        if models[name]._base_manager.count() != table.rows:
            raise archive.damaged(archive.table_entry(name))
        if table.last_id:
            rows.count_on_from(models[name], table.last_id)
    connection.check_constraints()


def _place_files(reader: Reader, undo: ExitStack, progress: Progress) -> None:
    """A file that is there already, as when only the database was lost, is never taken away."""
    units: dict[Path, list[str]] = {}
    for name in reader.manifest.entries:
        if (parts := name.split("/"))[0] in (*named.FOLDERS, "uploads"):
            units.setdefault(Path(*parts[:2]), []).append(name)
    for done, (unit, names) in enumerate(units.items()):
        progress("files", done / len(units))
        with scratch_folder() as scratch:
            for name in names:
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                with Path(scratch, name).open("wb") as file:
                    file.writelines(reader.pieces(name))
            if unit.parts[0] == "uploads":
                _place_upload(Path(scratch, unit), undo)
                continue
            if not store.exists(target := settings.HOME / unit):
                undo.callback(_discard, target)
            for name in names:
                (settings.HOME / name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).replace(settings.HOME / name)
            store.keep(target)


def _place_upload(path: Path, undo: ExitStack) -> None:
    with upload_storage() as storage, path.open("rb") as file:
        if storage.exists(path.name):
            storage.delete(path.name)
        else:
            undo.callback(_discard_upload, path.name)
        storage.save(path.name, File(file))


def _discard(path: Path) -> None:
    with suppress(OSError):  # the first error is the one to tell
        store.discard(path)


def _discard_upload(key: str) -> None:
    with suppress(OSError), upload_storage() as storage:
        storage.delete(key)


def _place_key(reader: Reader, undo: ExitStack) -> list[Message]:
    if key_digest(settings.SECRET_KEY) == reader.manifest.key_digest:
        return []
    has_key = archive.KEY in reader.manifest.entries
    if has_key and not os.environ.get("CROWDSPAN_SECRET_KEY"):
        undo.callback(_write_key, settings.SECRET_KEY.encode())
        _write_key(b"".join(reader.pieces(archive.KEY)))
        return []
    return [OTHER_KEY, KEY_IN_BACKUP] if has_key else [OTHER_KEY]


def _write_key(key: bytes) -> None:
    path = settings.HOME / archive.KEY
    write_whole(path, [key])
    path.chmod(0o600)


def _resume_work() -> list[Message]:
    """No process is doing the jobs that were running."""
    finish_interrupted()
    with upload_storage() as storage:
        for upload in Upload.objects.all():
            if not all(map(storage.exists, uploads.keys_of(upload))):
                uploads.delete(upload)
    stranded = Batch.objects.filter(state=Batch.State.WAITING, upload=None)
    for pk in stranded.filter(job__status__in=Job.UNFINISHED).values_list("job", flat=True):
        queue.conclude(pk, Job.Status.FAILED, [NO_FILES])
    tidy_up()
    for job in Job.objects.filter(status=Job.Status.RUNNING):
        queue.Attempt(job.pk, job.attempt).give_back()
    if count := Job.objects.filter(status=Job.Status.QUEUED).count():
        return [Message("jobs_wait", "Jobs that will start with a worker: %(count)s.", count=count)]
    return []
