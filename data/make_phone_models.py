"""Make the phone models from which `segment` starts, before it has heard the reader.

    for voice in en_US-john-medium en_GB-cori-high; do
        python data/piper_corpus.py data/sample/metadata.csv --out $voice --voice $voice --minutes 6
    done
    python data/make_phone_models.py sample en_US-john-medium en_GB-cori-high

All three are synthetic. Each clip is also heard in a larger and a smaller throat, and in noise.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from fastspeech_spe.alignment.aligner import SIZE
from fastspeech_spe.audio import resample
from fastspeech_spe.config import MEL
from fastspeech_spe.files import bundled
from fastspeech_spe.phones import Phone
from fastspeech_spe.prepare import prepare
from fastspeech_spe.segment.phone_models import SEED, spreads, sums, whitening
from fastspeech_spe.segment.tape import Tape, analyse
from fastspeech_spe.store import Store
from fastspeech_spe.tokens import GAP, PAUSES

CLIPS = 100  # of each corpus
STRETCHES = (0.9, 1.0, 1.12)
NOISES = (15, 28, 50)  # dB under the speech
MARGIN = 12  # frames of silence added at each end


def examples(store: Store, stretch: float, snr: float, rng: np.random.Generator) -> tuple:
    """The frames' features, and each one's unit and third of it."""
    pieces, labels = [], []
    for clip in store.clips[:CLIPS]:
        tokens = [GAP, *(store.inventory[i] for i in store.tokens[clip.tokens]), GAP]
        edges = np.cumsum([0, MARGIN, *store.durations[clip.tokens], MARGIN]) * stretch
        for token, length in zip(tokens, np.diff(edges.round().astype(int)), strict=True):
            unit = GAP if token in PAUSES else Phone.of(token).sound
            labels += [(unit, int(3 * (i + 0.5) / length)) for i in range(length)]
        audio = np.pad(store.audio(clip.frames), MARGIN * MEL.hop)
        audio = resample(audio, MEL.sample_rate, round(stretch * MEL.sample_rate))
        audio = np.resize(audio, round(edges[-1]) * MEL.hop)
        pieces.append(audio)
    audio = np.concatenate(pieces)
    noise = lfilter([1], [1, -rng.uniform(0, 0.95)], rng.normal(size=len(audio)))
    audio += noise * audio.std() / noise.std() * 10 ** (-snr / 20)
    return Tape([analyse(audio)]).features(0, len(labels)), labels


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+")
    rng, found = np.random.default_rng(0), []
    for corpus in parser.parse_args().corpora:
        with tempfile.TemporaryDirectory() as work:
            store = prepare(corpus, Path(work))
            found += [
                examples(store, *how, rng)
                for how in zip(STRETCHES, rng.permutation(NOISES), strict=True)
            ]
    x, labels = np.vstack([own for own, _ in found]), [one for _, own in found for one in own]
    units = sorted({unit for unit, _ in labels})  # silence comes first
    states = np.array([3 * units.index(unit) + third for unit, third in labels])
    count, totals = sums(x, states, 3 * len(units))
    means = totals / count
    apart = x - means[states]
    covariance = np.cov(apart.T)
    own = spreads(apart @ whitening(covariance), states, np.tile(np.eye(SIZE), (len(means), 1, 1)))
    np.savez_compressed(
        bundled(SEED), units=units, means=means, covariance=covariance, spreads=own.astype("f2")
    )
