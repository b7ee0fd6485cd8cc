"""Titles for the values of training options, and for how a try at retraining went."""

from django.utils.translation import gettext_lazy as _

from crowdspan.jobs.models import Job

TITLES = {
    "answers": _("every answer"),
    "vote": _("the vote"),
    "consensus": _("the consensus"),
    "noisy": _("noisy"),
    "clean": _("clean"),
    "default": _("Default: sized to the corpus"),
    "paper": _("Paper: the published settings"),
    "baseline": _("Baseline: fixed, for timing"),
    "auto": _("A GPU if there is one"),
    "features": _("Tokens with bigrams, shapes and affixes"),
    "tokens": _("Tokens alone"),
    "frozen": _("Frozen"),
    "tuned": _("Fine-tuned"),
    "none": _("None"),
    "trusted": _("Trusted mentions"),
    "dictionary": _("The dictionary"),
    "both": _("Trusted mentions and the dictionary"),
    "no-adversary": _("without the adversary"),
    "no-label-embedding": _("without the label embedding"),
    "no-distillation": _("without distillation"),
    "two-high": _("with two high-density networks"),
    "two-low": _("with two low-density networks"),
    "cpu": "CPU",
    "cuda": "CUDA",
}
TRY_STATUSES = {**dict(Job.Status.choices), "refused": _("Refused"), "skipped": _("Nothing new")}
