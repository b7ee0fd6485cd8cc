"""Every row of a project that may name a person."""

import json
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db.models import Q, QuerySet

from annotate.archive import jobs_of
from annotate.corpus import as_text
from annotate.erasing.renaming import Renaming
from annotate.models import Answer, Project
from annotate.models.assignment import Rework
from annotate.models.onboarding import GuidelineVersion

# In an import's record and a job's errors. The other keys hold our own words.
NAMING = ("params", "name", "names", "annotator")


def rename(project: Project, renaming: Renaming, username: str | None) -> Counter[str]:
    """How many values changed, by kind."""

    def event(message: dict[str, Any]) -> dict[str, Any]:
        params, subject = dict(message["params"]), message["code"].partition("_")[0]
        if subject == "worker" and "name" in params:
            params["name"] = renaming.name(params["name"])
        elif subject == "member" and username and params.get("name") == username:
            params["name"] = renaming.pseudonym
        for key in params.keys() & {"comment", "note", "files"}:
            params[key] = renaming.text(params[key])
        return {**message, "params": params}

    answers = Answer.with_hidden.filter(annotator__project=project)
    record = partial(renaming.json, under=NAMING)
    places: list[tuple[str, QuerySet[Any], str, Callable[[Any], Any]]] = [
        ("audit", project.events.all(), "message", event),
        ("comments", answers.filter(comment__gt=""), "comment", renaming.text),
        ("comments", _holding(answers, "meta", renaming), "meta", renaming.details),
        ("comments", Rework.objects.filter(annotator__project=project), "comment", renaming.text),
        ("comments", project.decisions.all(), "note", renaming.text),
        ("comments", project.guideline_versions.all(), "note", renaming.text),
        ("comments", project.lessons.all(), "explanation", renaming.text),
        ("imports", project.batches.all(), "asked", record),
        ("imports", project.batches.all(), "summary", record),
        ("imports", jobs_of(project), "errors", record),
        ("imports", jobs_of(project), "progress", partial(renaming.json, under=("file", *NAMING))),
    ]
    counts: Counter[str] = Counter()
    for kind, rows, column, change in places:
        for pk, old in list(rows.values_list("pk", column)):
            if (new := change(old)) != old:
                counts[kind] += rows.model._base_manager.filter(pk=pk).update(**{column: new})
    return counts


def mentions(project: Project, renaming: Renaming) -> Counter[str]:
    """Where a name stays. To change a text or an id would change the corpus."""

    def naming(rows: QuerySet[Any], *columns: str) -> int:
        return len(
            {
                pk
                for column in columns
                for pk, value in _holding(rows, column, renaming).values_list("pk", column)
                if renaming.details(value) != value
            }
        )

    current = naming(Project.objects.filter(pk=project.pk), "guideline")
    return Counter(
        documents=naming(project.documents.all(), "text", "key", "meta"),
        guidelines=naming(GuidelineVersion.objects.filter(project=project), "text") or current,
    )


def _holding(rows: QuerySet[Any], column: str, renaming: Renaming) -> QuerySet[Any]:
    """Those worth reading. JSON may be stored with escapes or without."""
    found = Q(pk__in=[])
    for name in renaming.sought:
        for spelling in {name, json.dumps(name)[1:-1], json.dumps(name, ensure_ascii=False)[1:-1]}:
            found |= Q(stored__icontains=spelling)
    return rows.alias(stored=as_text(column)).filter(found)
