import json
from itertools import count

import pytest
from django.test import Client

from annotate.exports import Export, export_lines
from annotate.formats.intake import File, Intake, Reading
from annotate.imports.importer import import_documents
from annotate.imports.incoming import Incoming
from annotate.members import set_role
from annotate.projects import create_project
from crowdspan.accounts import tokens
from crowdspan.accounts.models import User
from crowdspan.jobs import runner
from tests.jobs import claim_next
from tests.samples import write_jsonl


def pytest_collection_modifyitems(items):
    for item in items:
        uses_one = {"db", "transactional_db"} & set(item.fixturenames)
        if uses_one and not item.get_closest_marker("once"):
            item.add_marker("database")
        if "browser" in item.fixturenames:
            item.add_marker("browser")


@pytest.fixture
def project(db):
    return create_project(slug="news", name="News", labels=["PER", "LOC", "ORG"])


@pytest.fixture
def member(project):
    """Makes a user with a role in the project, or with none."""

    def make(name, role="annotator"):
        user = User.objects.create(username=name)
        if role:
            set_role(project=project, user=user, role=role)
        return user

    return make


@pytest.fixture
def manager(member):
    return member("meg", "manager")


@pytest.fixture
def api():
    """A client that sends a user's token."""
    return lambda user: Client(headers={"Authorization": f"Bearer {tokens.issue(user=user)}"})


@pytest.fixture
def pages(manager, client):
    client.force_login(manager)
    return client


@pytest.fixture
def load(project, tmp_path):
    """Imports records as a file, and returns the summary."""
    numbers = count(1)

    def run(*records, into=project, **reading):
        path = write_jsonl(tmp_path / f"file{next(numbers)}.jsonl", records)
        incoming = Incoming(Intake([File(path, path.name)], Reading(**reading)))
        return import_documents(project=into, incoming=incoming).summary

    return run


@pytest.fixture
def work(db):
    """Does the queued jobs of the default queue, in this process."""

    def run():
        while attempt := claim_next("default"):
            runner.run_here(attempt)

    return run


@pytest.fixture
def exported(project):
    def run(of=project, **options):
        content = "".join(export_lines(project=of, export=Export(**options)))
        return [json.loads(line) for line in content.split("\n") if line]

    return run
