"""`retrain`, `order` and `closed-test`."""

from argparse import BooleanOptionalAction, Namespace
from datetime import datetime
from typing import Any

from django.utils.translation import gettext as _

from annotate.assignment import change_assignment
from annotate.messages import Message, Refusal
from annotate.models import Project
from annotate.models.assignment import Assignment
from annotate.quality.corrections import CONFIDENCE
from crowdspan.cli.jobs import run_here
from crowdspan.cli.output import show, show_json
from crowdspan.cli.parsing import Commands, add_command, find_project, given
from crowdspan.cli.progress import showing
from crowdspan.jobs.models import Job
from crowdspan.jobs.queue import claim
from crowdspan.jobs.sweeping import sweep
from learning.loop.closed_tests import describe_closed_test, start_closed_test, start_if_untested
from learning.loop.rankings import describe_order, rank_if_due
from learning.loop.retraining import (
    describe_retraining,
    retraining_of,
    set_retraining,
    stop_retraining,
)
from learning.loop.triggers import options_of, trigger_if_due
from learning.ner.options import Options, unknown_choice
from learning.templatetags.runs import method_title
from learning.wording import TRY_STATUSES

SETTINGS = ["answers", "hours", "like", "closed_test"]


def add_commands(commands: Commands) -> None:
    summary = _("train again by itself, after new answers or on a schedule")
    add = add_command(commands, "retrain", retrain, summary).add_argument
    add("--answers", type=int, metavar="N", help=_("after every N new answers; 0 for never"))
    add("--hours", type=int, metavar="N", help=_("every N hours; 0 for never"))
    like = _("with the options of this run (at first: the automatic method)")
    add("--like", type=int, metavar="RUN", help=like)
    add("--closed-test", action=BooleanOptionalAction, help=_("also test each new active model"))
    add("--off", action="store_true", help=_("turn retraining off"))
    add("--due", action="store_true", help=_("do what is due here and now, as a server would"))

    summary = _("show or set the order in which documents are handed out")
    add = add_command(commands, "order", order, summary).add_argument
    add("--by", metavar="ORDER", help=_("file, random, or the active model's uncertainty"))

    summary = _("send a model's corrections of its training labels to review")
    add = add_command(commands, "closed-test", closed_test, summary).add_argument
    add("--model", type=int, metavar="ID", help=_("this model, and not the active one"))
    least = _("the least confidence of a correction (default: %(default)s)")
    add("--confidence", type=float, default=CONFIDENCE, metavar="P", help=least)


def retrain(arguments: Namespace) -> None:
    project, asked = find_project(arguments.project), given(arguments, SETTINGS)
    if arguments.off and asked:
        raise Refusal(Message("off_with_settings", "Give --off alone, or leave it out."))
    if arguments.off:
        stop_retraining(project=project)
    elif asked:
        _change(project, asked)
    if arguments.due:
        _do_what_is_due(project)
    told = describe_retraining(project)
    if arguments.json:
        show_json(told)
        return
    if told["on"]:
        show(_("Retraining is on: %s.") % method_title(told["options"]))
    else:
        show(_("Retraining is off."))
    if told["answers"]:
        counts = {"now": told["new_answers"], "wanted": told["answers"]}
        show(_("New answers: %(now)s of %(wanted)s.") % counts)
    if told["due"]:
        show(_("By the schedule, not before:") + f" {_moment(told['due'])}")
    if last := told["last"]:
        show(_("Last try") + f": {_moment(last['created'])}, {TRY_STATUSES[last['status']]}")
        for notice in filter(None, [last["reason"], last["activation"], *last["errors"]]):
            show(notice["detail"])


def _moment(iso: str) -> str:
    return f"{datetime.fromisoformat(iso).astimezone():%Y-%m-%d %H:%M %Z}"


def _change(project: Project, asked: dict[str, Any]) -> None:
    """What is not given stays as it is."""
    settings: dict[str, Any] = {"options": Options()}
    if stored := retraining_of(project):
        settings = {name: getattr(stored, name) for name in ("answers", "hours", "closed_test")}
        settings["options"] = options_of(stored.options)
    if (pk := asked.pop("like", None)) is not None:
        if not (run := project.runs.filter(pk=pk).first()):
            raise Refusal(Message("unknown_run", "The project has no run %(id)s.", id=pk))
        settings["options"] = options_of(run.options)
    settings |= {
        name: value if name == "closed_test" else value or None for name, value in asked.items()
    }
    set_retraining(project=project, operator=True, **settings)


def _do_what_is_due(project: Project) -> None:
    project.check_open()
    sweep()
    if retraining := retraining_of(project):
        if trigger := trigger_if_due(retraining=retraining, claimed=True):
            _follow(trigger.job, _("Checking the data"))
            trigger.refresh_from_db()
            if trigger.run and claim(trigger.run.job):  # or else a server's worker has it
                trigger.run.job.refresh_from_db()
                _follow(trigger.run.job, _("Training"))
        if retraining.closed_test and (test := start_if_untested(project=project, claimed=True)):
            _follow(test.job, _("Closed test"))
    if ranking := rank_if_due(project=project, claimed=True):
        _follow(ranking.job, _("Ordering the documents"))


def order(arguments: Namespace) -> None:
    project = find_project(arguments.project)
    if arguments.by is not None:
        if arguments.by not in Assignment.Order.values:
            raise Refusal(unknown_choice("--by", arguments.by, Assignment.Order.values))
        change_assignment(project=project, order=arguments.by)
        sweep()
        if ranking := rank_if_due(project=project, now=True, claimed=True):
            _follow(ranking.job, _("Ordering the documents"))
    told = describe_order(project)
    if arguments.json:
        show_json(told)
        return
    show(_("Handed out:") + f" {Assignment.Order(told['order']).label}")
    if told["status"] == Job.Status.SUCCEEDED:
        show(_("Model %(model)s has ordered the waiting documents (%(waiting)s).") % told)
    if count := told["unranked"]:
        unread = _("Documents that come at random, until a model has read them: %(count)s.")
        show(unread % {"count": count})
    for error in told["errors"]:
        show(error["detail"])


def closed_test(arguments: Namespace) -> None:
    project = find_project(arguments.project)
    asked = given(arguments, ["model", "confidence"])
    _follow(start_closed_test(project=project, claimed=True, **asked).job, _("Closed test"))
    told = describe_closed_test(project)
    if arguments.json:
        show_json(told)
        return
    read = _(
        "Model %(model)s read the unreviewed documents (%(documents)s). "
        "Corrections: %(corrections)s."
    )
    show(read % told)
    if told["waiting"]:
        show(_("No label has changed. The corrections wait on the Review page."))


def _follow(job: Job, title: str) -> None:
    def show_share() -> None:
        if job.progress.get("documents"):
            update(job.progress["done"] / job.progress["documents"])

    with showing(title) as update:
        run_here(job, show_share)
