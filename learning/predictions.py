"""Predictions for any texts, and the layer that keeps them for a project's documents."""

from collections.abc import Iterator, Sequence

from django.conf import settings

from annotate.exports import Export, Row, single_layer
from annotate.models import Document, Project
from annotate.spans.span import Span
from learning.models import Prediction, TrainedModel
from learning.serving import client
from learning.serving.protocol import Scored
from learning.versions import find_model

Predicted = tuple[tuple[Span, ...], tuple[float, ...]]  # spans, and their confidences


def predict(model: TrainedModel, texts: Sequence[str]) -> list[Predicted]:
    return [_unpacked(scored) for scored in _scored(model, texts)]


def prediction_layer(
    project: Project, export: Export, chunks: Iterator[list[Document]]
) -> Iterator[list[Row]]:
    """Each document is predicted once for each model."""
    model = find_model(project, export.model)
    for chunk in chunks:
        kept = dict(model.predictions.filter(document__in=chunk).values_list("document", "spans"))
        if fresh := [document for document in chunk if document.pk not in kept]:
            made = [
                Prediction(model=model, document=document, spans=scored)
                for document, scored in zip(
                    fresh, _scored(model, [d.text for d in fresh]), strict=True
                )
            ]
            Prediction.objects.bulk_create(made, ignore_conflicts=True)
            kept |= {prediction.document_id: prediction.spans for prediction in made}
        unpacked = [(document, *_unpacked(kept[document.pk])) for document in chunk]
        yield [Row(single_layer(d, spans), confidences) for d, spans, confidences in unpacked]


def _scored(model: TrainedModel, texts: Sequence[str]) -> list[Scored]:
    if settings.MODEL_SOCKET:
        return client.ask(settings.MODEL_SOCKET, model.folder, texts)
    # A command has no server to ask.
    from learning.serving.warm import predict_with

    return predict_with(str(model.folder), texts)


def _unpacked(scored: Scored) -> Predicted:
    return tuple(Span(*row[:3]) for row in scored), tuple(row[3] for row in scored)
