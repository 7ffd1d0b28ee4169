"""From a corpus to a voice, or to a vocoder."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from fastspeech_spe.config import Config
from fastspeech_spe.plugins import require_encoding
from fastspeech_spe.store import Store
from fastspeech_spe.training import distributed
from fastspeech_spe.training.acoustic import AcousticTask
from fastspeech_spe.training.checkpoint import Checkpoint
from fastspeech_spe.training.folder import open_run, run_config, run_store
from fastspeech_spe.training.length import Length
from fastspeech_spe.training.loop import fit
from fastspeech_spe.training.records import Progress
from fastspeech_spe.training.start import Parent, starting_point
from fastspeech_spe.training.task import validation_clips
from fastspeech_spe.training.vocoder import VALIDATED, VocoderTask
from fastspeech_spe.vocoders import VOCODER_FILE, SourceFilter, bundled_vocoder
from fastspeech_spe.vocoders.source_filter import VocoderShape
from fastspeech_spe.voice.info import VOICE_FILE
from fastspeech_spe.voice.networks import Networks

__all__ = ["TrainResult", "run_store", "train", "train_vocoder"]

LEAST_ADAPTING = Length(20, 3)  # less would not repay the set-up
FITTED = 40  # clips, for the post-filter
PREDICTED_BATCHES = 120  # on a CPU, adapting draws on so many batches' clips: each is predicted


@dataclass(frozen=True)
class TrainResult:
    voice: Path  # the file that was written
    steps: int
    seconds: float
    frames_per_second: float  # real frames, over the time spent in steps
    history: list[dict[str, float]]
    hardware: str

    @staticmethod
    def of(path: Path, done: Progress) -> "TrainResult":
        speed = done.frames / done.step_seconds
        return TrainResult(path, done.step, done.seconds, speed, done.history, done.hardware)


def train(
    corpus: str | Path | Store,
    out: str | Path,
    config: Config,
    init: str | Path | None = None,
    keep: Literal["best", "last"] = "best",
) -> TrainResult:
    """Prepare if need be, then train or resume. `init` is a voice to fine-tune, or "bundled"."""
    path, parent = Path(out) / VOICE_FILE, Parent.read(init) if init else None
    config = run_config(Path(out), config) or (parent.shaped(config) if parent else config)
    require_encoding(config.encoding)
    with open_run(corpus, path, config, parent) as store:
        if path.exists():  # so a run outlives its parent; the checkpoint has the latest weights
            info, _, vocoder = Networks.read(path)
            voice = Networks.new(replace(info, config=config))._replace(vocoder=vocoder)
        else:
            voice = starting_point(store, config, parent)
        task = AcousticTask(store, voice)
        whole = Length.of(config.train, task.steps_per_epoch)
        adapts = whole.split(config.vocoder.adapt)[1].reaches(LEAST_ADAPTING)
        first, second = whole.split(config.vocoder.adapt * adapts)
        result = TrainResult.of(path, fit(task, first, path, keep))
        # The vocoder is adapted to this step's mels, so a run that is extended adapts it anew.
        checkpoint = Checkpoint(path.parent, f"vocoder-{result.steps}")
        checkpoint.remove_others(r"vocoder-[0-9]+")
        if adapts:
            seconds = fit(_adapting(task, checkpoint), second, path, "last").seconds
            result = replace(result, seconds=result.seconds + seconds)
        elif config.vocoder.postfilter and distributed.is_main():
            voice._replace(vocoder=_with_postfilter(task)).save(path)
    return result


def _with_postfilter(acoustic: AcousticTask) -> SourceFilter:
    vocoder, store = acoustic.voice.vocoder or bundled_vocoder(), acoustic.store
    unseen = validation_clips(store, FITTED)  # as the text to come will be
    true = np.concatenate([store.clip_mel(clip) for clip in unseen], axis=1)
    vocoder.postfilter.fit(true, torch.cat([*acoustic.predict(unseen, False)]).T.numpy())
    return vocoder


def _adapting(acoustic: AcousticTask, checkpoint: Checkpoint) -> VocoderTask:
    store, voice = acoustic.store, acoustic.voice
    config = acoustic.config.with_settings({"train.validations": 1})
    vocoder = _resumed(checkpoint) or _with_postfilter(acoustic)
    clips = store.split("train")
    if acoustic.hardware.device.type == "cpu":
        batches = sum(clip.n_frames for clip in clips) / config.vocoder.batch_frames
        clips = clips[:: max(round(batches / PREDICTED_BATCHES), 1)]
    # With the true pitch, so that the mel's harmonics are those of the audio to be matched.
    needed = clips + validation_clips(store, VALIDATED)
    mels = zip(needed, acoustic.predict(needed, true_prosody=True), strict=True)
    predicted = {clip.id: mel.half().numpy() for clip, mel in mels}
    return VocoderTask(checkpoint.name, store, config, vocoder, clips, predicted, voice)


def train_vocoder(corpus: str | Path | Store, out: str | Path, config: Config) -> TrainResult:
    """Train a vocoder from random weights, for any voice's mels."""
    path, config = Path(out) / VOCODER_FILE, run_config(Path(out), config) or config
    with open_run(corpus, path, config) as store:
        torch.manual_seed(config.seed)
        shape = VocoderShape(config.vocoder.width, config.vocoder.blocks)
        vocoder = _resumed(Checkpoint(path.parent, "vocoder")) or SourceFilter.new(
            shape, store.filter_bank
        )
        task = VocoderTask("vocoder", store, config, vocoder, store.split("train"), {})
        length = Length.of(config.train, task.steps_per_epoch)
        return TrainResult.of(path, fit(task, length, path, "last"))


def _resumed(checkpoint: Checkpoint) -> SourceFilter | None:
    """The checkpoint's own vocoder, as the bundled one may have another shape by now."""
    saved = checkpoint.load()
    return SourceFilter.stored(saved, saved["weights"]) if saved else None
