from dataclasses import asdict
from types import SimpleNamespace

import pytest

from annotate.spans.span import Scored, Span
from crowdspan.jobs import runner
from crowdspan.jobs.models import Job
from learning.loop import reading
from learning.loop.chores import keep_looping
from learning.models import Exposure, Snapshot, TrainedModel
from learning.ner.options import Options
from learning.versions import activate_model
from tests.jobs import claim_next


@pytest.fixture
def turn(db):
    """A round of chores, and then the jobs of one queue, in this process. Returns their tasks."""

    def run(name):
        keep_looping()
        tasks = []
        while attempt := claim_next(name):
            tasks.append(Job.objects.get(pk=attempt.job_id).task)
            runner.run_here(attempt)
        return tasks

    return run


@pytest.fixture
def stand_in(project, monkeypatch):
    """Makes a model active that finds each mention with the label and chance that it is given."""
    beliefs, read = {}, []

    def load(folder, device):
        network = SimpleNamespace(transformer=None)
        return SimpleNamespace(network=network, labels=["PER", "LOC"], own=beliefs[folder])

    def likely_in(model, texts):
        read.extend(texts)
        return [
            tuple(
                Scored(Span(text.index(word), text.index(word) + len(word), label), chance)
                for word, (label, chance) in model.own.items()
                if word in text
            )
            for text in texts
        ]

    def make(trained=(), **own):
        labels = list(project.labels.values_list("name", "pk"))
        snapshot = Snapshot.objects.create(
            project=project, unit="auto", labels=labels, documents=0, data_version=0
        )
        job = Job.objects.create(task="train", status="succeeded")
        options = asdict(Options("lstm-crf"))
        run = project.runs.create(job=job, snapshot=snapshot, options=options)
        version = len(beliefs) + 1
        model = TrainedModel.objects.create(project=project, run=run, version=version, result={})
        Exposure.objects.create(
            model=model, trained=list(trained), chosen_on=[], mentions=[], held_out={}
        )
        beliefs[model.folder] = own
        activate_model(model=model)
        read.clear()
        return model

    monkeypatch.setattr(reading, "Model", SimpleNamespace(load=load))
    monkeypatch.setattr(reading, "likely_in", likely_in)
    make.read = read
    return make
