"""Judging a model, comparing two, and downloading one."""

from collections.abc import Sequence
from functools import partial
from tempfile import TemporaryFile
from typing import Any

from django.conf import settings
from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api import paging
from annotate.api.base import ProjectView, Scope, route
from annotate.api.export import Download, download_slot
from annotate.api.shapes import MAX_INTEGER, Input
from annotate.messages import Refusal
from annotate.models import Role
from annotate.quality.kinds import KINDS
from annotate.spans.records import HELD_OUT
from learning.api.judging_shapes import (
    ComparisonSerializer,
    JudgementSerializer,
    ModelErrorSerializer,
)
from learning.downloads import archive_name, write_model
from learning.judgements import Comparison, Judgement
from learning.models import TrainedModel
from learning.versions import find_model

PIECE = 2**18  # bytes


class JudgementQuery(Input):
    split = serializers.ChoiceField(HELD_OUT, default="dev")


class ErrorQuery(paging.PageQuery, JudgementQuery):
    kind = serializers.ChoiceField(KINDS, required=False)
    label = serializers.CharField(required=False)  # type: ignore[assignment]


class ComparisonQuery(paging.PageQuery, JudgementQuery):
    against = serializers.IntegerField(
        min_value=1, max_value=MAX_INTEGER, help_text=_("The other model's version.")
    )


class OneModelView(ProjectView):
    def model(self) -> TrainedModel:
        return get_object_or_404(self.project.trained_models, version=self.kwargs["version"])

    def part(self, rows: Sequence[Any]) -> tuple[Sequence[Any], str | None]:
        """This page's rows, and the next page's address. They are computed anew for each."""
        start, count = paging.position(self.request) or (0, len(rows))
        if count != len(rows):
            raise Refusal(paging.OUTDATED)
        stop = start + self.query["limit"]
        following = paging.next_link(self.request, [stop, count]) if stop < count else None
        return rows[start:stop], following


class JudgementView(OneModelView):
    @route(
        "training.judge_model",
        _("A model's scores, with intervals"),
        Scope.READ,
        Role.REVIEWER,
        about=_("On the split as it is now, less any text that the model trained on."),
        query=JudgementQuery,
        replies=JudgementSerializer,
    )
    def get(self, request: Request, slug: str, version: int) -> Response:
        return Response(Judgement(self.model(), self.query["split"]).describe())


class ErrorsView(OneModelView):
    @route(
        "training.list_model_errors",
        _("A model's errors, the most repeated first"),
        Scope.READ,
        Role.REVIEWER,
        query=ErrorQuery,
        replies=paging.page_of(ModelErrorSerializer),
    )
    def get(self, request: Request, slug: str, version: int) -> Response:
        judged = Judgement(self.model(), self.query["split"])
        if (label := self.query.get("label")) is not None:
            judged.check_label(label)
        rows, following = self.part(judged.errors(self.query.get("kind"), label))
        return Response({"results": [judged.describe_error(*r) for r in rows], "next": following})


class ComparisonView(OneModelView):
    @route(
        "training.compare_models",
        _("Two models side by side, with a paired test"),
        Scope.READ,
        Role.REVIEWER,
        about=_("On the split as it is now, less any text that either model trained on."),
        query=ComparisonQuery,
        replies=ComparisonSerializer,
    )
    def get(self, request: Request, slug: str, version: int) -> Response:
        model, other = self.model(), find_model(self.project, self.query["against"])
        compared = Comparison(model, other, self.query["split"])
        rows, following = self.part(compared.differing)
        texts = [compared.describe_text(*row) for row in rows]
        return Response({**compared.describe(), "texts": texts, "next": following})


def model_download(model: TrainedModel) -> StreamingHttpResponse:
    """Written whole first, so that a fault is a refusal and never half an archive."""
    with download_slot() as slot:
        file = slot.enter_context(TemporaryFile(dir=settings.HOME))  # noqa: SIM115, as the slot closes it
        write_model(model, file)
        headers = {
            "Content-Disposition": content_disposition_header(True, archive_name(model)),
            "Content-Length": file.tell(),
        }
        file.seek(0)
        pieces = Download(iter(partial(file.read, PIECE), b""), slot.pop_all().close)
        return StreamingHttpResponse(pieces, content_type="application/zip", headers=headers)


class DownloadView(OneModelView):
    @route(
        "training.download_model",
        _("A model as one ZIP archive"),
        Scope.READ,
        Role.REVIEWER,
        about=_("In Python, learning.ner.model.Model.load opens it, with no Django."),
        replies={(200, "application/zip"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, slug: str, version: int) -> StreamingHttpResponse:
        return model_download(self.model())
