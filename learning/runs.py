"""Starting a run, saying beforehand what it will do, and describing one."""

import json
from copy import copy
from dataclasses import asdict, replace
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from annotate import access
from annotate.corpus import Corpus, plain_chunks, to_records
from annotate.decisions import decisions_of
from annotate.labels import LabelSet
from annotate.messages import Message, Refusal
from annotate.models import Project, Role
from annotate.models.suggestions import Dictionary
from annotate.spans.records import Record
from annotate.suggestions.dictionaries import entries_of
from annotate.wording import worded_json
from crowdspan.accounts.models import User
from crowdspan.jobs.models import Job
from crowdspan.jobs.queue import enqueue
from learning.forecasts import check_device, describe_forecast, inventory_of, is_labelled
from learning.models import Run
from learning.ner.options import MAX_SEED, Inventory, Options, bad_number, obstacles
from learning.ner.plan import Entries, check, unmet
from learning.snapshots import freeze
from learning.vectors import find_vectors

MOST_SEEDS = 20
SMALL = 300  # labelled documents, which a page can check as a run would


def start_run(
    *,
    project: Project,
    options: Options,
    user: User | None = None,
    activate: bool | None = None,
    operator: bool = False,
    unattended: bool = False,
    claimed: bool = False,
    seeds: int = 1,
) -> Run:
    """Refuse a run that cannot work, or freeze its data and queue it.

    `options.vectors` names one of the project's files. With `activate` None, the model is served
    only if it is no worse on dev than the active one. The `operator` is at the server's own
    command line, and may name any encoder. Whoever has `claimed` the job runs it themselves.
    An `unattended` run had its encoder checked when it was set up, and must be worth making.
    Further `seeds` count up from the first, and each is a run of its own on the same snapshot.
    """
    corpus, dictionary = _checked(project, options, operator or unattended, claimed, seeds)
    run = Run(
        project=project,
        snapshot=freeze(project=project, corpus=corpus),
        options=asdict(options),
        vectors_sha256=find_vectors(project, options.vectors).sha256 if options.vectors else "",
        dictionary=dictionary,
        decisions=decisions_of(project, corpus.labels) if options.method == "auto" else {},
        activate=activate,
        user=user,
    )
    with transaction.atomic():
        if unattended:
            _check_worthwhile(run)
        run.snapshot.save()
        run.job = enqueue("train", claimed=claimed)
        run.save()
        for step in range(1, seeds):
            other = copy(run)
            other.pk, other.job = None, enqueue("train")
            other.options = {**run.options, "seed": (options.seed + step) % (MAX_SEED + 1)}
            other.save()
    return run


def _check_worthwhile(run: Run) -> None:
    Project.objects.select_for_update(no_key=True).get(pk=run.project_id).check_open()
    runs = run.project.runs.order_by("-pk")
    if runs.filter(job__status__in=Job.UNFINISHED).exists():
        raise Refusal(Message("run_under_way", "A run is already under way in this project."))
    last = runs.filter(job__status=Job.Status.SUCCEEDED).first()
    if last and _inputs(last) == _inputs(run):
        raise Refusal(
            Message("nothing_new", "Nothing has changed since the last model was trained.")
        )


def _inputs(run: Run) -> str:
    frozen = (run.snapshot.sha256, run.snapshot.unit, run.snapshot.labels, run.vectors_sha256)
    return json.dumps([*frozen, run.options, run.dictionary, run.decisions], sort_keys=True)


def rehearse_run(
    *,
    project: Project,
    options: Options,
    operator: bool = False,
    here: bool = False,
    seeds: int = 1,
) -> dict[str, Any]:
    """Refuse what `start_run` would, or say what the run would do. It changes nothing."""
    _checked(project, options, operator, here, seeds)
    return describe_forecast(options, inventory_of(project), here=here, seeds=seeds)


def foreseen(project: Project, options: Options, inventory: Inventory) -> list[Message]:
    """Why a run would be refused, as far as a page can wait to be told.

    Counts cannot show that too few texts have spans, so a small project's are read.
    """
    if found := obstacles(options, inventory):
        return found
    labels = LabelSet.of(project)
    entries = _entries(project, labels) if options.needs_dictionary else []
    if inventory.trusted + inventory.untrusted + inventory.dev + inventory.test > SMALL:
        return list(unmet(options, entries, labels.names))
    chunks = plain_chunks(project.documents.filter(is_labelled(), dropped=False))
    records = [record for chunk in chunks for record in to_records(chunk, labels)]
    try:
        _check_data(records, options, project.unit, labels, entries)
    except Refusal as refusal:
        return list(refusal.messages)
    return []


def check_encoder(options: Options) -> None:
    """Before anything looks at it: it may be a path on the server, or start a download."""
    if options.transformer is not None and options.transformer not in settings.ENCODERS:
        raise Refusal(
            Message(
                "encoder_not_allowed",
                "This server does not offer the encoder “%(name)s”. Its operator can list it in "
                "CROWDSPAN_ENCODERS, or train with it from the command line.",
                name=options.transformer,
            )
        )


def _checked(
    project: Project, options: Options, operator: bool, here: bool, seeds: int
) -> tuple[Corpus, Entries]:
    if faults := list(bad_number("seeds", seeds, 1, MOST_SEEDS)):
        raise Refusal(*faults)
    if not operator:
        check_encoder(options)
    if options.vectors:
        find_vectors(project, options.vectors)
    corpus = Corpus(project)
    wanted = options.needs_dictionary or (options.lexicon is None and options.method == "auto")
    entries = _entries(project, corpus.labels) if wanted else []
    _check_data(corpus.records, options, corpus.unit, corpus.labels, entries)
    check_device(options.device, here=here)
    return corpus, entries


def _entries(project: Project, labels: LabelSet) -> Entries:
    dictionary = Dictionary.of(project)
    return entries_of(dictionary, labels) if dictionary else []


def _check_data(
    records: list[Record], options: Options, unit: str, labels: LabelSet, entries: Entries
) -> None:
    """`options.vectors` is a name here, and no path to look at."""
    options = replace(options, vectors=None)
    check(records, options, unit=unit, labels=labels.names, dictionary=entries)


def all_runs() -> QuerySet[Run]:
    runs = Run.objects.select_related("project", "job", "snapshot", "trained_model")
    return runs.defer("dictionary", "decisions").order_by("-pk")


def run_for(user: User, pk: int, needed: str = Role.REVIEWER) -> Run:
    run = get_object_or_404(all_runs(), pk=pk)
    access.require(run.project, user, needed)
    return run


def describe(run: Run) -> dict[str, Any]:
    """A run as the API and `train --json` give it."""
    job = run.job
    described = {
        "id": run.pk,
        "project": run.project.slug,
        "status": job.status,
        "method": run.options["method"],
        "options": run.options,
        "snapshot": run.snapshot.sha256,
        "created": job.created.isoformat(),
        "attempts": job.attempt,
        "progress": job.progress,
        "errors": [worded_json(error) for error in job.errors],
    }
    if job.status == Job.Status.SUCCEEDED:
        model = run.trained_model
        described |= {**model.result, "model": model.version, "active": model.active}
        for key in ("notices", "plan"):
            described[key] = [worded_json(message) for message in model.result.get(key, ())]
        if "activation" in model.result:
            described["activation"] = worded_json(model.result["activation"])
    return described
