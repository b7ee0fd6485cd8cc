"""An annotator's loop, but for the answer: take a document, look back, see how far they are."""

from datetime import UTC, datetime

from django.db.models import Value
from django.db.models.functions import Coalesce
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import OpenApiResponse
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from annotate import desk
from annotate.api import paging
from annotate.api import work_shapes as shapes
from annotate.api.base import ProjectView, Scope, route
from annotate.leases import Paused, next_lease
from annotate.members import annotator_of
from annotate.models import Role

UNDATED = datetime(1970, 1, 1, tzinfo=UTC)


class NextView(ProjectView):
    @route(
        "annotating.next",
        _("Lease the next document"),
        Scope.ANNOTATE,
        Role.ANNOTATOR,
        about=_("Asking again returns the caller's open lease, and renews it."),
        body=shapes.NextSerializer,
        replies={
            200: shapes.LeaseSerializer,
            204: OpenApiResponse(description=_("There is nothing to hand out now.")),
        },
        rate=None,
        in_archive=True,
    )
    def post(self, request: Request, slug: str) -> Response:
        try:
            lease = next_lease(**self.by, **self.body)
        except Paused as refusal:
            (message,) = refusal.messages
            raise PermissionDenied(message.render(gettext), message.code) from None
        return Response(desk.describe_lease(self.project, lease)) if lease else Response(status=204)


class MeView(ProjectView):
    @route(
        "annotating.get_progress",
        _("The caller's progress, and why they get no document"),
        Scope.ANNOTATE,
        Role.ANNOTATOR,
        replies=shapes.StandingSerializer,
        rate=None,
    )
    def get(self, request: Request, slug: str) -> Response:
        return Response(desk.standing(self.project, annotator_of(self.project, self.user)))


class OwnAnswersView(ProjectView):
    @route(
        "annotating.list_own_answers",
        _("The caller's own answers, newest first"),
        Scope.ANNOTATE,
        Role.ANNOTATOR,
        query=paging.PageQuery,
        replies=shapes.OwnAnswerPageSerializer,
        rate=None,
    )
    def get(self, request: Request, slug: str) -> Response:
        # Not by row id: a revision is a new row, and keeps its place.
        rows = desk.own_answers(**self.by).annotate(moment=Coalesce("created", Value(UNDATED)))
        page = paging.page(request, rows, self.query["limit"], list, ("-moment", "-document_id"))
        return Response({**page, **desk.describe_answers(self.project, page["results"])})
