from django.urls import include, path

from annotate.api import export, reports, work

project = [
    path("next/", work.NextView.as_view(), name="api-next"),
    path("answers/", work.AnswersView.as_view(), name="api-answers"),
    path("agreement/", reports.AgreementView.as_view()),
    path("workers/", reports.WorkersView.as_view()),
    path("inconsistencies/", reports.InconsistenciesView.as_view()),
    path("export/", export.ExportView.as_view(), name="api-export"),
]

urlpatterns = [path("projects/<str:slug>/", include(project))]
