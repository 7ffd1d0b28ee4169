"""Speech faster than the model can make it, by cutting whole glottal cycles out of its audio.

A decoder that is given two frames for a phone has met nothing like it, and mumbles.
"""

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.voice.syllables import VOWEL

FASTEST_DECODED = 1.3
# A class of sound's share of the time falls as the rate to this power. Consonants keep theirs.
YIELDING = {" ": 1.4, VOWEL: 0.15}
EVENING = 0.8  # likewise, the power of its length that a token's share goes by


def shortened(frames: np.ndarray, sounds: str, rates: np.ndarray, spare: float = 0) -> np.ndarray:
    """Each token's length, such that the tokens that have one rate take 1 / rate of their time.

    `spare` more frames are shared among all.
    """
    shares = frames ** (rates**-EVENING) / rates ** np.array([YIELDING.get(s, 0) for s in sounds])
    found, group = np.unique(rates, return_inverse=True)
    room = np.bincount(group, frames) / found
    room *= 1 + spare / room.sum()
    return shares * (room / np.bincount(group, shares).clip(min=1e-9))[group]


def compress(audio: np.ndarray, old: np.ndarray, new: np.ndarray, hertz: float) -> np.ndarray:
    """Give stretches of `old` frames `new` lengths, in a voice whose usual pitch is `hertz`.

    This is WSOLA (Verhelst and Roelands, 1993): each window is taken from near where the clock
    says, at the place that best goes on from the window before it.
    """
    hop = round(np.clip(1.2 * MEL.sample_rate / hertz, 100, 240))
    size, reach = 2 * hop, round(0.6 * hop)
    length = max(round(new.sum()), 1) * MEL.hop
    source, target = (np.cumsum([0, *MEL.hop * frames, hop]) for frames in (old, new))
    starts = np.interp(np.arange(0, length + hop, hop), target, source).astype(int) + hop + reach
    padded = np.pad(audio, (size + reach, 2 * size + reach))
    power = np.append(0, np.cumsum(padded.astype(float) ** 2))
    scales = (power[size:] - power[:-size] + 1e-6) ** -0.5
    for index in range(1, len(starts)):
        first, onward = starts[index] - reach, starts[index - 1] + hop
        near = padded[first : first + size + 2 * reach]
        likeness = np.correlate(near, padded[onward : onward + size])
        starts[index] = first + (likeness * scales[first : first + 2 * reach + 1]).argmax()
    windows = padded[starts[:, None] + np.arange(size)] * np.hanning(size + 1)[:-1]
    return (windows[:-1, hop:] + windows[1:, :hop]).ravel()[:length].astype(np.float32)
