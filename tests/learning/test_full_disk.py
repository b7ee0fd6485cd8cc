"""A run whose model cannot be saved."""

import errno
import os
from pathlib import Path

import pytest

from crowdspan.jobs import queue, runner
from crowdspan.jobs.models import Job
from learning.models import TrainedModel
from tests.samples import learnable


@pytest.mark.parametrize(
    ("number", "status", "codes"),
    [(errno.ENOSPC, "queued", []), (errno.EACCES, "failed", ["unwritable_model"])],
)
def test_a_full_disk_costs_a_run_only_one_try(load, post, monkeypatch, number, status, codes):
    def write_bytes(path, data):
        raise OSError(number, os.strerror(number))

    def attempt():
        runner.run_here(queue.claim(job, holder=1))
        job.refresh_from_db()
        return job.status, [error["code"] for error in job.errors], TrainedModel.objects.count()

    load(*learnable())
    post("/api/v1/projects/news/runs/", method="lstm-crf", on="noisy", epochs=1)
    job = Job.objects.get(task="train")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_bytes)
        assert attempt() == (status, codes, 0)
    if status == "queued":
        assert attempt() == ("succeeded", [], 1)
