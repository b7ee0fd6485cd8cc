from django.urls import include, path

from annotate.pages import (
    configuration,
    curate,
    documents,
    members,
    projects,
    reports,
    transfer,
    workspace,
)

project = [
    path("", projects.overview, name="overview"),
    path("annotate/", workspace.annotate, name="annotate"),
    path("documents/", documents.document_list, name="documents"),
    path("documents/<int:pk>/", curate.document, name="document"),
    path("changes/", curate.change_list, name="changes"),
    path("import/", transfer.import_files, name="import"),
    path("export/", transfer.export, name="export"),
    path("agreement/", reports.agreement, name="agreement"),
    path("workers/", reports.workers, name="workers"),
    path("inconsistencies/", reports.inconsistencies, name="inconsistencies"),
    path("members/", members.member_list, name="members"),
    path("labels/", configuration.label_list, name="labels"),
    path("settings/", configuration.settings, name="settings"),
]

urlpatterns = [
    path("", projects.project_list, name="projects"),
    path("new-project/", projects.new_project, name="new-project"),
    path("join/<slug:secret>/", members.join, name="join"),
    path("projects/<str:slug>/", include(project)),
]
