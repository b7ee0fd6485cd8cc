"""Asking what a run would do, without starting it."""

from django.utils.translation import gettext_lazy as _
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.api.base import ProjectView, Scope, route
from annotate.api.shapes import NoticeSerializer, Output
from annotate.models import Role
from learning.api.runs import NewRunSerializer
from learning.ner.options import Options
from learning.runs import rehearse_run


class ForecastSerializer(Output):
    method = serializers.CharField()
    options = serializers.DictField()
    plan = NoticeSerializer(many=True, help_text=_("The steps of auto. Empty for other methods."))
    seconds = serializers.FloatField(allow_null=True)


class ForecastView(ProjectView):
    @route(
        "training.forecast_run",
        _("What a run would do, and about how long it would take"),
        Scope.WRITE,
        Role.MANAGER,
        about=_("A run that cannot work is refused with 400, and with what to do."),
        body=NewRunSerializer,
        replies=ForecastSerializer,
        rate="jobs",
    )
    def post(self, request: Request, slug: str) -> Response:
        del self.body["activate"]
        seeds = self.body.pop("seeds")
        options = Options(**self.body)
        return Response(rehearse_run(project=self.project, options=options, seeds=seeds))
