"""Starting a learning curve, and describing one."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from annotate.corpus import Corpus
from annotate.messages import Message, Refusal
from annotate.models import Project
from annotate.quality.judging import growth
from annotate.spans.records import HELD_OUT
from annotate.wording import worded_json
from crowdspan.accounts.models import User
from crowdspan.jobs.models import Job
from crowdspan.jobs.queue import cancel, enqueue
from crowdspan.jobs.sweeping import sweep
from learning.forecasts import check_device, this_machine
from learning.models import Curve
from learning.ner.forecast import forecast
from learning.ner.options import Inventory, Options, bad_number
from learning.ner.plan import check
from learning.snapshots import freeze


@dataclass(frozen=True)
class CurveOptions:
    repeats: int = 3  # runs at each point, each with its own seed and sample
    epochs: int | None = None
    seed: int = 1
    device: str = "auto"

    def of_run(self) -> Options:
        """Only `auto` can learn from any mix of reviewed and unreviewed texts."""
        return Options("auto", epochs=self.epochs, seed=self.seed, device=self.device)


def check_curve(project: Project, options: CurveOptions, *, here: bool) -> Corpus:
    """Refuse one that cannot work, or give what it would train on."""
    corpus = Corpus(project)
    if causes := list(_obstacles(corpus, options)):
        raise Refusal(*causes)
    check(corpus.records, options.of_run(), unit=corpus.unit, labels=corpus.labels.names)
    check_device(options.device, here=here)
    return corpus


def start_curve(
    *, project: Project, options: CurveOptions, user: User | None = None, claimed: bool = False
) -> Curve:
    """Freeze its data and queue it, as `start_run` does."""
    sweep()  # without a server, nothing else would notice that a command was killed
    snapshot = freeze(project=project, corpus=check_curve(project, options, here=claimed))
    with transaction.atomic():
        Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        if project.curves.filter(job__status__in=Job.UNFINISHED).exists():
            raise Refusal(
                Message(
                    "curve_under_way",
                    "A learning curve is already being drawn. Wait for it, or cancel it on its "
                    "page.",
                )
            )
        snapshot.save()
        job = enqueue("curve", claimed=claimed)
        curve = Curve(project=project, job=job, snapshot=snapshot, options=asdict(options))
        curve.user, curve.result = user, _taken_over(curve)
        curve.save()
    return curve


def _taken_over(curve: Curve) -> dict[str, Any]:
    """What the last curve had finished, if that was the same one and was stopped."""
    last = curves_of(curve.project).first()
    if last is None or last.job.status == Job.Status.SUCCEEDED:
        return {}
    Curve.objects.filter(pk=last.pk).update(result={})
    ours, theirs = (
        (one.options, one.snapshot.sha256, one.snapshot.unit, one.snapshot.labels)
        for one in (curve, last)
    )
    return last.result if ours == theirs else {}


def _obstacles(corpus: Corpus, options: CurveOptions) -> Iterator[Message]:
    yield from bad_number("repeats", options.repeats, min(growth.STUDENT), max(growth.STUDENT))
    labelled = growth.labelled([r for r in corpus.records if r.split not in HELD_OUT])
    if (count := growth.size_of(labelled, "labels")) < growth.FEWEST:
        yield Message(
            "too_few_for_curve",
            "A learning curve needs at least %(least)s labelled texts outside dev and test "
            "(now: %(count)s).",
            least=growth.FEWEST,
            count=count,
        )


def curve_minutes(options: CurveOptions, inventory: Inventory, *, here: bool = False) -> int:
    """About how long it will take."""
    whole, machine = replace(inventory, test=0, predicted=0), this_machine(here=here)
    sizes = [(share, share) for share in growth.SHARES["labels"]]
    if whole.untrusted and whole.trusted >= growth.FEWEST_REVIEWED:
        sizes += [(share, 1.0) for share in growth.SHARES["review"][:-1]]
    points = (
        replace(whole, trusted=round(a * whole.trusted), untrusted=round(b * whole.untrusted))
        for a, b in sizes
    )
    seconds = sum(forecast(options.of_run(), point, machine).seconds for point in points)
    return max(1, round(options.repeats * seconds / 60))


def curves_of(project: Project) -> QuerySet[Curve]:
    """The latest first."""
    return project.curves.select_related("job", "snapshot").order_by("-pk")


def cancel_curve(*, project: Project) -> None:
    if latest := curves_of(project).first():
        cancel(latest.job_id)


def describe_curve(curve: Curve) -> dict[str, Any]:
    """As the API and `curve --json` give it."""
    job = curve.job
    described = {
        "id": curve.pk,
        "project": curve.project.slug,
        "status": job.status,
        "options": curve.options,
        "snapshot": curve.snapshot.sha256,
        "created": job.created.isoformat(),
        "progress": job.progress,
        "errors": [worded_json(error) for error in job.errors],
    }
    if job.status == Job.Status.SUCCEEDED:
        notices = list(curve.result["notices"])
        if curve.snapshot.data_version < curve.project.data_version:
            changed = Message("curve_outdated", "The data has changed since this curve was drawn.")
            notices.append(changed.to_json())
        described |= {**curve.result, "notices": list(map(worded_json, notices))}
        for series in growth.SHARES:
            own = curve.result[series]
            described[series] = {**own, "advice": worded_json(own["advice"])}
    return described
