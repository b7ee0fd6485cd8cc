"""Parsing the command line, and turning refusals into messages."""

import os
from collections.abc import Sequence
from importlib.metadata import version

from django.core.exceptions import ValidationError
from django.db import DatabaseError
from django.utils import translation
from django.utils.translation import gettext as _

from annotate.imports.recovery import finish_interrupted
from annotate.messages import Refusal
from annotate.spans.checks import check_storable
from annotate.wording import joined, worded
from crowdspan.cli import (
    ON_FILES,
    accounts,
    crossfit,
    dictionary,
    exporting,
    importing,
    models,
    noise,
    payments,
    report,
    reports,
    serve,
    splits,
    upkeep,
    vectors,
)
from crowdspan.cli.archived import check_open
from crowdspan.cli.help import Overview, Parser
from crowdspan.cli.output import say
from crowdspan.upkeep import environment
from crowdspan.upkeep.migrating import migrate

# These need no database, or take it as it is.
NOT_MIGRATING = ("noise", "vectors", "backup", "restore", "doctor")


def build_parser() -> Overview:
    parser = Overview(
        prog="crowdspan",
        description=_("Turn a crowd's entity labels into a trustworthy corpus and a served model."),
    )
    parser.add_argument("--version", action="version", version=version("crowdspan"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND", parser_class=Parser)
    parser.commands = commands.choices
    for module in (
        serve,
        report,
        importing,
        exporting,
        reports,
        payments,
        splits,
        dictionary,
        models,
        crossfit,
        vectors,
        noise,
        accounts,
        upkeep,
    ):
        module.add_commands(commands)
    return parser


def dispatch(argv: Sequence[str]) -> int:
    names = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    locale = next(filter(None, map(os.environ.get, names)), "")
    with translation.override("zh-hans" if locale.startswith("zh") else "en"):
        arguments = build_parser().read(argv)
        try:
            for name, value in vars(arguments).items():
                if isinstance(value, str):
                    check_storable(value, name)
            if argv[0] not in (*ON_FILES, "doctor"):
                _check_environment()
            if argv[0] not in NOT_MIGRATING:
                migrate(lambda notice: say(notice.render(_)))
            if "project" in arguments:
                finish_interrupted()  # no command may see half of an import that was killed
                check_open(arguments)
            arguments.run(arguments)
            return 0
        except Refusal as refusal:
            causes = worded(refusal.messages)
        except ValidationError as error:
            causes = [f"{name}: {joined(texts)}" for name, texts in error.message_dict.items()]
        except DatabaseError as error:
            causes = [_("The database cannot be used: %s") % " ".join(str(error).split())]
        for cause in causes:
            say(f"crowdspan: {cause}")
        return 1


def _check_environment() -> None:
    for notice in worded(environment.misspellings()):
        say(notice)
    if forgotten := environment.forgotten():
        raise Refusal(*forgotten)
