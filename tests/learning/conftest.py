import pytest

from learning.models import Run
from learning.training_job import train_model
from tests.jobs import claim_next


@pytest.fixture
def post(api, manager):
    client = api(manager)
    return lambda url, **body: client.post(url, body, content_type="application/json")


@pytest.fixture
def finish(tmp_path_factory, api, manager):
    """Does the next job, and returns its run as the API shows it."""

    def run():
        attempt = claim_next()
        train_model(attempt, tmp_path_factory.mktemp("scratch"))
        return api(manager).get(f"/api/v1/runs/{Run.objects.get(job=attempt.job_id).pk}/").json()

    return run


@pytest.fixture
def trained(post, finish):
    """Starts the quickest kind of run in the project `news`, and does it."""

    def run(**options):
        asked = {"method": "lstm-crf", "on": "noisy", "epochs": 2, **options}
        started = post("/api/v1/projects/news/runs/", **asked)
        assert started.status_code == 202, started.json()
        return finish()

    return run
