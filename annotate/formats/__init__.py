"""File formats, one module each. Plain Python: no Django."""
