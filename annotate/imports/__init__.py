"""Importing files: read and merge them, stage the rows hidden, publish them at once."""
