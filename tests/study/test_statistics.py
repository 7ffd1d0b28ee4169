import math
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from fastspeech_spe.study.statistics import holm, paired_difference, verdict

# Standard deviations of what an arm gains or loses by seed, by utterance, and by their pairing.
SEEDS, UTTERANCES, BOTH, NEITHER = (1, 0.1, 0.3), (0.01, 1, 0.3), (0.5, 1, 0.3), (0, 0, 1)


def planted(spreads, seeds, trials, effect=0.0, utterances=50):
    """Differences of two arms that also share large effects of seed and utterance."""
    random = np.random.default_rng(seeds)
    shapes = (trials, seeds, 1), (trials, 1, utterances), (trials, seeds, utterances)

    def draw(scales):
        return sum(random.normal(0, s, shape) for s, shape in zip(scales, shapes, strict=True))

    shared = 23 + draw((3, 3, 0))
    arms, baselines = shared + draw(spreads) + effect, shared + draw(spreads)
    return [paired_difference(*pair) for pair in zip(arms, baselines, strict=True)]


@pytest.mark.parametrize(
    ("spreads", "seeds", "trials", "least"),
    [
        (SEEDS, 3, 10_000, 0.045),  # the nearest to the limit, so it takes the most trials
        (UTTERANCES, 3, 2000, 0.025),
        (BOTH, 3, 2000, 0.025),
        (NEITHER, 3, 1000, 0.005),
        (BOTH, 2, 2000, 0.02),
        (BOTH, 6, 2000, 0.025),
    ],
)
def test_equal_arms_are_called_different_at_most_one_time_in_twenty(spreads, seeds, trials, least):
    assert least < np.mean([one.p < 0.05 for one in planted(spreads, seeds, trials)]) < 0.055


def test_a_planted_gain_is_found_and_its_interval_covers_it():
    found = planted(UTTERANCES, 3, 1000, effect=1.0)
    assert np.mean([verdict(one.mean, one.p) == "better" for one in found]) > 0.97
    assert 0.935 < np.mean([one.low < 1 < one.high for one in found]) < 0.975
    assert all((one.p < 0.05) == (one.low > 0) for one in found)


def test_seeds_alone_give_the_paired_t_test():
    arm, baseline = np.random.default_rng(0).normal(size=(2, 5))
    found, expected = paired_difference(arm, baseline), stats.ttest_rel(arm, baseline)
    assert (found.low, found.high, found.p) == pytest.approx(
        (*expected.confidence_interval(), expected.pvalue)
    )


@pytest.mark.parametrize("shape", [(1, 500), (1,), (5, 1)])
def test_one_seed_or_one_utterance_cannot_tell(shape):
    found = paired_difference(np.full(shape, 9.0), np.zeros(shape))
    assert found.mean == 9
    assert math.isnan(found.low)
    assert verdict(found.mean, found.p) == "cannot tell"


def test_identical_arms_are_not_distinguishable_and_a_nan_cannot_tell():
    scores = np.random.default_rng(0).normal(size=(3, 9))
    found = paired_difference(scores, scores)
    assert verdict(found.mean, found.p) == "not distinguishable"
    found = paired_difference(scores, np.where(scores > 1, np.nan, 0))
    assert verdict(found.mean, found.p) == "cannot tell"


def test_unpaired_scores_are_refused():
    with pytest.raises(ValueError, match="shapes"):
        paired_difference(np.zeros((3, 4)), np.zeros(4))


def test_holm_matches_a_worked_example():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, math.nan, 0.01]) == pytest.approx([1, math.nan, 0.03], nan_ok=True)


def test_verdict_follows_the_metric_s_direction():
    assert [verdict(1, 0.01), verdict(-1, 0.01)] == ["better", "worse"]
    assert [verdict(1, 0.01, False), verdict(-1, 0.01, False)] == ["worse", "better"]


def test_statistics_and_metrics_import_no_heavy_library():
    code = (
        "import sys, fastspeech_spe.study.statistics, fastspeech_spe.metrics;"
        "print({'torch', 'librosa', 'soundfile', 'pywt', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
