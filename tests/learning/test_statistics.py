"""The figures that judge a model, against seqeval, scipy, scikit-learn and simulation."""

import random

import numpy as np
import pytest
from scipy import stats
from seqeval.metrics import classification_report
from sklearn.calibration import calibration_curve

from annotate.quality.judging import growth, paired
from annotate.quality.judging.errors import errors
from annotate.quality.judging.reliability import reliability
from annotate.quality.judging.scores import Case, by_familiarity, by_label, tally
from annotate.spans.records import Annotation, Record
from annotate.spans.span import Span
from tests.annotate.notation import parse

LABELS = ["A", "B"]


def simulated(documents, skill, seed):
    """The labels depend on `documents` alone. A text's spans go wrong together."""
    truth, rng, cases = random.Random(documents), random.Random(seed), []
    for _ in range(documents):
        expected = [Span(3 * n, 3 * n + 2, truth.choice(LABELS)) for n in range(truth.randrange(4))]
        found = expected
        if rng.random() > skill:
            found = [Span(s.start, s.end - rng.randrange(2), rng.choice(LABELS)) for s in expected]
            found = found[rng.randrange(2) :] + [Span(10, 11, "A")] * rng.randrange(2)
        cases.append(Case("x" * 12, expected, found, [rng.random() for _ in found]))
    return cases


def case(expected, found):
    (text, wanted), spans = parse(expected), parse(found)[1]
    return Case(text, wanted, spans, [0.9 - 0.1 * n for n in range(len(spans))])


def rows(cases):
    return np.array(
        [[len({*c.expected} & {*c.found}), len(c.found) + len(c.expected)] for c in cases]
    )


def f1_of(counts):
    return 2 * counts[..., 0].sum(axis=-1) / counts[..., 1].sum(axis=-1)


def test_scores_by_label_are_seqevals():
    def tags(spans):
        marked = ["O"] * 12
        for start, end, label in spans:
            marked[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
        return marked

    cases = simulated(200, 0.6, 1)
    report = classification_report(
        [tags(c.expected) for c in cases], [tags(c.found) for c in cases], output_dict=True
    )
    scores = by_label(cases, LABELS)
    for name, ours in {**scores["labels"], "micro avg": scores}.items():
        theirs = [report[name][key] for key in ("precision", "recall", "f1-score", "support")]
        assert [ours[key] for key in ("precision", "recall", "f1", "support")] == pytest.approx(
            theirs
        )


def test_intervals_are_scipys_bootstrap_over_documents():
    ours, theirs = simulated(300, 0.7, 1), simulated(300, 0.6, 2)
    one, other = rows(ours), rows(theirs)

    def scipys(statistic):
        found = stats.bootstrap(
            [np.arange(300)],
            lambda drawn, axis: statistic(drawn.astype(int)),
            method="percentile",
            n_resamples=3000,
            rng=0,
        )
        return pytest.approx(list(found.confidence_interval), abs=0.008)

    assert by_label(ours, LABELS)["interval"] == scipys(lambda at: f1_of(one[at]))
    compared = paired.compare(ours, theirs, LABELS)
    assert compared["interval"] == scipys(lambda at: f1_of(one[at]) - f1_of(other[at]))
    assert paired.compare(ours, ours, LABELS)["interval"] == [0, 0]


def test_a_figure_that_rests_on_too_little_has_no_interval():
    assert by_label(simulated(4, 0.5, 1), LABELS)["interval"] is None
    scores = by_label([*simulated(50, 0.5, 1), case("[京|C]", "[京|C]")], LABELS)
    assert (scores["labels"]["C"]["f1"], scores["labels"]["C"]["interval"]) == (1, None)
    assert by_label([case("京", "京")] * 9, LABELS)["f1"] is None


@pytest.mark.parametrize(("found", "right"), [("京", 0), ("[京|C]", 8)])
def test_none_or_all_of_a_few_is_no_certainty(found, right):
    scores = by_label([*simulated(50, 0.5, 1), *[case("[京|C]", found)] * 8], LABELS)
    shares = stats.binomtest(right, 8).proportion_ci(method="wilson")
    assert scores["labels"]["C"]["interval"] == pytest.approx([2 * j / (1 + j) for j in shares])


@pytest.mark.parametrize(("documents", "within"), [(11, 1e-9), (120, 0.025)])
def test_the_paired_test_is_scipys_permutation_test(documents, within):
    ours, theirs = simulated(documents, 0.7, 1), simulated(documents, 0.55, 2)
    both = np.concatenate([rows(ours), rows(theirs)])
    found = stats.permutation_test(
        [np.arange(documents), documents + np.arange(documents)],
        lambda a, b, axis: abs(f1_of(both[a.astype(int)]) - f1_of(both[b.astype(int)])),
        permutation_type="samples",
        alternative="greater",
        n_resamples=4000,  # with 11 documents, that is every one
        rng=0,
    )
    assert 0.01 < found.pvalue < 0.9
    assert paired.compare(ours, theirs, LABELS)["p_value"] == pytest.approx(
        found.pvalue, abs=within
    )
    assert paired.compare(ours, ours, LABELS)["p_value"] == 1


def test_reliability_is_scikit_learns_curve_with_scipys_wilson_intervals():
    cases = simulated(200, 0.6, 1)
    right = [span in c.expected for c in cases for span in c.found]
    shares, means = calibration_curve(right, [v for c in cases for v in c.confidences], n_bins=10)
    found = reliability(cases)
    assert [row["precision"] for row in found["bins"]] == pytest.approx(shares)
    weights = [row["spans"] for row in found["bins"]]
    assert found["error"] == pytest.approx(np.average(abs(shares - means), weights=weights))
    for row in found["bins"]:
        test = stats.binomtest(round(row["precision"] * row["spans"]), row["spans"])
        assert row["interval"] == pytest.approx(list(test.proportion_ci(method="wilson")))
    assert reliability([]) == {"error": None, "spans": 0, "bins": []}


def test_errors_come_in_five_kinds_and_mentions_are_seen_or_not():
    cases = [
        case("[张三|PER]在[北京|LOC]市", "[张三|ORG]在[北京市|LOC]"),
        case("[李小四|PER]好", "[李小|PER]四[好|LOC]"),
        case("[上海|LOC]和[北京|LOC]", "上海和[北京|LOC]"),
        case("去[上海|LOC]", "去上海"),
    ]
    assert [(error.kind, error.mention, times) for error, times in errors(cases)] == [
        ("missing", "上海", 2),
        ("type", "张三", 1),
        ("short_span", "李小四", 1),
        ("long_span", "北京市", 1),
        ("redundant", "好", 1),
        ("missing", "上海", 2),
    ]
    seen, unseen = by_familiarity(cases, {"北京", "张三"}).values()
    assert (seen["precision"], seen["recall"], unseen["support"]) == (1 / 2, 1 / 3, 3)


class TestCurve:
    def runs(self, skills, documents=400, seed=0):
        cases = [simulated(documents, skill, (seed + n) * 7) for n, skill in enumerate(skills)]
        return np.concatenate([tally(own) for own in cases], axis=1)

    def test_its_table_is_students(self):
        assert {n: round(stats.t.ppf(0.975, 2 * n - 2), 3) for n in range(2, 6)} == growth.STUDENT

    def test_it_says_when_more_helps_and_when_it_cannot_tell(self):
        half = self.runs([0.5] * 3)
        assert growth.verdict("labels", half, self.runs([0.8] * 3, seed=5))["answer"] == "helps"
        lucky = self.runs([0.35, 0.6, 0.95], seed=5)  # better on average, by one seed's luck
        assert growth.verdict("labels", half, lucky)["answer"] == "unclear"
        steady = self.runs([1] * 3)
        assert growth.verdict("review", steady, steady)["advice"]["code"] == "review_flat"
        assert growth.verdict("labels", half[:3], lucky[:3])["answer"] == "unclear"

    def test_with_no_true_gain_it_seldom_finds_one(self):
        rng, wrong = np.random.default_rng(0), 0
        for _ in range(40):
            right = rng.random((2, 60, 3)) < rng.normal(0.7, 0.1, (2, 1, 3))
            half, whole = np.stack([right, np.ones_like(right), np.ones_like(right)], axis=3) * 1.0
            low, high = growth.gain(half, whole)[1]
            wrong += not low <= 0 <= high
        assert wrong <= 2

    def test_shares_are_nested_and_a_withheld_review_leaves_the_answers(self):
        answers, spans = (Annotation("a", ()),), (Span(0, 1, "A"),)
        records = [Record(f"u{n}", annotations=answers) for n in range(16)]
        records += [Record(f"r{n}", None, answers, spans, "crowd", True) for n in range(4)]
        records += [Record(f"c{n}", None, (), spans, "clean", True) for n in range(4)]
        texts = [
            {r.text for r in growth.share_of(records, "labels", s, 1)} for s in (1 / 8, 1 / 2, 1)
        ]
        assert [len(own) for own in texts] == [3, 12, 24]
        assert texts[0] < texts[1] != {r.text for r in growth.share_of(records, "labels", 1 / 2, 2)}
        unreviewed = growth.share_of(records, "review", 0, 1)
        assert [(r.spans, r.trusted, r.counted) for r in unreviewed] == [
            (None, False, answers)
        ] * 20
        assert growth.size_of(growth.share_of(records, "review", 1 / 2, 1), "review") == 4
