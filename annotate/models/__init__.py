from annotate.models.answers import Answer, Lease
from annotate.models.documents import Change, Changeset, Consensus, Document
from annotate.models.projects import (
    Annotator,
    Batch,
    Invitation,
    Label,
    Membership,
    Project,
    Report,
    Role,
)

__all__ = [
    "Annotator",
    "Answer",
    "Batch",
    "Change",
    "Changeset",
    "Consensus",
    "Document",
    "Invitation",
    "Label",
    "Lease",
    "Membership",
    "Project",
    "Report",
    "Role",
]
