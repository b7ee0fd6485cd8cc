"""Creating the database, or bringing it up to date after a backup."""

from collections.abc import Callable
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from annotate.messages import Message, Refusal
from crowdspan.upkeep import environment, schema
from crowdspan.upkeep.backup import back_up, check_not_newer


def pending() -> list[str]:
    """The migrations that the database lacks. One from a later release is refused."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    strange = loader.applied_migrations.keys() - loader.graph.nodes.keys()
    if later := sorted(step for step in strange if step[0] not in schema.LEFT_OUT):
        check_not_newer(later)
    return [str(step) for step, _ in executor.migration_plan(loader.graph.leaf_nodes())]


def migrate(tell: Callable[[Message], None] = lambda message: None) -> None:
    """Any number of commands, on any number of machines, may start at once."""
    with schema.changing():
        if pending():
            if settings.BACKUP_BEFORE_MIGRATING and schema.in_use(schema.applied()):
                _back_up_first(tell)
            apply_all()
    environment.remember()


def apply_all() -> None:
    call_command("migrate", interactive=False, verbosity=0)


def automatic_backups() -> list[Path]:
    """The oldest first."""
    return sorted(settings.HOME.glob("backups/before-migration-*.zip"))


def _back_up_first(tell: Callable[[Message], None]) -> None:
    path = settings.HOME / "backups" / f"before-migration-{timezone.now():%Y%m%dT%H%M%S.%fZ}.zip"
    tell(
        Message(
            "backing_up_first",
            "The database needs migrating. It is first backed up to %(path)s",
            path=str(path),
        )
    )
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        back_up(path=path)
    except (Refusal, OSError) as error:
        causes = getattr(error, "messages", None) or [
            Message("backup_failed", "The backup could not be made: %(reason)s.", reason=str(error))
        ]
        advice = Message(
            "not_migrated",
            "Nothing was migrated. To migrate without a backup, set %(variable)s=0.",
            variable="CROWDSPAN_BACKUP_BEFORE_MIGRATING",
        )
        raise Refusal(*causes, advice) from error
