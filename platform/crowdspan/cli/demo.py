"""Seeding the demo project."""

from annotate.demo import corpus
from annotate.formats.reading import Entry
from annotate.imports.importer import import_by_slug
from annotate.imports.incoming import Incoming, Reading
from annotate.models import Project
from learning.ner.options import Options
from learning.runs import start_run


def seed_demo() -> bool:
    """Into an empty install only. Its first run is queued, so a model is soon there to try."""
    if Project.objects.exists():
        return False
    incoming = Incoming()
    incoming.add("demo", map(Entry._make, enumerate(corpus.records(), start=1)), Reading())
    batch = import_by_slug(
        slug="demo",
        incoming=incoming,
        labels=corpus.LABELS,
        name="Demo 演示",
        is_demo=True,
        guideline=corpus.guideline(),
        overlap=corpus.OVERLAP,
    )
    start_run(project=batch.project, options=Options(method="lstm-crf", on=("vote",)))
    return True
