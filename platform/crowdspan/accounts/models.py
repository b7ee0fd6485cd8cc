from typing import Any

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.core.exceptions import ValidationError
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

ERASED = "erased-"  # begins a pseudonym


class User(AbstractBaseUser):
    username = models.CharField(
        _("User name"), max_length=100, unique=True, validators=[UnicodeUsernameValidator()]
    )
    is_admin = models.BooleanField(default=False)  # manages every project
    is_active = models.BooleanField(default=True)
    # An outside worker. Little proves who they are, so the account can never be given more.
    link_only = models.BooleanField(default=False)
    joined = models.DateTimeField(default=timezone.now)

    objects = BaseUserManager()

    USERNAME_FIELD = "username"

    def save(self, *args: Any, **kwargs: Any) -> None:
        if self.is_admin or self.has_usable_password():
            self.check_full_account()
        super().save(*args, **kwargs)

    @property
    def is_erased(self) -> bool:
        locked = not (self.is_active or self.has_usable_password())
        return locked and self.username.startswith(ERASED)

    def check_full_account(self) -> None:
        if self.link_only:
            cause = _("An outside worker cannot have a password or a token, or be an admin.")
            raise ValidationError({"user": cause})


class SetupLink(models.Model):
    """The one-time link that creates the first admin."""

    digest = models.CharField(max_length=64, unique=True)

    def __str__(self) -> str:
        return self.digest[:8]


class ResetLink(models.Model):
    """A one-time link at which a user chooses a new password."""

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    made_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return self.digest[:8]


class Scope(models.TextChoices):
    """What a token may do, of what its user may. None includes another."""

    READ = "read", _("Read and export")
    ANNOTATE = "annotate", _("Annotate")
    PREDICT = "predict", _("Predict")
    WRITE = "write", _("Import, curate, train and change settings")
    MANAGE = "manage", _("Manage members and tokens, and delete projects")


class Token(models.Model):
    """An API token. Its first characters, `token_key`, are its id; the rest is only hashed."""

    digest = models.CharField(max_length=64, primary_key=True)
    token_key = models.CharField(max_length=15)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    created = models.DateTimeField(default=timezone.now)
    expiry = models.DateTimeField(null=True)
    name = models.CharField(max_length=100, blank=True)
    scopes = models.JSONField()
    project = models.ForeignKey("annotate.Project", models.CASCADE, null=True, related_name="+")
    # The token that made this one. Revoking a leaked token must take back what it made.
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="children")

    def __str__(self) -> str:
        return self.token_key

    @property
    def expired(self) -> bool:
        return self.expiry is not None and self.expiry <= timezone.now()
