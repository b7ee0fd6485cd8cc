"""SQLite's settings for an import last only as long as it does."""

import pytest
from django.db import connection

from annotate.imports.bulk import at_full_speed

pytestmark = [
    pytest.mark.usefixtures("transactional_db"),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL has no such settings"),
]
NORMAL, FULL = 1, 2


def synchronous():
    with connection.cursor() as cursor:
        return cursor.execute("PRAGMA synchronous").fetchone()[0]


def test_commits_reach_the_disk_again_afterwards():
    with at_full_speed():
        assert synchronous() == NORMAL
    assert synchronous() == FULL


def test_an_interrupt_just_after_begin_gets_through_and_frees_the_write_lock():
    def interrupted():
        connection.cursor().execute("BEGIN IMMEDIATE")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), at_full_speed():
        interrupted()
    assert synchronous() == FULL
    assert not connection.connection.in_transaction
