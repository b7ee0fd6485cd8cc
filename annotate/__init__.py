"""Projects, documents, answers, and the reports on them."""
