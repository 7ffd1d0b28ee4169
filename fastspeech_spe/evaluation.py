"""Scores a voice against recordings, and by what the judges make of its speech."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import ThreadpoolController

from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.metrics import psnr, quantiles, ssim, time_warp
from fastspeech_spe.metrics.catalog import means, score_pair
from fastspeech_spe.metrics.judges import NO_JUDGES, Judges
from fastspeech_spe.outputs import OutputFolder
from fastspeech_spe.prepare import open_corpus
from fastspeech_spe.progress import progress_bar
from fastspeech_spe.store import Clip, Store, is_store
from fastspeech_spe.store.splits import id_hash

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
    times_real_time: float = 0.0  # of the acoustic model alone, free-running; the median clip's

    @property
    def means(self) -> dict[str, float]:
        return means(self.utterances)


def open_corpus_for(voice: "Voice", corpus: str | Path, work: Path, columns: str = "") -> Store:
    """`corpus`, prepared into `work` if need be with the voice's tokens, language and lexicon."""
    language = voice.info.language
    # A prepared corpus has its language already.
    read_as = "auto" if is_store(Path(corpus)) else language
    data = replace(voice.config.data, language=read_as, lexicon="", columns=columns)
    return open_corpus(corpus, work, data, lexicons={language: voice.lexicon})


def evaluate(
    voice: "Voice",
    store: Store,
    split: str | None = None,
    judges: Judges = NO_JUDGES,
    save_mels: Path | None = None,
    most: int | None = None,
) -> Evaluation:
    """Score a split, or "all". docs/scoring.md defines the scores.

    The default is the test split of a corpus that the voice was trained on, and all of another.
    Of more than `most` clips, a sample is scored, which their ids alone decide.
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
    sample = set(sorted((clip.id for clip in clips), key=id_hash)[:most])
    clips = [clip for clip in clips if clip.id in sample]
    saved = OutputFolder(save_mels) if save_mels else None
    if saved:
        saved.check(path for clip in clips for path in _mel_paths(saved, clip))
    result = Evaluation(split, left_out, sum(clip.id in seen for clip in clips))
    train = _pooled(store, [clip for clip in store.clips if clip.id in seen]) if seen else None
    errors, speeds, pools = [], [], ThreadpoolController()
    with progress_bar("scoring", len(clips)) as show:
        for clip in clips:
            true, mel = store.clip_mel(clip), voice.teacher_forced(store, clip, "durations")
            began = time.perf_counter()
            free = voice.free_running(store, clip)
            speeds.append(free.shape[1] * MEL.frame_seconds / (time.perf_counter() - began))
            row: dict[str, Any] = {"id": clip.id, **score_pair(true, mel, train)}
            with pools.limit(limits=1, user_api="blas"):  # or its threads spin on the model's cores
                others = {"free": time_warp(true, free)}
            others["prosody"] = voice.teacher_forced(store, clip, "prosody")
            for mode, other in others.items():
                row |= {f"psnr_{mode}": psnr(true, other), f"ssim_{mode}": ssim(true, other)}
            if judges:
                speaker = voice.info.speaker_of(store, clip)
                row |= _judged(voice, judges, clip.text, speaker)
            if saved:
                for path, array in zip(_mel_paths(saved, clip), (mel, true), strict=True):
                    with saved.whole_file(path) as part, part.open("wb") as file:
                        np.save(file, np.ascontiguousarray(array))
            errors.append(np.abs(mel - true).mean(1))
            result.utterances.append(row)
            show(len(errors))
    result.band_errors = np.mean(errors, 0).tolist()
    result.times_real_time = float(np.median(speeds))
    if saved:  # or `score` would mix an earlier voice's mels with these
        kept = [path for clip in clips for path in _mel_paths(saved, clip)]
        saved.remove(r"(reference/)?[^/]*\.npy", keep=kept)
    return result


def judge_recordings(store: Store, ids: Iterable[str], judges: Judges) -> list[dict[str, Any]]:
    """What the judges make of the recordings, which is the scale to read a voice's scores on."""
    wanted, rows = set(ids), []
    with progress_bar("listening to the recordings", len(wanted)) as show:
        for clip in (clip for clip in store.clips if clip.id in wanted):
            rows.append(judges.scores(clip.text, store.audio(clip.frames), MEL.sample_rate))
            show(len(rows))
    return rows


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


def _mel_paths(saved: OutputFolder, clip: Clip) -> tuple[Path, Path]:
    return saved.path / f"{clip.id}.npy", saved.path / "reference" / f"{clip.id}.npy"
