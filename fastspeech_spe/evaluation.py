"""Scores a voice against recordings, and by what the judges make of its speech."""

import io
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import write_bytes
from fastspeech_spe.metrics import psnr, quantiles, ssim, time_warp
from fastspeech_spe.metrics.catalog import means, score_pair
from fastspeech_spe.metrics.judges import NO_JUDGES, Judges
from fastspeech_spe.progress import progress_bar
from fastspeech_spe.store import Clip, Store

if TYPE_CHECKING:
    from fastspeech_spe.voice import Voice

HELD_OUT = ("test", "validation")
POOLED_FRAMES = 50_000  # evenly spaced; they stand for the training mels in RWDE


@dataclass
class Evaluation:
    split: str
    left_out: list[str]  # clips of a held-out split that the voice was trained on
    trained_on: int  # how many of the scored clips it was trained on; 0 in a held-out split
    utterances: list[dict[str, Any]] = field(default_factory=list)  # each one's id and scores
    band_errors: list[float] = field(default_factory=list)  # mean absolute, at true durations
    times_real_time: float = 0.0  # of the acoustic model alone, free-running

    @property
    def means(self) -> dict[str, float]:
        return means(self.utterances)


def evaluate(
    voice: "Voice",
    store: Store,
    split: str | None = None,
    judges: Judges = NO_JUDGES,
    save_mels: Path | None = None,
) -> Evaluation:
    """Score a split, or "all". docs/scoring.md defines the scores.

    The default is the test split of a corpus that the voice was trained on, and all of another.
    """
    seen = voice.info.training_clips(store)
    split = split or ("test" if seen else "all")
    clips = [c for c in store.clips if c.split] if split == "all" else store.split(split)
    if not clips:
        raise UserError(f"The corpus has no clips in a split called '{split}'.")
    left_out = [clip.id for clip in clips if clip.id in seen and split in HELD_OUT]
    clips = [clip for clip in clips if clip.id not in seen] if left_out else clips
    if not clips:
        raise UserError(
            f"The voice was trained on the whole {split} split, so none is held out. "
            "--split all scores the clips anyway."
        )
    result = Evaluation(split, left_out, sum(clip.id in seen for clip in clips))
    train = _pooled(store, [clip for clip in store.clips if clip.id in seen]) if seen else None
    errors, spoken, seconds = [], 0, 0.0
    with progress_bar("scoring", len(clips)) as show:
        for clip in clips:
            true, mel = store.clip_mel(clip), voice.imitate(store, clip, "durations")
            began = time.perf_counter()
            free = voice.imitate(store, clip, "nothing")
            spoken, seconds = spoken + free.shape[1], seconds + time.perf_counter() - began
            row: dict[str, Any] = {"id": clip.id, **score_pair(true, mel, train)}
            others = {
                "free": time_warp(true, free),
                "prosody": voice.imitate(store, clip, "prosody"),
            }
            for mode, other in others.items():
                row |= {f"psnr_{mode}": psnr(true, other), f"ssim_{mode}": ssim(true, other)}
            if judges:
                speaker = store.speakers[clip.speaker] if len(voice.speakers) > 1 else None
                row |= _judged(voice, judges, clip.text, speaker)
            if save_mels:
                _save(save_mels / f"{clip.id}.npy", mel)
                _save(save_mels / "reference" / f"{clip.id}.npy", true)
            errors.append(np.abs(mel - true).mean(1))
            result.utterances.append(row)
            show(len(errors))
    result.band_errors = np.mean(errors, 0).tolist()
    result.times_real_time = spoken * MEL.frame_seconds / seconds
    return result


def judge_sentences(
    voice: "Voice", sentences: Sequence[str], judges: Judges, speaker: str | None = None
) -> list[dict[str, Any]]:
    """What the judges make of the voice saying each sentence."""
    rows = []
    with progress_bar("listening", len(sentences)) as show:
        for text in sentences:
            rows.append({"text": text, **_judged(voice, judges, text, speaker)})
            show(len(rows))
    return rows


def _judged(voice: "Voice", judges: Judges, text: str, speaker: str | None) -> dict[str, Any]:
    speech = voice.synthesize(text, speaker=speaker)
    return judges.scores(text, speech.audio, speech.sample_rate)


def _pooled(store: Store, clips: list[Clip]) -> np.ndarray:
    step = 1 + sum(clip.n_frames for clip in clips) // POOLED_FRAMES
    # Each clip starts at another offset, or its silent first frame would always be taken.
    rows = [store.mel[clip.frames][index % step :: step] for index, clip in enumerate(clips)]
    return quantiles(np.concatenate(rows, dtype=np.float32))


def _save(path: Path, mel: np.ndarray) -> None:
    buffer = io.BytesIO()
    np.save(buffer, np.ascontiguousarray(mel))
    write_bytes(path, buffer.getvalue())
