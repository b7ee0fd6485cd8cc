import uuid
from pathlib import Path

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from annotate.models import Document, Project
from crowdspan.jobs.models import Job
from learning.loop import models as loop  # noqa: F401, so that Django finds them


class Snapshot(models.Model):
    """A project's texts and labels, frozen in a file that is named by its hash."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="snapshots")
    sha256 = models.CharField(max_length=64)  # of the file before compression
    unit = models.CharField(max_length=10)
    labels = models.JSONField()  # [name, id] in order: the names that its models know
    documents = models.PositiveIntegerField()
    data_version = models.PositiveBigIntegerField()
    created = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.sha256[:12]

    @property
    def path(self) -> Path:
        return settings.HOME / "snapshots" / f"{self.sha256}.jsonl.gz"


class Vectors(models.Model):
    """A file of pretrained vectors that the project's runs may start from."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="vectors")
    name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_vectors_file")]

    def __str__(self) -> str:
        return self.name


class Run(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    job = models.OneToOneField(Job, models.PROTECT, related_name="run")
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, related_name="runs")
    options = models.JSONField()  # `vectors` is a name here
    vectors_sha256 = models.CharField(max_length=64, blank=True)
    # Frozen with the snapshot, and in its label names.
    dictionary = models.JSONField(default=list)
    decisions = models.JSONField(default=dict)
    activate = models.BooleanField(null=True)  # None: only if it is no worse on dev
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return f"run {self.pk}"


class Crossfit(models.Model):
    """A run for out-of-fold predictions. The project has those of the last that succeeded."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="crossfits")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, related_name="+")
    options = models.JSONField()  # `vectors` is a name here
    vectors_sha256 = models.CharField(max_length=64, blank=True)
    decisions = models.JSONField()  # by mention, frozen with the snapshot and in its label names
    result = models.JSONField(default=dict)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return f"crossfit {self.pk}"


class Curve(models.Model):
    """A learning curve: many runs on shares of one snapshot, none of which keeps its model."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="curves")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, related_name="+")
    options = models.JSONField()
    result = models.JSONField(default=dict)  # until it succeeds: the runs that have `finished`
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return f"curve {self.pk}"


class KeptManager(models.Manager["TrainedModel"]):
    def get_queryset(self) -> models.QuerySet["TrainedModel"]:
        return super().get_queryset().filter(pruned=None)


class TrainedModel(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="trained_models")
    run = models.OneToOneField(Run, models.RESTRICT, related_name="trained_model")
    version = models.PositiveIntegerField()  # from 1 in each project; its id for users
    key = models.UUIDField(default=uuid.uuid4, unique=True)
    result = models.JSONField()  # scores, device, time and notices
    active = models.BooleanField(default=False)
    created = models.DateTimeField(default=timezone.now)
    # Its files are gone. The row stays for its run's scores, and to hold its version.
    pruned = models.DateTimeField(null=True)

    kept = KeptManager()  # the first, and so what `project.trained_models` lists
    objects = models.Manager["TrainedModel"]()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "version"], name="one_model_per_version"),
            models.UniqueConstraint(
                fields=["project"], condition=Q(active=True), name="one_active_model"
            ),
        ]

    def __str__(self) -> str:
        return f"model {self.version}"

    @property
    def folder(self) -> Path:
        return settings.HOME / "models" / self.key.hex

    @property
    def has_transformer(self) -> bool:
        return bool(self.result.get("encoder_mode"))


class Exposure(models.Model):
    """What a model met in its run, and so may not be scored on. Texts stand as their digests."""

    model = models.OneToOneField(TrainedModel, models.CASCADE, primary_key=True, related_name="+")
    trained = models.JSONField()
    chosen_on = models.JSONField()  # dev texts that were not in test too
    mentions = models.JSONField()  # every one that was marked in training
    held_out = models.JSONField()  # with no dev split, what served as one: stored spans by key

    def __str__(self) -> str:
        return f"exposure of {self.model_id}"


class Prediction(models.Model):
    model = models.ForeignKey(TrainedModel, models.CASCADE, related_name="predictions")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    spans = models.JSONField()  # [start, end, the model's label, confidence]

    class Meta:
        constraints = [models.UniqueConstraint(fields=["model", "document"], name="one_prediction")]

    def __str__(self) -> str:
        return f"{self.model_id} on {self.document_id}"
