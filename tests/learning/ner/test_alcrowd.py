import numpy as np
import pytest
import torch

from annotate.spans.span import Span
from learning.ner.batches import Answer, Batcher, Example
from learning.ner.methods.alcrowd import COMMON, PRIVATE, Adversarial
from learning.ner.network import Shape
from learning.ner.settings import Settings
from learning.ner.tagger import Tagger
from learning.ner.vocabulary import Vocabulary

VOCABULARY = Vocabulary(unit="char", encoder="tokens", tokens="abcdefg", features=[])
EXAMPLES = [
    Example(VOCABULARY.encode("abcdefg"), [Answer((Span(0, 2, "X"),), 0), Answer((), 1)]),
    Example(VOCABULARY.encode("gf"), [Answer((Span(1, 2, "X"),), 2)]),
]


@pytest.fixture
def objective():
    tagger = Tagger(Shape(7, 6, 0, 0, hidden=5, tag_width=4, streams=2), ["X"])
    return Adversarial(tagger, 3, Settings()).double()


def batch_of(examples, objective):
    ids = [example.text.ids for example in examples]
    batcher = Batcher(examples, ids, objective.network.scheme, batch_answers=128)
    return batcher.batch(np.arange(len(examples)), torch.device("cpu"))


def gradient(loss, module):
    parts = torch.autograd.grad(
        loss, list(module.parameters()), retain_graph=True, materialize_grads=True
    )
    return torch.cat([part.flatten() for part in parts])


def test_the_gradient_is_reversed_into_the_common_bilstm_and_nowhere_else(objective):
    batch, tagger = batch_of(EXAMPLES, objective), objective.network
    total, _ = objective(batch)

    # The same two losses, with no reversal between them.
    states = tagger.states(batch.ids, batch.lengths)
    tagging = objective.tagging_loss(tagger.emit(states), batch)
    guesses = objective.discriminator(states[COMMON], batch)
    guessing = torch.nn.functional.cross_entropy(guesses, batch.annotators, reduction="sum")

    common, private = tagger.streams[COMMON], tagger.streams[PRIVATE]
    assert gradient(guessing, common).norm() > 1e-3
    torch.testing.assert_close(
        gradient(total, common), gradient(tagging, common) - gradient(guessing, common)
    )
    for part in objective.discriminator.children():
        assert gradient(guessing, part).norm() > 1e-3
        torch.testing.assert_close(gradient(total, part), gradient(guessing, part))
    torch.testing.assert_close(gradient(total, private), gradient(tagging, private))


def test_a_batch_costs_what_its_answers_cost_one_by_one(objective):
    """So neither padding nor encoding a text once for all its answers changes the loss."""
    apart = [Example(text, [answer]) for text, answers in EXAMPLES for answer in answers]
    expected = sum(objective(batch_of([example], objective))[0] for example in apart)
    torch.testing.assert_close(objective(batch_of(EXAMPLES, objective))[0], expected)
