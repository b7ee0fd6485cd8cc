"""Checks of this machine, and of its settings."""

import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

from django.conf import settings
from django.core import checks
from django.core.checks.security.base import SECRET_KEY_MIN_LENGTH
from django.db import connection
from django.template.defaultfilters import filesizeformat
from django.utils.translation import gettext as _

from annotate.wording import joined, worded
from crowdspan.upkeep import environment
from crowdspan.upkeep.doctor.findings import FAULT, OK, SKIPPED, WARNING, Finding

LEAST, COMFORTABLE = 100 * 2**20, 2**30  # free bytes
TORCH = """
import torch
device = "cuda" if torch.cuda.is_available() else "cpu"
ones = torch.ones(8, 8, device=device)
assert (ones @ ones).sum().item() == 512
print(torch.__version__, torch.cuda.get_device_name() if device == "cuda" else "CPU")
"""


def disk() -> Finding:
    free, database = shutil.disk_usage(settings.HOME).free, Path(connection.settings_dict["NAME"])
    # A migration copies a table, after a backup.
    size = database.stat().st_size if connection.vendor == "sqlite" and database.exists() else 0
    detail = _("Free under CROWDSPAN_HOME: %s.") % filesizeformat(free)
    if free >= max(COMFORTABLE, 2 * size):
        return Finding(OK, detail)
    advice = _("Run “crowdspan prune”, or give it more room.")
    return Finding(FAULT if free < LEAST else WARNING, detail, advice)


def home() -> Finding:
    folder = settings.HOME
    for path in (folder, *sorted(folder.iterdir())):
        if path.name != "lost+found" and not os.access(path, os.R_OK | os.W_OK) and path.exists():
            advice = _("Run crowdspan as its owner, or change its owner.")
            return Finding(FAULT, _("This user cannot write to %s.") % path, advice)
    if (mode := stat.S_IMODE(folder.stat().st_mode)) & 0o007:
        told = _("Every user of this machine can enter %(path)s (mode %(mode)o).")
        advice = _("Run “chmod 700” on it.")
        return Finding(WARNING, told % {"path": folder, "mode": mode}, advice)
    return Finding(OK, _("%s is private and writable.") % folder)


def variables() -> Finding:
    forgotten = environment.forgotten()
    if found := forgotten + environment.misspellings():
        advice = _("Check the environment variables.")
        return Finding(FAULT if forgotten else WARNING, joined(worded(found)), advice)
    return Finding(OK, _("None seems to be misspelt or forgotten."))


def address() -> Finding:
    if not settings.PUBLIC_URL:
        return Finding(SKIPPED, _("CROWDSPAN_URL is not set, so only this machine is served."))
    if not settings.HTTPS:
        return Finding(
            WARNING,
            _("CROWDSPAN_URL is plain HTTP, so passwords and tokens travel in the clear."),
            _("Put a proxy that does TLS in front, and give its https address."),
        )
    return Finding(OK, _("CROWDSPAN_URL is an https address."))


def deploy() -> Finding:
    if settings.DEBUG:
        return Finding(FAULT, _("Pages show tracebacks."), _("Unset CROWDSPAN_DEBUG."))
    if not settings.HTTPS:
        return Finding(SKIPPED, _("It is only for an https address."))
    found = checks.run_checks(include_deployment_checks=True)
    if found := [m for m in found if m.level >= checks.WARNING and not m.is_silenced()]:
        return Finding(
            FAULT if any(message.is_serious() for message in found) else WARNING,
            " ".join(f"{message.id}: {message.msg}" for message in found),
            _("Check the environment variables."),
        )
    return Finding(OK, _("Django's deployment checks pass."))


def secret_key() -> Finding:
    if len(settings.SECRET_KEY) < SECRET_KEY_MIN_LENGTH:
        return Finding(
            WARNING,
            _("The secret key has fewer than %s characters.") % SECRET_KEY_MIN_LENGTH,
            _("Set CROWDSPAN_SECRET_KEY to a longer, random one. That signs everyone out."),
        )
    if settings.OWN_KEY_IN_CLUSTER:
        return Finding(
            WARNING,
            _("This machine has a key of its own, so another would not know its sessions."),
            _("Set CROWDSPAN_SECRET_KEY everywhere to what the file secret-key holds."),
        )
    if os.environ.get("CROWDSPAN_SECRET_KEY"):
        return Finding(OK, _("CROWDSPAN_SECRET_KEY is set."))
    return Finding(OK, _("It is kept in CROWDSPAN_HOME."))


def torch() -> Finding:
    """In a process of its own, since a broken driver can take that down."""
    command = [sys.executable, "-P", "-c", TORCH]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    if ended.returncode:
        raise OSError(ended.stderr.strip().rpartition("\n")[2] or ended.returncode)
    number, device = ended.stdout.splitlines()[-1].split(" ", 1)
    detail = _("torch %(version)s computes on: %(device)s.") % {"version": number, "device": device}
    if device == "CPU" and Path("/dev/nvidiactl").exists():
        advice = _("This machine has an NVIDIA driver. Install a CUDA build of torch that fits it.")
        return Finding(WARNING, detail, advice)
    return Finding(OK, detail)
