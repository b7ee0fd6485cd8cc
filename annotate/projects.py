"""Creating a project, and changing its settings."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction

from annotate.labels import add_labels
from annotate.models import Project


@transaction.atomic
def create_project(*, labels: Sequence[str] = (), **settings: Any) -> Project:
    project = Project(**settings)
    project.full_clean()
    project.save()
    add_labels(project=project, names=labels)
    return project


@transaction.atomic
def change_settings(*, project: Project, **settings: Any) -> None:
    for name, value in settings.items():
        setattr(project, name, value)
    project.full_clean()
    project.save(update_fields=list(settings))
    project.data_changed()
