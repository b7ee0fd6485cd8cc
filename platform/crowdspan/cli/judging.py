"""`judge`, `curve` and `download`."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from annotate.messages import Refusal
from annotate.models import Project
from annotate.quality.judging.growth import SHARES
from annotate.spans.records import HELD_OUT
from annotate.wording import KINDS, figure
from crowdspan.cli.jobs import run_here
from crowdspan.cli.noise import check_named
from crowdspan.cli.output import name_of, say, show, show_json, show_table, write_file
from crowdspan.cli.parsing import Commands, add_command, find_project, flags
from crowdspan.cli.progress import showing
from learning.curves import (
    CurveOptions,
    check_curve,
    curve_minutes,
    curves_of,
    describe_curve,
    start_curve,
)
from learning.downloads import archive_name, three_lines, write_model
from learning.forecasts import inventory_of
from learning.judgements import Comparison, Judgement
from learning.ner.options import bad_number
from learning.versions import find_model

CONTEXT = 15  # characters on each side of a span
MOST_EXAMPLES = 10**6


def add_commands(commands: Commands) -> None:
    summary = _("score a model with intervals, show its errors, or compare it with another")
    add = _for_a_model(add_command(commands, "judge", judge, summary)).add_argument
    add("--against", type=int, metavar="ID", help=_("compare it with this model"))
    add("--split", choices=HELD_OUT, default="dev", help=_("what to score it on (default: dev)"))
    examples = _("errors of each kind, or texts that differ (default: %(default)s)")
    add("--examples", type=int, default=3, metavar="N", help=examples)

    summary = _("find out whether more labels, or more review, would help")
    add = add_command(commands, "curve", curve, summary).add_argument
    repeats = _("runs at each point, from 2 to 5 (default: %(default)s)")
    add("--repeats", type=int, default=CurveOptions.repeats, metavar="N", help=repeats)
    add("--epochs", type=int, metavar="N", help=_("train each network for at most N epochs"))
    seed = _("the same seed repeats a run (default: %(default)s)")
    add("--seed", type=int, default=CurveOptions.seed, metavar="N", help=seed)
    add("--device", help=_("cpu, cuda, or auto: CUDA when present"))
    add("--dry-run", action="store_true", help=_("say about how long it would take, and stop"))

    summary = _("write a model as one archive, which Python loads without the server")
    add = _for_a_model(add_command(commands, "download", download, summary)).add_argument
    add("-o", "--output", type=Path, metavar="PATH", help=_("default: PROJECT-ID.zip"))


def _for_a_model(parser: ArgumentParser) -> ArgumentParser:
    told = _("the model (default: the active one)")
    parser.add_argument("--model", type=int, metavar="ID", help=told)
    return parser


def judge(arguments: Namespace) -> None:
    if causes := list(bad_number("--examples", most := arguments.examples, 0, MOST_EXAMPLES)):
        raise Refusal(*causes)
    project = find_project(arguments.project)
    model = find_model(project, arguments.model)
    with showing(_("Scoring")) as update:
        if arguments.against is None:
            judged = Judgement(model, arguments.split, update)
            chosen = [error for kind in KINDS for error in judged.errors(kind)[:most]]
            told = {**judged.describe(), "errors": [judged.describe_error(*e) for e in chosen]}
        else:
            other = find_model(project, arguments.against)
            compared = Comparison(model, other, arguments.split, update)
            texts = [compared.describe_text(*row) for row in compared.differing[:most]]
            told = {**compared.describe(), "texts": texts}
    for notice in told["notices"]:
        say(notice["detail"])
    if arguments.json:
        show_json(told)
        return
    (_show_judgement if arguments.against is None else _show_comparison)(told)


def _show_judgement(told: dict[str, Any]) -> None:
    show(_("Model %(model)s on %(split)s. Documents: %(documents)s.") % told)
    rows = [*told["labels"].items(), (_("Overall"), told)]
    rows += zip(
        (_("Seen in training"), _("Not seen in training")), told["mentions"].values(), strict=True
    )
    show_table(
        ["", _("Spans"), _("Precision"), _("Recall"), "F1", _("Interval") + " (95%)"],
        [
            [name, *(row[key] for key in ("support", "precision", "recall", "f1")), _ends(row)]
            for name, row in rows
        ],
    )
    show(_("Calibration error of its confidences: %s") % figure(told["reliability"]["error"]))
    for kind, count in told["kinds"].items():
        show()
        show(f"{KINDS[kind][0]}: {count}")
        for error in (error for error in told["errors"] if error["kind"] == kind):
            text, found, expected = error["text"], error["predicted"], error["expected"]
            near = found or expected
            ends = max(0, near["start"] - CONTEXT), near["end"] + CONTEXT
            right = (
                _drawn(text, [expected], expected["start"], expected["end"]) if expected else "–"
            )
            show(f"  {_drawn(text, [found] * bool(found), *ends)}  →  {right}  ×{error['times']}")


def _show_comparison(told: dict[str, Any]) -> None:
    show(_("Models %(model)s and %(against)s on %(split)s. Documents: %(documents)s.") % told)
    ours, theirs = (_("Model") + f" {told[key]}" for key in ("model", "against"))
    show_table(
        ["", _("Spans"), ours, theirs, _("Difference in F1"), _("Interval") + " (95%)"],
        [
            [name, *(row[key] for key in ("support", "f1", "other_f1", "difference")), _ends(row)]
            for name, row in [*told["labels"].items(), (_("Overall"), told)]
        ],
    )
    show(told["verdict"]["detail"])
    for one in told["texts"]:
        show()
        for title, key in (
            (_("The labels say"), "expected"),
            (ours, "spans"),
            (theirs, "other_spans"),
        ):
            show(f"{title}: {_drawn(one['text'], one[key], 0, len(one['text']))}")


def _ends(row: dict[str, Any]) -> str | None:
    return row["interval"] and " … ".join(map(figure, row["interval"]))


def _drawn(text: str, spans: list[dict[str, Any]], start: int, end: int) -> str:
    """`张三在[北京|LOC]`"""
    marks = [(span["start"], 1, "[") for span in spans]
    marks += [(span["end"], 0, f"|{span['label']}]") for span in spans]
    pieces = []
    for at, _order, mark in sorted(marks):
        pieces += [text[start:at], mark]
        start = at
    return "".join(pieces) + text[start:end]


def curve(arguments: Namespace) -> None:
    project, options = find_project(arguments.project), flags(CurveOptions, arguments)
    project.check_open()
    if arguments.dry_run:
        check_curve(project, options, here=True)
        if arguments.json:
            show_json({"minutes": _minutes(project, options)})
        else:
            show(_("It will take about %(count)s min.") % {"count": _minutes(project, options)})
        return
    started = start_curve(project=project, options=options, claimed=True)
    job = started.job
    say(_("It will take about %(count)s min.") % {"count": _minutes(project, options)})
    with showing(_("Drawing the learning curve")) as update:
        run_here(job, lambda: update(job.progress.get("done")))
    told = describe_curve(curves_of(project).get(pk=started.pk))
    for notice in told["notices"]:
        say(notice["detail"])
    if arguments.json:
        show_json(told)
        return
    for series, title in zip(SHARES, (_("Labelled texts"), _("Trusted texts")), strict=True):
        if points := told[series]["points"]:
            rows = [[p["texts"], p["f1"], " ".join(map(figure, p["runs"]))] for p in points]
            show_table([title, _("Dev F1"), _("Each repeat")], rows)
        show(told[series]["advice"]["detail"])


def _minutes(project: Project, options: CurveOptions) -> int:
    return curve_minutes(options, inventory_of(project), here=True)


def download(arguments: Namespace) -> None:
    model = find_model(find_project(arguments.project), arguments.model)
    path = arguments.output or Path(archive_name(model))
    check_named(path)
    if path.is_dir():
        path /= archive_name(model)
    with TemporaryFile(dir=settings.HOME) as file:
        write_model(model, file)
        size = file.tell()
        file.seek(0)
        write_file(path, iter(partial(file.read, 2**20), b""))
    if arguments.json:
        show_json({"model": model.version, "path": name_of(path), "bytes": size})
        return
    say(
        _("Wrote model %(model)s to %(path)s. In Python:")
        % {"model": model.version, "path": name_of(path)}
    )
    for line in three_lines(name_of(path)).splitlines():
        say(f"  {line}")
