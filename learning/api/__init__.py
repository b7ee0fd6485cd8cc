"""The REST routes for runs, models and predictions."""
