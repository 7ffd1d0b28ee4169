"""The training split's means and spreads, which standardise what the model reads and predicts."""

from dataclasses import dataclass

import numpy as np

from fastspeech_spe.store.reader import Store


@dataclass(frozen=True)
class Statistics:
    mel_mean: list[float]  # by band
    mel_std: float  # one for all bands, so that the loss weighs them as PSNR does
    pitch: list[list[float]]  # by speaker: mean and deviation of ln Hz
    energy: list[float]  # mean and deviation of dB

    @staticmethod
    def measure(store: Store) -> "Statistics":
        clips = store.split("train")
        count = sum(clip.n_frames for clip in clips)
        total = squares = np.zeros(store.mel.shape[1])
        for clip in clips:
            mel = store.mel[clip.frames].astype(np.float32)
            total, squares = total + mel.sum(0), squares + np.einsum("ij,ij->j", mel, mel)
        mean = total / count
        pitches: list[list[np.ndarray]] = [[] for _ in store.speakers]
        for clip in clips:
            f0 = store.pitch[clip.frames]
            pitches[clip.speaker].append(np.log(f0[f0 > 0]))
        return Statistics(
            mean.tolist(),
            float(np.sqrt(max((squares / count - mean**2).mean(), 1e-4))),
            [_mean_and_deviation(parts) for parts in pitches],
            _mean_and_deviation([store.energy[clip.frames] for clip in clips]),
        )


def _mean_and_deviation(parts: list[np.ndarray]) -> list[float]:
    values = np.concatenate([np.zeros(0, np.float32), *parts])
    return [float(values.mean()), max(float(values.std()), 0.01)] if len(values) else [0.0, 1.0]
