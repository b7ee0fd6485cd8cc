"""The environment, as operators mistype it."""

import os
import re
import runpy
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured

from crowdspan import settings as product
from crowdspan import variables


@pytest.fixture
def settings_from(monkeypatch, tmp_path):
    def load(**given):
        monkeypatch.setattr(os, "environ", {"CROWDSPAN_HOME": str(tmp_path), **given})
        return runpy.run_path(product.__file__)

    return load


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DATABASE_URL", "postgres://me:zebra/1@host/name"),
        ("DATABASE_URL", "postgres://me:12/zebra@host/name"),
        ("DATABASE_URL", "postgres://me:ze/b#zebra@host/name"),
        ("REDIS_URL", "redis://:12?zebra@host/0"),
        ("DATABASE_URL", '"postgres://me:zebra@host/name"'),
        ("DATABASE_URL", "postgres://me:zebra@host"),
        ("DATABASE_URL", "postgres://me:zebra@host:port/name"),
        ("DATABASE_URL", "mysql://me:zebra@host/name"),
        ("DATABASE_URL", "sqlite://"),
        ("REDIS_URL", "redis://:zebra/1@host/0"),
        ("CELERY_BROKER_URL", "redis://:zebra#1@host/1"),
        ("CELERY_BROKER_URL", "host:6379"),
        ("CROWDSPAN_STORAGE_URL", "s3://key:zebra@bucket"),
        ("CROWDSPAN_URL", "https://[zebra"),
        ("CROWDSPAN_URL", "https://example.org:zebra"),
        ("CROWDSPAN_LOG_REQUESTS", "zebra"),
        ("CROWDSPAN_BACKUP_BEFORE_MIGRATING", "zebra"),
    ],
)
def test_a_bad_value_is_refused_and_not_repeated(name, value, settings_from, recwarn):
    with pytest.raises(ImproperlyConfigured, match=f"^{name} must") as refused:
        settings_from(**{name: value})
    assert "zebra" not in str(refused.value)
    assert not recwarn


def test_good_values_arrive_as_they_were_meant(settings_from, tmp_path):
    found = settings_from(
        CROWDSPAN_HOME=f"{tmp_path}\r",
        CROWDSPAN_SECRET_KEY="$k3y",
        CROWDSPAN_METRICS_TOKEN="$-a-token-for-prometheus",
        CROWDSPAN_BACKUP_BEFORE_MIGRATING="False",
        DATABASE_URL="postgresql://me:a%2F%23@b@one:5432,two:5433/name?sslmode=require\r",
        CELERY_BROKER_URL="redis://one:6379/1;redis://two:6379/1",
    )
    assert (found["HOME"], found["SECRET_KEY"]) == (tmp_path, "$k3y")
    assert (found["METRICS_TOKEN"][0], found["BACKUP_BEFORE_MIGRATING"]) == ("$", False)
    database = found["DATABASES"]["default"]
    assert (database["PASSWORD"], database["HOST"]) == ("a/#@b", "one,two")
    assert database["OPTIONS"] == {"connect_timeout": 10, "sslmode": "require"}


def test_only_a_near_miss_is_called_misspelt(monkeypatch):
    meant = {
        "CROWDSPAN_DATABASE_URL": "DATABASE_URL",
        "CROWDSPAN_SECRET": "CROWDSPAN_SECRET_KEY",
        "CROWSPAN_URL": "CROWDSPAN_URL",
        "DATABSE_URL": "DATABASE_URL",
    }
    others = ["HOME", "DEBUG", "CROWDSPAN_PORT", "CROWDSPAN_TEST_ALL", "REDIS_URL", "REDIS_URI"]
    monkeypatch.setattr(os, "environ", dict.fromkeys([*meant, *others], "x"))
    assert dict(variables.misspelt()) == meant


def test_every_variable_that_the_settings_read_is_known():
    named = set(re.findall(r'"([A-Z]+_[A-Z_]+)"', Path(product.__file__).read_text()))
    assert {name for name in named if name.startswith("CROWDSPAN_")} <= set(variables.KNOWN)
