"""The demo corpus: model-labelled sentences and simulated workers. Plain Python: no Django."""
