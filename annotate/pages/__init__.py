"""Server-rendered pages, one module for each subject."""
