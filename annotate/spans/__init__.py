"""Spans, tokens and tag schemes. Plain Python: no Django."""
