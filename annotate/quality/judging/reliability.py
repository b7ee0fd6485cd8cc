"""Whether spans with a confidence of 0.8 are right eight times in ten."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from annotate.quality.judging.scores import Case, wilson

BINS = 10  # of equal width


def reliability(cases: Sequence[Case]) -> dict[str, Any]:
    """The bins that hold a span, and the expected calibration error over them."""
    confidences = np.array([value for case in cases for value in case.confidences])
    right = np.array([span in case.expected for case in cases for span in case.found])
    places = np.minimum((confidences * BINS).astype(int), BINS - 1)
    bins, gap = [], 0.0
    for place in np.unique(places).tolist():
        own = places == place
        spans, share, mean = int(own.sum()), float(right[own].mean()), confidences[own].mean()
        gap += spans * abs(share - float(mean))
        bins.append(
            {
                "from": place / BINS,
                "to": (place + 1) / BINS,
                "spans": spans,
                "confidence": float(mean),
                "precision": share,
                "interval": wilson(share, spans),
            }
        )
    return {"error": gap / len(right) if bins else None, "spans": len(right), "bins": bins}
