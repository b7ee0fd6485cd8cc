"""`train` and `models`."""

from argparse import BooleanOptionalAction, Namespace
from dataclasses import replace
from os.path import isdir
from pathlib import Path
from statistics import fmean
from typing import Any

from django.utils.translation import gettext as _

from annotate.models import Project
from annotate.wording import figure
from crowdspan.cli import judging, loop, predicting
from crowdspan.cli.jobs import add_place, check_succeeded, is_here, see_through
from crowdspan.cli.output import name_of, say, show, show_json, show_table
from crowdspan.cli.parsing import Commands, add_command, find_project
from crowdspan.cli.progress import showing
from learning.forecasts import describe_forecast, inventory_of
from learning.models import Run
from learning.ner.options import METHODS, Options, add_arguments, from_arguments
from learning.ner.vectors import check_vectors
from learning.runs import all_runs, describe, rehearse_run, start_run
from learning.series import describe_series, seeds_of
from learning.vectors import add_vectors
from learning.versions import activate_model, describe_model, find_model


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "train", train, _("train a model, and wait for it"))
    add_arguments(parser, _)
    serving = _("serve the model whatever its score, or do not (default: if it is no worse on dev)")
    parser.add_argument("--activate", action=BooleanOptionalAction, help=serving)
    rehearsal = _("say what it would do and about how long that would take, and train nothing")
    parser.add_argument("--dry-run", action="store_true", help=rehearsal)
    several = _("train with this many seeds, counting up from --seed, and give their spread")
    parser.add_argument("--seeds", type=int, default=1, metavar="N", help=several)
    add_place(parser)

    parser = add_command(commands, "models", models, _("list a project's models, or roll back"))
    parser.add_argument("--activate", type=int, metavar="ID", help=_("serve this model"))

    predicting.add_commands(commands)
    judging.add_commands(commands)
    loop.add_commands(commands)


def train(arguments: Namespace) -> None:
    project, options = find_project(arguments.project), from_arguments(arguments)
    if options.transformer and isdir(options.transformer):  # noqa: PTH112, as it never raises
        options = replace(options, encoder=name_of(Path(options.transformer).resolve()))
    here = is_here(arguments)
    if arguments.dry_run:
        _rehearse(project, options, here=here, seeds=arguments.seeds, as_json=arguments.json)
        return
    options = replace(options, vectors=stored_vectors(project, options.vectors))
    with showing(_("Checking the data")):
        run = start_run(
            project=project,
            options=options,
            activate=arguments.activate,
            operator=True,
            claimed=here,
            seeds=arguments.seeds,
        )
    foretold = describe_forecast(options, inventory_of(project), here=here, seeds=arguments.seeds)
    for step in foretold["plan"]:
        say(step["detail"])
    _follow(seeds_of(run), here=here)

    described = {**describe(all_runs().get(pk=run.pk)), "seeds": describe_series(run)}
    for notice in described["notices"]:
        say(notice["detail"])
    if arguments.json:
        show_json(described)
        return
    if described["seeds"]:
        _show_seeds(described["seeds"])
        return
    show(_("Model %(model)s, trained on %(device)s in %(seconds).0f s.") % described)
    if described["speedups"]:
        show(_("Fast paths: %s") % ", ".join(described["speedups"]))
    show_table(
        ["", _("Precision"), _("Recall"), "F1"],
        [
            [split, *(described[split][key] for key in ("precision", "recall", "f1"))]
            for split in ("dev", "test")
            if described[split]
        ],
    )
    show(described["activation"]["detail"])
    if not described["active"]:
        show(_("Serve it with: crowdspan models %(project)s --activate %(model)s") % described)


def _show_seeds(series: dict[str, Any]) -> None:
    keys = ("dev_f1", "test_f1")
    rows = [
        [run["seed"], run["model"], *(run[key] for key in keys), _("Active") * run["active"]]
        for run in series["runs"]
    ]
    for title, part in ((_("Mean"), "mean"), (_("Standard deviation"), "sd")):
        rows.append([title, "", *(series[key][part] for key in keys), ""])
    show_table([_("Seed"), _("Model"), _("Dev F1"), _("Test F1"), ""], rows)


def _rehearse(project: Project, options: Options, *, here: bool, seeds: int, as_json: bool) -> None:
    if options.vectors:  # not kept, as a real run would
        check_vectors(Path(options.vectors))
    told = rehearse_run(
        project=project,
        options=replace(options, vectors=None),
        operator=True,
        here=here,
        seeds=seeds,
    )
    told["options"]["vectors"] = options.vectors and Path(options.vectors).name
    if as_json:
        show_json(told)
        return
    show(_(METHODS[options.method].summary))
    for step in told["plan"]:
        show(step["detail"])
    show(_("It can run. Nothing was trained."))


def _follow(runs: list[Run], *, here: bool) -> None:
    """With a line for each epoch."""
    jobs, shown = [run.job for run in runs], dict.fromkeys(runs, 0)
    doing = {
        "crossfit": _("Looking for wrong labels…"),
        "reading": _("The encoder is reading the texts…"),
        "comparing": _("Comparing it with the active model…"),
    }

    def show_epochs() -> None:
        for run in runs:
            seed = _("Seed %s: ") % run.options["seed"] if runs[1:] else ""
            for point in run.job.progress.get("curve", [])[shown[run] :]:
                shown[run] += 1
                figures = {key: figure(point[key]) for key in ("loss", "dev_f1")}
                line = _("%(stage)s, epoch %(epoch)s: loss %(loss)s, dev F1 %(dev_f1)s")
                say(seed + line % (point | figures))
        now = [job.progress.get("now", {}) for job in jobs]
        stage = next(
            (n.get("stage") for n, j in zip(now, jobs, strict=True) if not j.has_ended), ""
        )
        update(fmean(n.get("done", 0) for n in now) or None, doing.get(stage))

    with showing(_("Training")) as update:
        see_through(jobs, show_epochs, here=here, mine=jobs[0] if here else None)
    check_succeeded(jobs)


def stored_vectors(project: Project, file: str | None) -> str | None:
    """The name under which the project now keeps the file."""
    return (
        add_vectors(project=project, path=Path(file), name=Path(file).name).name if file else None
    )


def models(arguments: Namespace) -> None:
    project = find_project(arguments.project)
    if arguments.activate is not None:
        activate_model(model=find_model(project, arguments.activate))
    described = [describe_model(model) for model in project.trained_models.order_by("-version")]
    if arguments.json:
        show_json({"models": described})
    else:
        show_table([_("Model"), _("Method"), _("Dev F1"), _("Test F1"), ""], map(_row, described))


def _row(model: dict[str, Any]) -> list[Any]:
    scores = [model[split] and model[split]["f1"] for split in ("dev", "test")]
    return [model["model"], model["method"], *scores, _("Active") if model["active"] else ""]
