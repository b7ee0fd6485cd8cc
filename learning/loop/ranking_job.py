"""The ranking task. It imports torch, so only a job's own process imports it."""

from pathlib import Path

from django.db.models import Q

from annotate import priorities
from annotate.messages import Refusal
from annotate.quality.uncertainty import uncertainty
from annotate.refused_jobs import fail_for
from crowdspan.jobs.queue import Attempt
from crowdspan.jobs.turns import FIRST, Turns
from learning.loop.models import Ranking
from learning.loop.rankings import ranker_of
from learning.loop.reading import load, read


def rank(attempt: Attempt, scratch: Path) -> None:
    """Each turn takes effect at once, and a later job with the same model goes on from there."""
    ranking = Ranking.objects.get(job=attempt.job_id)
    project = ranking.project
    unread = priorities.awaiting(project).filter(Q(pk__gt=ranking.reached) | Q(uncertainty=None))
    try:
        model = load(ranking.model)
    except Refusal as refusal:
        fail_for(attempt, refusal)
        return
    usual, turns, size = priorities.usual_length(project), Turns(), FIRST
    progress = {"done": 0, "documents": unread.count()}
    for documents, likely in read(model, unread):
        if ranker_of(project) != ranking.model_id:
            attempt.report({**progress, "cut_short": True})
            break
        rows = [
            (document.pk, uncertainty(own, len(document.text), usual))
            for document, own in zip(documents, likely, strict=True)
        ]
        while rows:
            part, rows = rows[:size], rows[size:]
            progress["done"] += len(part)
            ranking.reached = max(ranking.reached, part[-1][0])
            with turns.take():
                attempt.report(progress)  # it raises if the job was cancelled
                priorities.set_uncertainties(project=project, by_document=dict(part))
                Ranking.objects.filter(job=attempt.job_id).update(reached=ranking.reached)
            size = turns.fitting(len(part))
    with attempt.succeeding():
        pass
