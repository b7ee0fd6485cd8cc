"""What a project and this machine offer a run, and so what it will do and how long it will take."""

import os
import subprocess
import sys
from dataclasses import asdict
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from django.conf import settings
from django.db.models import Count, Exists, OuterRef, Q
from django.db.models.functions import Mod

from annotate.messages import Message, Refusal
from annotate.models import Answer, Project
from annotate.spans.records import HELD_OUT
from annotate.spans.tokens import tokenize
from annotate.wording import worded_json
from learning.models import TrainedModel
from learning.ner.forecast import Machine, forecast
from learning.ner.options import Inventory, Options, no_cuda

SAMPLE = 200  # texts, for their mean length
DRIVERS = ("/dev/nvidiactl", "/dev/dxg", "/dev/kfd")  # NVIDIA's, WSL's and AMD's


def check_device(device: str, *, here: bool) -> None:
    """A worker on another machine has to check for itself."""
    if device == "cuda" and (here or not settings.CELERY_BROKER_URL) and not _has_cuda():
        raise Refusal(no_cuda())


@cache
def _has_cuda() -> bool:
    """Asked of another process, since this one must not import torch."""
    probe = "import sys, torch; sys.exit(not torch.cuda.is_available())"
    return subprocess.run([sys.executable, "-P", "-c", probe], check=False).returncode == 0


def this_machine(*, here: bool) -> Machine:
    """`here`, a command does the work itself. Otherwise a worker does, and leaves a core free.

    With no driver, a page need not wait seconds for torch.
    """
    threads = os.environ.get("OMP_NUM_THREADS", "")
    cores = int(threads) if threads.isdecimal() else (os.cpu_count() or 1) - (not here)
    if settings.CELERY_BROKER_URL and not here:  # the workers are known by their last run
        devices = TrainedModel.objects.order_by("-pk").values_list("result__device", flat=True)
        cuda = devices.first() == "cuda"
    else:
        cuda = any(Path(driver).exists() for driver in DRIVERS) and _has_cuda()
    return Machine(cuda=cuda, cores=max(1, cores))


def is_labelled() -> Q:
    answers = Answer.objects.filter(Answer.COUNTED, document=OuterRef("pk"))
    return Q(curated__isnull=False) | Q(Exists(answers))


def inventory_of(project: Project) -> Inventory:
    """Quick counts, for showing which methods are ready. `start_run` looks closer."""
    answers = Answer.objects.filter(Answer.COUNTED, annotator__project=project)
    documents, curated = project.documents.filter(dropped=False), Q(curated__isnull=False)
    trusted = curated & (Q(reviewed=True) | Q(split="clean"))
    labelled = ~Q(split__in=HELD_OUT) & is_labelled()
    counts = documents.aggregate(
        trusted=Count("pk", filter=trusted & ~Q(split__in=HELD_OUT)),
        untrusted=Count("pk", filter=labelled & ~trusted),
        predicted=Count("out_of_fold"),
        **{s: Count("pk", filter=curated & Q(split=s)) for s in ("noisy", "clean", *HELD_OUT)},
    )
    stride = (counts["trusted"] + counts["untrusted"]) // SAMPLE + 1
    sample = documents.alias(place=Mod("pk", stride)).filter(labelled, place=0)[: 2 * SAMPLE]
    lengths = [len(tokenize(text, project.unit)) for text in sample.values_list("text", flat=True)]
    return Inventory(
        **answers.exclude(document__split__in=HELD_OUT).aggregate(
            answers=Count("pk"), annotators=Count("annotator", distinct=True)
        ),
        **counts,
        length=fmean(lengths or [Inventory.length]),
    )


def describe_forecast(
    options: Options, inventory: Inventory, *, here: bool = False, seeds: int = 1
) -> dict[str, Any]:
    """For a run that has no obstacles. Only `auto` has a plan to tell, and a time."""
    told: dict[str, Any] = {"method": options.method, "options": asdict(options)}
    if options.method != "auto":
        return {**told, "plan": [], "seconds": None}
    steps, seconds = forecast(options, inventory, this_machine(here=here))
    if seeds > 1:
        seconds *= seeds
        steps[-1] = Message(
            "seeds_minutes",
            "The %(seeds)s seeds will take about %(count)s min in all, or less if workers share "
            "them.",
            seeds=seeds,
            count=max(1, round(seconds / 60)),
        )
    return {**told, "plan": [worded_json(step.to_json()) for step in steps], "seconds": seconds}
