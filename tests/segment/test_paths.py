"""The searches and splits, against planted answers and brute force."""

import itertools
import math

import numpy as np
import pytest

from fastspeech_spe.audio import read_audio, write_audio
from fastspeech_spe.config import MEL
from fastspeech_spe.segment import cutting
from fastspeech_spe.segment.tape import excerpts
from fastspeech_spe.segment.viterbi import NEW_PHONE, any_phones, through_text
from fastspeech_spe.segment.writing import neighbourly_splits


@pytest.mark.parametrize("seed", range(5))
def test_any_phones_is_the_best_of_all_paths(seed):
    scores = np.random.default_rng(seed).normal(0, 3, (5, 6)).astype(np.float32)

    def total(path):
        moves = (
            0
            if b == a or (b == a + 1 and b % 3)
            else -NEW_PHONE
            if (a % 3, b % 3) == (2, 0)
            else -1e9
            for a, b in itertools.pairwise(path)
        )
        return sum(moves) + scores[range(5), path].sum()

    assert tuple(any_phones(scores)) == max(itertools.product(range(6), repeat=5), key=total)


def test_the_path_through_a_text_follows_skips_and_repeats():
    """Each word has one phone, and so six states. Word 0 stands before the text."""
    said = [1, 2, 3, 2, 3, 7, 8, 10]
    planted = np.repeat([6 * word + state for word in said for state in (0, 1, 2, 3, 4)], 5)
    scores = np.random.default_rng(0).normal(-9, 0.5, (len(planted), 66)).astype(np.float32)
    scores[range(len(planted)), planted] = 0
    ends, follows = 6 * np.arange(1, 12), np.arange(11) > 0
    path = through_text(scores, np.arange(66), ends, follows, np.zeros(11, np.float32), 0)
    assert path.tolist() == planted.tolist()


@pytest.mark.parametrize("seed", range(10))
def test_no_other_clips_cost_less(seed):
    rng, count = np.random.default_rng(seed), 7
    edges = rng.integers(40, 500, count + 1).cumsum().tolist()
    starts, stops, usable = edges[:-1], edges[1:], rng.random(count) > 0.1
    opening, going_on, closing = rng.choice([0, 0.2, 0.5, math.inf], (3, count)).tolist()

    def cost(clips):
        total = count
        for a, b in clips:
            seconds = (stops[b] - starts[a]) * MEL.frame_seconds
            if seconds > cutting.LONGEST or not usable[a : b + 1].all():
                return math.inf
            total += opening[a] + sum(going_on[a:b]) + closing[b] + cutting._length_cost(seconds)
            total -= b + 1 - a
        return total

    def choices(first):
        yield []
        for a, b in itertools.combinations_with_replacement(range(first, count), 2):
            yield from ([(a, b), *rest] for rest in choices(b + 1))

    found = cutting._cheapest(starts, stops, usable, opening, going_on, closing)
    assert cost(found) == pytest.approx(min(map(cost, choices(0))))


@pytest.mark.parametrize("count", [3, 19, 20, 21, 57, 400, 601, 5000, 30_000])
def test_no_test_clip_lies_beside_a_training_clip(count):
    splits = neighbourly_splits(count)
    assert len(splits) == count
    assert {"train", "test"} not in map(set, itertools.pairwise(splits))
    assert splits.count("test") == pytest.approx(min(count / 20, 500), abs=1, rel=0.02)
    assert 0 < splits.count("validation") <= splits.count("test") + 1


def test_excerpts_are_the_slices_of_the_whole(tmp_path):
    write_audio(path := tmp_path / "a.wav", np.random.default_rng(0).uniform(-0.5, 0.5, 2_000_000))
    whole, spans = read_audio(path), [(0, 5), (5, 2047), (2040, 2100), (6500, 7000), (7800, 7900)]
    for (start, stop), part in zip(spans, excerpts(path, spans), strict=True):
        np.testing.assert_array_equal(part, whole[start * MEL.hop : stop * MEL.hop])
