"""Writing and deleting rows by the thousand, with no Python object for each."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from django.db import connection
from django.db.models import CASCADE, ForeignObjectRel, JSONField, Model
from msgspec import json

from annotate.models import Project
from crowdspan.jobs.locks import exclusive

Row = tuple[Any, ...]  # of None, numbers and strings; JSON is encoded, and a boolean is 0 or 1

# A larger cache, for the indexes. And a turn need not reach the disk before the next begins: the
# write-ahead log keeps them in order, and the commit that ends an import is synced with them all.
PRAGMAS = {"cache_size": -64_000, "synchronous": 1}


def importing_alone(
    project: Project, waiting: Callable[[], None] = lambda: None
) -> AbstractContextManager[None]:
    """One import or undoing at a time in a project."""
    return exclusive("import", project.pk, waiting)


@contextmanager
def at_full_speed() -> Iterator[None]:
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        before = {name: cursor.execute(f"PRAGMA {name}").fetchone()[0] for name in PRAGMAS}
        try:
            for name, value in PRAGMAS.items():
                cursor.execute(f"PRAGMA {name} = {value}")
            yield
        except BaseException:
            # An interrupt just after BEGIN leaves a transaction that Django does not know of.
            # Closing ends that as well as the settings.
            connection.close()
            raise
        for name, value in before.items():
            cursor.execute(f"PRAGMA {name} = {value}")


def encoded(value: Any) -> str:
    return json.encode(value).decode()


class Table:
    """Rows give `columns`. The other fields are the same in all: `fixed`, or else the default."""

    def __init__(self, model: type[Model], columns: Sequence[str], **fixed: Any) -> None:
        self._name = model._meta.db_table
        self._fixed = []
        names = list(columns)
        for field in model._meta.concrete_fields:
            if not field.primary_key and field.attname not in columns:
                value = fixed.get(field.attname, field.get_default())
                if isinstance(field, JSONField) and value is not None:
                    value = encoded(value)
                self._fixed.append(int(value) if isinstance(value, bool) else value)
                names.append(field.attname)
        self._names = ", ".join(map(connection.ops.quote_name, names))
        # As literals: binding None or a boolean costs more than SQLite's own work on it.
        self._values = ", ".join(["%s"] * len(columns) + [*map(_literal, self._fixed)])

    def insert(self, rows: Sequence[Row]) -> Sequence[int]:
        """In the caller's transaction. It gives their ids."""
        if not rows:
            return ()
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                return self._copy(cursor, rows)
            statement = f"INSERT INTO {self._name} ({self._names}) VALUES ({self._values})"
            cursor.executemany(statement, rows)
            (last,) = cursor.execute("SELECT last_insert_rowid()").fetchone()
        return range(last - len(rows) + 1, last + 1)  # there is no other writer

    def _copy(self, cursor: Any, rows: Sequence[Row]) -> list[int]:
        cursor.execute("SELECT pg_get_serial_sequence(%s, 'id')", [self._name])
        cursor.execute(
            "SELECT nextval(%s) FROM generate_series(1, %s)", [cursor.fetchone()[0], len(rows)]
        )
        ids = sorted(pk for (pk,) in cursor.fetchall())
        tail = "".join(f"\t{copy_cell(value)}" for value in self._fixed) + "\n"
        lines = [
            "\t".join([str(pk), *map(copy_cell, row)]) + tail
            for pk, row in zip(ids, rows, strict=True)
        ]
        with connection.wrap_database_errors:
            statement = f"COPY {self._name} (id, {self._names}) FROM STDIN"
            cursor.copy_expert(statement, io.StringIO("".join(lines)), size=2**16)
        return ids


def _literal(value: str | int | None) -> str:
    """Of a model's default, never of a user's text."""
    return "NULL" if value is None else f"'{value}'" if isinstance(value, str) else str(value)


def copy_cell(value: Any) -> str:
    """In the text format of COPY."""
    if not isinstance(value, str):
        return r"\N" if value is None else str(value)
    return value.replace("\\", r"\\").replace("\t", r"\t").replace("\n", r"\n").replace("\r", r"\r")


def analyse(*models: type[Model]) -> None:
    """PostgreSQL would plan for tables of their old size until its daemon came round."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {', '.join(model._meta.db_table for model in models)}")


def among(ids: Sequence[int]) -> str:
    return f"({', '.join(str(int(pk)) for pk in ids)})"


def show(model: type[Model], column: str, ids: Sequence[int]) -> None:
    if not ids:
        return
    with connection.cursor() as cursor:
        table = model._meta.db_table
        cursor.execute(f'UPDATE {table} SET "current" = TRUE WHERE {column} IN {among(ids)}')


def purge(model: type[Model], ids: Sequence[int]) -> None:
    """Delete these rows, and all that points at them."""
    if ids:
        _purge(model, "id", among(ids))


def _purge(model: type[Model], column: str, values: str) -> None:
    options = model._meta
    where = f"FROM {options.db_table} WHERE {column} IN {values}"
    own = values if column == options.pk.column else f"(SELECT {options.pk.column} {where})"
    for link in options.get_fields(include_hidden=True):
        if isinstance(link, ForeignObjectRel):
            assert link.on_delete is CASCADE, link
            _purge(link.field.model, str(link.field.column), own)
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE {where}")
