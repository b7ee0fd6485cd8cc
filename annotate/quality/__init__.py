"""Agreement, consensus, workers and inconsistencies. Plain Python and numpy: no Django."""
