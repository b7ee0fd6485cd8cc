"""Snapshots, runs, models and predictions."""
