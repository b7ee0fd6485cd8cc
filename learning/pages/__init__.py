"""Server-rendered pages for training and for trying a model."""
