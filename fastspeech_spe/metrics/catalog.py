"""The names under which scores are printed and stored, and all scores of one pair of log-mels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastspeech_spe.errors import UserError
from fastspeech_spe.metrics.detail import LEVELS, power_ratios
from fastspeech_spe.metrics.distribution import rwde
from fastspeech_spe.metrics.fidelity import SSIM_WINDOW, mel_cepstral_distortion, psnr, ssim


@dataclass(frozen=True)
class Metric:
    label: str
    digits: int
    higher_is_better: bool | None  # None: it describes, and gets no verdict

    def show(self, value: float | None, sign: str = "") -> str:
        return "–" if value is None or math.isnan(value) else f"{value:{sign}.{self.digits}f}"


_LEVELS = {n: f"level {n}" + " (finest)" * (n == 1) for n in range(1, LEVELS + 1)}
METRICS = {
    "psnr": Metric("PSNR (dB)", 3, True),
    "ssim": Metric("SSIM", 4, True),
    "psnr_free": Metric("PSNR, free-running, time-warped (dB)", 3, True),
    "ssim_free": Metric("SSIM, free-running, time-warped", 4, True),
    "psnr_prosody": Metric("PSNR, true pitch and energy (dB)", 3, True),
    "ssim_prosody": Metric("SSIM, true pitch and energy", 4, True),
    "mcd": Metric("Mel-cepstral distortion, of the log-mel (dB)", 2, False),
    "mcd_espnet": Metric("Mel-cepstral distortion, ESPnet's (dB)", 3, False),
    "f0_rmse_cents": Metric("F0 error, RMS (cents)", 1, False),
    "voicing_error": Metric("Voicing error", 4, False),
    **{f"wdpr_{n}": Metric(f"WDPR, {name}", 4, False) for n, name in _LEVELS.items()},
    **{f"power_ratio_{n}": Metric(f"Power ratio, {name}", 4, None) for n, name in _LEVELS.items()},
    "rwde": Metric("RWDE, the paper's formula", 3, None),
    "rwde_appendix": Metric("RWDE, its appendix (1 is ideal)", 3, None),
    "speaker_similarity": Metric("Speaker similarity", 3, True),
    "wer": Metric("Word error rate", 4, False),
    "enjoyment": Metric("Enjoyment (1 to 10)", 3, True),
    "quality": Metric("Production quality (1 to 10)", 3, True),
    "distill_mos": Metric("Distill-MOS (1 to 5)", 3, True),
}


def score_pair(
    reference: np.ndarray, other: np.ndarray, train: np.ndarray | None = None
) -> dict[str, float]:
    """Every score of two log-mels of one shape; RWDE too, given the pooled `train` values."""
    if reference.shape[1] < SSIM_WINDOW:
        raise UserError(f"SSIM needs {SSIM_WINDOW} frames, and there are {reference.shape[1]}.")
    scores = {
        "psnr": psnr(reference, other),
        "ssim": ssim(reference, other),
        "mcd": mel_cepstral_distortion(reference, other),
    }
    for level, ratio in enumerate(power_ratios(reference, other).tolist(), 1):
        scores |= {f"wdpr_{level}": abs(1 - ratio), f"power_ratio_{level}": ratio}
    if train is not None:
        forms = rwde(train, reference, other)
        scores |= {"rwde": forms.formula, "rwde_appendix": forms.appendix}
    return scores


def pooled(pieces: Sequence[dict[str, float]], frames: Sequence[int]) -> dict[str, float]:
    """The scores of a long pair, from those of its pieces."""
    if len(pieces) == 1:
        return pieces[0]
    found = {key: np.average(values, weights=frames) for key, values in columns(pieces).items()}
    squared_error = np.average([10 ** (-piece["psnr"] / 10) for piece in pieces], weights=frames)
    found["psnr"] = -10 * math.log10(squared_error) if squared_error else math.inf
    found |= {f"wdpr_{n}": abs(1 - found[f"power_ratio_{n}"]) for n in _LEVELS}
    return {key: float(value) for key, value in found.items()}


def columns(rows: Sequence[Mapping[str, Any]]) -> dict[str, np.ndarray]:
    """Each metric's values over the utterances in `rows`, such that their mean is its score."""
    found = {key: np.array([row[key] for row in rows], float) for key in METRICS if key in rows[0]}
    if "word_errors" in rows[0]:  # over the mean length, since long sentences weigh more
        errors, words = np.array([(row["word_errors"], row["words"]) for row in rows]).T
        found["wer"] = errors / words.mean()
    return {key: found[key] for key in METRICS if key in found}


def measured(key: str, *tables: np.ndarray) -> list[np.ndarray]:
    """The utterances, on the last axis, that have the metric in all tables; all if none has.

    F0 error is the only one that an utterance can lack: it needs a frame voiced on both sides.
    """
    kept = np.isfinite(np.vstack(tables)).all(0)
    return [
        table[..., kept] if key == "f0_rmse_cents" and kept.any() else table for table in tables
    ]


def means(rows: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    return {key: float(measured(key, values)[0].mean()) for key, values in columns(rows).items()}


def for_json(value: Any) -> Any:
    """`value` with None for each infinity and NaN, which JSON lacks."""
    if isinstance(value, dict):
        return {key: for_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [for_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
