from functools import partial

import numpy as np
import pytest

from fastspeech_spe import Voice
from fastspeech_spe.audio.pitch import pitch_range, track_pitch
from fastspeech_spe.config import MEL


@pytest.fixture(scope="session")
def bundled_voice():
    return Voice.load()


@pytest.fixture(scope="session")
def sayers(bundled_voice):
    """`synthesize`, for each of the bundled voice's speakers."""
    return [partial(bundled_voice.synthesize, speaker=name) for name in bundled_voice.speakers]


@pytest.fixture(scope="session")
def semitones():
    """Above 1 Hz, of each frame of some audio, or of those of a word. NaN where unvoiced."""

    def measure(audio, word=None):
        f0 = track_pitch(audio, *pitch_range([audio]))
        if word:
            f0 = f0[round(word.start / MEL.frame_seconds) : round(word.end / MEL.frame_seconds)]
        return 12 * np.log2(np.where(f0 > 0, f0, np.nan))

    return measure
