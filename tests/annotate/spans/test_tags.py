from itertools import product
from random import Random

import pytest
from seqeval.metrics.sequence_labeling import get_entities
from seqeval.scheme import IOB2, IOBES, Entities

from annotate.spans.tags import BIO, BIOES, TagScheme
from tests.annotate.notation import LABELS
from tests.annotate.quality.crowds import random_spans


@pytest.mark.parametrize(("prefixes", "strict"), [(BIO, IOB2), (BIOES, IOBES)])
def test_seqeval_reads_the_spans_that_were_encoded(prefixes, strict):
    scheme, rng = TagScheme(prefixes, LABELS), Random(0)
    for _ in range(200):
        spans = random_spans(rng, 20)
        tags = scheme.encode(spans, 20)
        (entities,) = Entities([[scheme.names[tag] for tag in tags]], strict).entities
        assert tuple((entity.start, entity.end, entity.tag) for entity in entities) == spans
        assert scheme.decode(tags) == spans


@pytest.mark.parametrize("prefixes", [BIO, BIOES])
def test_every_sequence_decodes_as_seqeval_does(prefixes):
    scheme = TagScheme(prefixes, ["A", "B"])
    for tags in product(range(len(scheme)), repeat=4):
        entities = get_entities([scheme.names[tag] for tag in tags])
        assert scheme.decode(tags) == tuple((a, b + 1, label) for label, a, b in entities)


def test_tags_are_numbered_by_label_then_prefix():
    assert TagScheme(BIO, ["PER", "LOC"]).names == ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
