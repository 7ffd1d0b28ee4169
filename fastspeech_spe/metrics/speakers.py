"""Speaker similarity: the cosine between two clips' embeddings by Resemblyzer's GE2E encoder."""

import warnings

import numpy as np

from fastspeech_spe.audio import resample
from fastspeech_spe.errors import needs_extra
from fastspeech_spe.metrics.loading import standing_in_for

RATE = 16000


class SpeakerEncoder:
    name = "Resemblyzer"

    def __init__(self) -> None:
        import torch

        # Its voice detector asks pkg_resources, which setuptools has dropped, for its own version.
        with needs_extra("similarity"), standing_in_for("pkg_resources"), warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            from resemblyzer import VoiceEncoder, preprocess_wav
        with torch.random.fork_rng(devices=[]):
            self._encoder, self._prepare = VoiceEncoder("cpu", verbose=False), preprocess_wav

    def embed(self, audio: np.ndarray, sample_rate: int) -> np.ndarray:
        """A unit vector, so that the product of two is their similarity."""
        audio = resample(np.asarray(audio, np.float32), sample_rate, RATE)
        # The encoder reads a linear mel, and was trained on speech at -30 dB.
        audio = audio * (10 ** (-30 / 20) / (audio.std() or 1))
        audio = np.pad(audio.clip(-1, 1), (0, max(0, RATE // 10 - len(audio))))
        return self._encoder.embed_utterance(self._prepare(audio))
