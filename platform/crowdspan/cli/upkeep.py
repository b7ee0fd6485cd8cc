"""`doctor`, `backup`, `restore` and `prune`."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from annotate.messages import Message, Refusal
from annotate.wording import worded, worded_json
from crowdspan.cli.output import check_not_own, name_of, say, show, show_json, show_table
from crowdspan.cli.parsing import Commands, add_command, find_project
from crowdspan.cli.progress import showing
from crowdspan.upkeep import backup, counters, environment, migrating, prune, restore
from crowdspan.upkeep.doctor import examine, findings


def add_commands(commands: Commands) -> None:
    summary = _("try each part of this install, and say what to do")
    add = add_command(commands, "doctor", doctor, summary, project=False).add_argument
    add(
        "--recount", action="store_true", help=_("first rebuild documents' counters that are wrong")
    )

    summary = _("write everything to one file, while the server runs")
    add = add_command(commands, "backup", back_up, summary, project=False).add_argument
    add("-o", "--output", type=Path, required=True, metavar="PATH", help=_("the file to write"))

    summary = _("fill an empty install from a backup")
    add = add_command(commands, "restore", restore_backup, summary, project=False).add_argument
    add("path", type=Path, metavar="PATH", help=_("the backup"))
    add("--dry-run", action="store_true", help=_("only check that the backup is whole"))

    summary = _("remove old models, and files that nothing needs")
    add = add_command(commands, "prune", prune_old, summary, project=False).add_argument
    add("project", nargs="?", metavar="PROJECT", help=_("only this project's models"))
    keep = _("spare each project's newest N models (default: %s)") % prune.KEEP
    add("--keep", type=int, default=prune.KEEP, metavar="N", help=keep)
    add("--older-than", type=int, default=0, metavar="DAYS", help=_("spare younger models too"))
    add("--dry-run", action="store_true", help=_("only list what would go"))


def doctor(arguments: Namespace) -> None:
    if arguments.recount and not environment.forgotten():
        migrating.migrate(lambda notice: say(notice.render(_)))
        counters.recount()
    titles = {
        findings.OK: _("ok"),
        findings.WARNING: _("warning"),
        findings.FAULT: _("FAULT"),
        findings.SKIPPED: _("skipped"),
    }
    checks = []
    for name, found in examine():
        checks.append({"check": name, **found._asdict()})
        if not arguments.json:
            show(f"{name:11} {titles[found.status]:8} {found.detail}")
            if found.advice:
                show(f"{'':11} → {found.advice}")
    faults = [check["check"] for check in checks if check["status"] == findings.FAULT]
    if arguments.json:
        show_json({"ok": not faults, "checks": checks})
    if faults:
        raise Refusal(Message("faults", "These checks failed: %(names)s", names=", ".join(faults)))


def back_up(arguments: Namespace) -> None:
    path = arguments.output
    _check_target(path)
    with _working_on(path, _("Backing up")) as progress:
        manifest = backup.back_up(path=path, progress=progress)
    told = {"path": name_of(path), "bytes": path.stat().st_size, **backup.describe_backup(manifest)}
    done = _("Wrote %(path)s (%(size)s).") % {**told, "size": filesizeformat(told["bytes"])}
    _report(arguments, told, done, [])


def restore_backup(arguments: Namespace) -> None:
    with _working_on(arguments.path, _("Restoring")) as progress:
        manifest, notices = restore.restore(
            path=arguments.path, dry_run=arguments.dry_run, progress=progress
        )
    told = {"dry_run": arguments.dry_run, **backup.describe_backup(manifest)}
    done = _("The backup of %s is whole.") if arguments.dry_run else _("Restored the backup of %s.")
    _report(arguments, told, done % f"{manifest.created[:19].replace('T', ' ')} UTC", notices)


def prune_old(arguments: Namespace) -> None:
    pruned = prune.prune(
        project=None if arguments.project is None else find_project(arguments.project),
        keep=arguments.keep,
        days=arguments.older_than,
        dry_run=arguments.dry_run,
    )
    for notice in worded(pruned.notices):
        say(notice)
    size = sum(file["bytes"] for file in pruned.files)
    if arguments.json:
        notices = [worded_json(notice.to_json()) for notice in pruned.notices]
        show_json({**vars(pruned), "notices": notices, "bytes": size, "dry_run": arguments.dry_run})
        return
    if pruned.models:
        show_table([_("Project"), _("Model")], [list(model.values()) for model in pruned.models])
    if pruned.files:
        rows = [(file["path"], filesizeformat(file["bytes"])) for file in pruned.files]
        show_table([_("File"), _("Size on this machine")], rows)
    told: dict[str, Any] = {"models": len(pruned.models), "predictions": pruned.predictions}
    told |= {"files": len(pruned.files), "size": filesizeformat(size)}
    show(_("Models: %(models)s. Predictions: %(predictions)s. Files: %(files)s (%(size)s).") % told)
    if arguments.dry_run:
        show(_("Nothing was removed."))


def _check_target(path: Path) -> None:
    if str(path) == "-":  # or `-o - > monday.zip` would keep only the message that it worked
        raise Refusal(Message("no_stdout", "A backup cannot go to standard output. Name a file."))
    check_not_own(path, whole_home=True)
    if not path.resolve().parent.is_dir():
        raise Refusal(Message("no_folder", "Its folder does not exist.").at(name_of(path)))


@contextmanager
def _working_on(path: Path, title: str) -> Iterator[backup.Progress]:
    stages = {"checking": _("Checking the backup"), "tables": _("Tables"), "files": _("Files")}
    try:
        with showing(title) as update:
            yield lambda stage, share: update(share, stages[stage])
    except Refusal as refusal:
        own = ("not_empty", "database_too_new", "nothing_to_back_up")  # not about the file
        causes = (m if m.code in own else m.at(name_of(path)) for m in refusal.messages)
        raise Refusal(*causes) from refusal


def _report(arguments: Namespace, told: dict[str, Any], done: str, notices: list[Message]) -> None:
    for name in told["missing"]:
        say(_("The install had lost %s, so the backup lacks it.") % name)
    for notice in worded(notices):
        say(notice)
    if arguments.json:
        show_json({**told, "notices": [worded_json(notice.to_json()) for notice in notices]})
        return
    show(done)
    counts = _(
        "Projects: %(projects)s. Documents: %(documents)s. Answers: %(answers)s. "
        "Models: %(models)s."
    )
    show(counts % told)
