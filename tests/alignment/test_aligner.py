import itertools
import runpy
from pathlib import Path

import numpy as np
import pytest

from fastspeech_spe.alignment.aligner import SIZE, Aligner, sound_class
from fastspeech_spe.alignment.chain import Chain, durations_from_starts, fits
from fastspeech_spe.alignment.hmm import occupancy
from fastspeech_spe.tokens import PAUSES, Word, token_sequence

LETTERS = "aemnstkx"


def random_tokens(random, words):
    spelled = [
        tuple(random.permutation(list(LETTERS))[: random.integers(1, 5)]) for _ in range(words)
    ]
    return token_sequence([Word("", own, random.choice([" ", " ", ","])) for own in spelled])


def test_forward_backward_equals_a_sum_over_every_path():
    chain, frames = Chain(["^", "a", " ", "b", "."]), 7
    likelihood = np.random.default_rng(0).uniform(0.1, 1, (frames, 15)).astype("f4")
    expected = np.zeros(likelihood.shape)
    for steps in itertools.product(range(4), *[(0, 1, 2, 4)] * (frames - 1)):
        path = np.cumsum(steps)
        if path[-1] < 15:
            weight = chain.starts[path[0]] * chain.moves[steps[1:], path[1:]].prod()
            weight *= chain.ends[path[-1]] * likelihood[range(frames), path].prod()
            expected[range(frames), path] += weight
    found = occupancy(likelihood.copy(), chain.moves, chain.starts, chain.ends)
    np.testing.assert_allclose(found, expected / expected[0].sum(), atol=2e-6)


def test_planted_durations_are_recovered_and_a_wrong_transcript_stands_out():
    random = np.random.default_rng(0)
    sounds = {letter: random.normal(size=SIZE) for letter in LETTERS}
    sounds |= dict.fromkeys(PAUSES, -4.0 * (np.arange(SIZE) == 0))
    clips, planted = [], []
    for _ in range(30):
        tokens = random_tokens(random, 8)
        planted.append([0 if token == " " else random.integers(4, 12) for token in tokens])
        x = np.repeat([sounds[token] for token in tokens], planted[-1], axis=0)
        x += random.normal(0, 0.7, x.shape)
        clips.append(((x - x.mean(axis=0)).astype("f4"), tokens))
    aligner = Aligner(clips[:20])
    found = [aligner.align(*clip) for clip in clips]
    errors = np.concatenate(
        [np.cumsum(a.durations - p) for a, p in zip(found, planted, strict=True)]
    )
    assert np.abs(errors).mean() < 0.3
    assert aligner.align(clips[0][0], clips[1][1]).misfit > 3 * max(a.misfit for a in found)


@pytest.mark.parametrize("seed", range(12))
def test_durations_always_sum_to_the_frame_count(seed):
    random = np.random.default_rng(seed)
    tokens = random_tokens(random, random.integers(1, 40))
    spoken = Chain(tokens).spoken
    frames = 2 * spoken.sum() + 2 + random.choice([0, 5, 900])
    assert fits(spoken.sum(), frames)
    x = (random.normal(size=(frames, SIZE)) * random.choice([0, 1, 50])).astype("f4")
    aligner = Aligner([(x, tokens)])
    unheard = [token if token in PAUSES else "ж" for token in tokens]
    for durations in (
        aligner.align(x, tokens).durations,
        aligner.align(100 * x, unheard).durations,
        durations_from_starts(random.integers(-9, frames + 9, len(tokens)), spoken, frames),
    ):
        assert durations.sum() == frames and (durations >= spoken).all()


def test_a_phones_class_comes_from_its_sound_and_a_characters_from_its_spelling():
    classes = {"vowel": "y ø̃ aɪ əː", "sonorant": "j ŋ ɾ ʎ", "sibilant": "ʃ dʒ ɕ sʲ"}
    for name, sounds in (classes | {"obstruent": "x c θ ʔ pʰ"}).items():
        assert {sound_class(sound, True) for sound in sounds.split()} == {name}
    assert [sound_class(letter, False) for letter in "жюx7"] == [
        "sibilant",
        "vowel",
        "sibilant",
        "unknown",
    ]


def test_word_edges_are_near_the_montreal_forced_aligners(shared):
    benchmark = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/alignment.py"))
    folder = shared / "corpora/ljspeech-mini"
    errors = benchmark["edge_errors"](folder, folder / "word-times.tsv")
    assert len(errors) > 3600 and errors.mean() <= 22 and (errors <= 50).mean() >= 0.92
