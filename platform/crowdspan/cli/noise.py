"""`noise`."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from django.utils.translation import gettext as _

from annotate.formats import native
from annotate.formats.intake import File, Intake
from annotate.formats.options import Reading
from annotate.messages import Message, Refusal
from annotate.quality.kinds import KINDS
from annotate.quality.noise import CONCENTRATION, PAPER_TOTAL, add_noise, paper_rates
from annotate.spans.tokens import UNITS
from annotate.wording import figure, worded
from crowdspan.cli.importing import add_reading, say_files
from crowdspan.cli.output import name_of, say, show, show_json, show_table, write_file
from crowdspan.cli.parsing import Commands, add_command, flags, given
from crowdspan.cli.progress import showing

JSONL = ("", ".jsonl", ".ndjson")


def add_commands(commands: Commands) -> None:
    summary = _("add the five kinds of label noise to a clean corpus")
    parser = add_command(commands, "noise", noise, summary, project=False)
    add_file_arguments(parser, _("native JSONL, gzipped if it ends in .gz"))
    add = parser.add_argument
    total = _(
        "errors for each clean span, in the DCNER paper's proportions "
        "(default: %s, unless a kind's rate is given)"
    )
    add("--total", type=float, metavar="RATE", help=total % PAPER_TOTAL)
    for kind in KINDS:
        flag = "--" + kind.replace("_", "-")
        add(flag, type=float, metavar="RATE", help=_("errors of this kind for each clean span"))
    concentration = _(
        "the share of an error-prone mention's occurrences that go wrong; "
        "0 scatters the errors (default: %(default)s)"
    )
    add("--concentration", type=float, default=CONCENTRATION, metavar="SHARE", help=concentration)


def add_file_arguments(parser: ArgumentParser, written: str) -> None:
    """Of a command that makes one file from others, with no project."""
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="FILE", help=_("in any format that import reads"))
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=written)
    add("--unit", choices=UNITS, default="auto", help=_("what a token is (default: auto)"))
    seed = _("the same seed repeats a run (default: %(default)s)")
    add("--seed", type=int, default=1, metavar="N", help=seed)
    add_reading(parser)


def check_named(output: Path) -> None:
    """`export -o -` prints, so nobody expects a file of that name."""
    if str(output) == "-":
        raise Refusal(Message("no_stdout", "This command writes only to a file. Name one with -o."))


def intake_of(arguments: Namespace) -> Intake:
    check_named(arguments.output)
    for path in arguments.paths:
        if path.exists() and arguments.output.exists() and path.samefile(arguments.output):
            cause = Message("output_is_input", "The output would replace this input file.")
            raise Refusal(cause.at(name_of(path)))
    files = [File(path, name_of(path)) for path in arguments.paths]
    return Intake(
        files, replace(flags(Reading, arguments), files_are=arguments.files_are or "parts")
    )


def say_what_was_read(intake: Intake) -> None:
    say_files(intake.files)
    for notice in worded(intake.notices):
        say(notice)


def noise(arguments: Namespace) -> None:
    if Path(arguments.output.name.lower().removesuffix(".gz")).suffix not in JSONL:
        cause = Message("not_jsonl", "The output is native JSONL. End its name in .jsonl.")
        raise Refusal(cause.at(name_of(arguments.output)))
    rates = given(arguments, list(KINDS))
    if arguments.total is not None or not rates:
        rates = paper_rates(**given(arguments, ["total"])) | rates
    intake = intake_of(arguments)
    with showing(_("Adding noise")):
        records = [placed.record for placed in intake.documents().values()]
        intake.faults.refuse_if_any()
        noised = add_noise(
            records, rates=rates, **given(arguments, ["concentration", "unit", "seed"])
        )
        write_file(arguments.output, (native.write(record).encode() for record in noised.records))
    say_what_was_read(intake)
    report, details = noised.report, worded(noised.notices)
    for detail in details:
        say(detail)
    if arguments.json:
        notices = [
            {"code": notice.code, "detail": detail}
            for notice, detail in zip(noised.notices, details, strict=True)
        ]
        show_json({"path": name_of(arguments.output), **report, "notices": notices})
        return
    show_table(
        [_("Kind"), _("Rate asked for"), _("Rate reached"), _("Errors"), _("Mentions")],
        [[kind, *row.values()] for kind, row in report["kinds"].items()],
    )
    show(
        _("Documents: %(documents)s. Clean spans: %(spans)s. F1 of the noisy labels: %(f1)s.")
        % {**report, "f1": figure(report["f1"])}
    )
