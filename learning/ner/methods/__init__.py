"""One module per training method, named in `learning.ner.options.METHODS`.

A module has `STAGES`, the names of the networks that it trains, and `train(run)`, which
returns the network to serve.
"""
