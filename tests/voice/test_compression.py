import numpy as np
import pytest

from fastspeech_spe.config import MEL
from fastspeech_spe.voice.compression import compress, shortened

TEXT = "Many people were waiting, in the long line, all morning. Then the doors opened."


@pytest.mark.parametrize("hertz", [85, 130, 240])
def test_planted_tones_keep_their_pitch_and_level_and_get_their_lengths(hertz):
    old, new = np.array([40, 0, 60, 30]), np.array([20, 0, 12.5, 27.5])
    levels = np.repeat([0.2, 0, 0.6, 0.4], old * MEL.hop)
    phase = 2 * np.pi * hertz / MEL.sample_rate * np.arange(len(levels))
    audio = compress((levels * np.sin(phase)).astype(np.float32), old, new, hertz)
    assert len(audio) == 60 * MEL.hop
    for (start, end), level in {(2, 18): 0.2, (22, 31): 0.6, (34, 58): 0.4}.items():
        part = audio[start * MEL.hop : end * MEL.hop]
        spectrum = abs(np.fft.rfft(part * np.hanning(len(part)), MEL.sample_rate))
        assert spectrum.argmax() == pytest.approx(hertz, rel=0.02)
        assert part.std() * 2**0.5 == pytest.approx(level, rel=0.04)


def test_equal_lengths_change_nothing():
    audio, frames = np.random.default_rng(0).normal(size=30 * MEL.hop), np.array([10, 20])
    np.testing.assert_allclose(compress(audio, frames, frames, 200), audio, atol=1e-5)


def test_pauses_and_vowels_give_way_first_and_each_rate_holds():
    frames, rates = np.array([8, 8, 8, 16, 5, 7]), np.array([2, 2, 2, 2, 1, 1.0])
    pause, vowel, consonant, long, *rest = shortened(frames, " VOOVO", rates)
    assert pause < vowel < consonant < long < 2 * consonant
    assert pause + vowel + consonant + long == pytest.approx(20) and rest == [5, 7]
    assert shortened(frames, " VOOVO", rates, spare=4).sum() == pytest.approx(36)


@pytest.mark.parametrize("speed", [1.4, 3, 4])
def test_fast_speech_has_the_speed_asked_for_and_its_pitch(sayers, semitones, speed):
    for say in sayers:
        plain, fast = say(TEXT), say(TEXT, speed=speed)
        assert len(plain.audio) / len(fast.audio) == pytest.approx(speed, rel=0.03)
        assert fast.mel.shape[1] * MEL.hop == len(fast.audio)
        assert abs(np.nanmedian(semitones(fast.audio)) - np.nanmedian(semitones(plain.audio))) < 1
        edges = [edge for word in fast.words for edge in (word.start, word.end)]
        assert edges == sorted(edges)
        assert 0.97 * plain.words[-1].end / speed < edges[-1] < len(fast.audio) / MEL.sample_rate


def test_the_silence_between_sentences_gives_way_first_but_not_one_that_is_asked_for(sayers):
    def gap(speech):
        return speech.words[3].start - speech.words[2].end

    for say in sayers:
        text = "We were waiting. Then it opened."
        assert 0.03 < gap(say(text, speed=3)) < gap(say(text)) / 4.5
        assert 1 <= gap(say(text.replace(". ", ". [pause 1s] "), speed=3)) + 0.006 < 1.1
