"""How far a project has come."""

from dataclasses import dataclass

from django.db.models import Count, Q, Sum, Value
from django.db.models.functions import Least

from annotate.models import Answer, Document, Project


@dataclass(frozen=True)
class Progress:
    documents: int
    answers: int
    annotators: int
    flagged: int
    splits: dict[str, int]
    places: int  # answers that the crowd split needs in all
    filled: int


def progress_of(project: Project) -> Progress:
    by_split = dict(project.documents.values_list("split").annotate(Count("pk")))
    crowd = Q(split=Document.Split.CROWD)
    sums = project.documents.aggregate(
        answers=Sum("answer_count", default=0),
        filled=Sum(Least("answer_count", Value(project.overlap)), filter=crowd, default=0),
    )
    answers = Answer.objects.filter(annotator__project=project)
    return Progress(
        documents=sum(by_split.values()),
        annotators=answers.filter(Answer.COUNTED).values("annotator").distinct().count(),
        flagged=answers.filter(status=Answer.Status.FLAGGED).values("document").distinct().count(),
        splits={split: by_split.get(split, 0) for split in Document.Split.values},
        places=by_split.get(Document.Split.CROWD, 0) * project.overlap,
        **sums,
    )
