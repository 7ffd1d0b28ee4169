"""The scores of one utterance's files against its reference."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from fastspeech_spe.audio.mel_files import LongMel, open_mel
from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.metrics.catalog import pooled, score_pair
from fastspeech_spe.metrics.warping import matching_frames, warping_path
from fastspeech_spe.scoring.pairing import is_mel
from fastspeech_spe.scoring.sound import Sound

Mel: TypeAlias = Sound | LongMel
WHOLE, WINDOW = 4096, 2048  # frames, or 48 and 24 s: a longer pair is scored a window at a time
SHORTEST_PIECE = 64  # frames


@dataclass(frozen=True)
class Method:
    """What is done alike to all pairs of a run."""

    trimmed: bool
    warped: bool
    audio_rate: int | None  # at which audio is compared; None where any file is a log-mel

    def __str__(self) -> str:
        steps = ["Silence is trimmed from both ends of audio files."] * self.trimmed
        if self.audio_rate:
            steps.append(f"Audio is compared at {self.audio_rate:,} Hz.")
        aligned = "Every pair is time-warped." if self.warped else "No pair is time-warped."
        return " ".join([*steps, aligned])


@dataclass(frozen=True)
class Piece:
    """Some of a reference's frames, and the other file's that stand for them."""

    first: int
    reference: np.ndarray
    other_first: int
    other_last: int
    other: np.ndarray  # of the same shape as `reference`
    matches: np.ndarray  # where its frames were, from `other_first`


@contextmanager
def opened(paths: Sequence[Path], method: Method) -> Iterator[list[Mel]]:
    """The reference first."""
    with ExitStack() as stack:
        mels: list[Mel] = []
        for path in paths:
            if is_mel(path):
                mels.append(stack.enter_context(open_mel(path)))
                continue
            mels.append(sound := Sound(path, method.audio_rate or MEL.sample_rate, stack))
            if method.trimmed:
                sound.trim()
                if isinstance(mels[0], Sound) and sound is not mels[0]:
                    sound.match(mels[0], method.warped)
        yield mels


def pieces(reference: Mel, other: Mel, warped: bool) -> Iterator[Piece]:
    """Of a long pair, a window of each is warped, and the path is kept up to its middle."""
    ends = np.array([reference.shape[1], other.shape[1]])
    ends, done = ends if warped else ends.clip(max=ends.min()), np.zeros(2, int)
    while done[0] < ends[0]:
        left = ends - done
        is_last = left.max() <= WHOLE or left[0] <= 2 * SHORTEST_PIECE
        sizes = left if is_last else np.ceil(left * WINDOW / left.max()).astype(int)
        sizes[0] = max(sizes[0], min(left[0], 2 * SHORTEST_PIECE))
        first, other_first = done.tolist()
        true = reference[:, first : first + sizes[0]]
        ours = other[:, other_first : other_first + sizes[1]]
        matches = matching_frames(true, ours) if warped else np.arange(sizes[0])
        kept = sizes[0] if is_last else sizes[0] // 2
        used = sizes[1] if is_last else matches[kept]
        matches = matches[:kept]
        other_last = other_first + max(used, matches[-1] + 1)
        yield Piece(first, true[:, :kept], other_first, other_last, ours[:, matches], matches)
        done += kept, used


def score_files(paths: Sequence[Path], method: Method) -> list[tuple[dict[str, Any], np.ndarray]]:
    """For each file after the reference: its scores, and its mean absolute error by band."""
    with opened(paths, method) as (reference, *others):
        # The same for every system, unless the reference is long.
        features = lru_cache(1)(partial(_features, reference))
        found = []
        for path, other in zip(paths[1:], others, strict=True):
            try:
                found.append(_score(reference, other, method, features))
            except UserError as error:
                raise UserError(f"{paths[0]} and {path}: {error}") from None
        return found


def _score(
    reference: Mel, other: Mel, method: Method, features: Any
) -> tuple[dict[str, Any], np.ndarray]:
    rows, lengths, band_errors = [], [], np.zeros(MEL.bands)
    sums: Counter = Counter()
    for piece in pieces(reference, other, method.warped):
        rows.append(score_pair(piece.reference, piece.other))
        lengths.append(len(piece.matches))
        band_errors += np.abs(piece.other - piece.reference).sum(1)
        if method.audio_rate:
            true_f0, true_cepstra = features(piece.first, piece.first + len(piece.matches))
            f0, cepstra = _features(other, piece.other_first, piece.other_last)
            sums.update(_pitch_sums(true_f0, f0[piece.matches]))
            sums.update(_cepstral_sums(true_cepstra, cepstra, method.warped))
    aligned = "warped" if method.warped else "equal" if reference.shape == other.shape else "cut"
    row = {"aligned": aligned, "frames": sum(lengths), **pooled(rows, lengths)}
    if method.audio_rate:
        voiced = sums["voiced"] or np.nan
        row["mcd_espnet"] = sums["distortion"] / sums["steps"]
        row["f0_rmse_cents"] = (sums["squared_cents"] / voiced) ** 0.5
        row["voicing_error"] = sums["wrongly_voiced"] / sum(lengths)
    return row, band_errors / sum(lengths)


def _features(sound: Any, first: int, last: int) -> tuple[np.ndarray, np.ndarray]:
    """The F0 and the mel-cepstra of some frames."""
    from fastspeech_spe.audio.pitch import track_pitch
    from fastspeech_spe.metrics.mel_cepstra import mel_cepstra

    f0 = track_pitch(sound.audio(first, last))
    return f0, mel_cepstra(sound.audio(first, last, sound.rate), sound.rate)


def _pitch_sums(true: np.ndarray, other: np.ndarray) -> dict[str, float]:
    both = (true > 0) & (other > 0)
    return {
        "voiced": int(both.sum()),
        "squared_cents": float(np.square(1200 * np.log2(other[both] / true[both])).sum()),
        "wrongly_voiced": int(((true > 0) != (other > 0)).sum()),
    }


def _cepstral_sums(true: np.ndarray, other: np.ndarray, warped: bool) -> dict[str, float]:
    """As in ESPnet, the cepstra have their own warping, and each step of its path counts."""
    from fastspeech_spe.metrics.mel_cepstra import distortion

    diagonal = np.arange(min(true.shape[1], other.shape[1]))
    rows, columns = warping_path(true, other).T if warped else (diagonal, diagonal)
    total = distortion(true[:, rows], other[:, columns]) * len(rows)
    return {"distortion": total, "steps": len(rows)}
