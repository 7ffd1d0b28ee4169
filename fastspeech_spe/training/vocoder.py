"""Training the source-filter vocoder: its step and its validation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from fastspeech_spe.config import MEL, Config
from fastspeech_spe.devices import pick_device
from fastspeech_spe.metrics import psnr
from fastspeech_spe.model import Contour
from fastspeech_spe.model.blocks import Residual
from fastspeech_spe.model.contour import continuous_log_f0
from fastspeech_spe.store import Clip, Store
from fastspeech_spe.training import distributed
from fastspeech_spe.training.audio_losses import EDGE, cycle_error, spectral_losses
from fastspeech_spe.training.discriminators import Discriminators
from fastspeech_spe.training.hardware import Hardware
from fastspeech_spe.training.optimizer import Optimizer, matrices
from fastspeech_spe.training.segments import FRAMES, Mix, Segmenter, Segments
from fastspeech_spe.training.task import Losses, Task, Validation, validation_clips
from fastspeech_spe.vocoders import level
from fastspeech_spe.vocoders.excitation import NOISE_FRAMES
from fastspeech_spe.vocoders.source_filter import PITCH_STEP, Reading, SourceFilter
from fastspeech_spe.vocoders.spectra import magnitude_to_mel, stft
from fastspeech_spe.voice.networks import Networks

WEIGHTS = {
    **{"log_magnitude": 1, "convergence": 1, "mel": 1, "texture": 6, "cycle": 3},
    **{"pitch": 0.2, "voicing": 0.3, "adversarial": 3, "matching": 3},
}
VALIDATED = 12  # clips
ANY_VOICE, ONE_VOICE = Mix(predicted=0.35, varied=0.55), Mix(predicted=0.85, varied=0)


class VocoderTask(Task):
    batch_setting = "vocoder.batch_frames"

    def __init__(
        self,
        name: str,
        store: Store,
        config: Config,
        vocoder: SourceFilter,
        clips: Sequence[Clip],
        predicted: Mapping[str, np.ndarray],
        voice: Networks | None = None,
    ) -> None:
        """With a `voice`, it is adapted to that one, and saved in its file."""
        self.name, self.store, self.voice, self.predicted = name, store, voice, predicted
        # The acoustic model's schedule, the paper's above all, does not suit it.
        schedule = {"schedule": "linear", "warmup": 20, "rate": config.vocoder.rate}
        self.config = config.with_settings({"train": schedule})
        self.use(Hardware(pick_device(config.train.device)))
        self.vocoder, self.module = vocoder, nn.ModuleDict({"vocoder": vocoder})
        self.discriminators = None
        if config.vocoder.discriminator:
            torch.manual_seed(config.seed)
            self.discriminators = Discriminators(config.vocoder.discriminator)
            self.module["discriminators"] = self.discriminators
        self.module.to(self.hardware.device).train()
        self.blocks = [block for block in vocoder.modules() if isinstance(block, Residual)]
        scales = {vocoder.skip: 0.05}  # its input is raw log-mel, far from unit size
        decay = config.train.weight_decay
        self.optimizers = [Optimizer(vocoder, matrices(*self.blocks), scales, decay)]
        if self.discriminators:
            hidden = self.discriminators.hidden()
            self.optimizers.append(Optimizer(self.discriminators, hidden, {}, decay, (0.8, 0.99)))
        self.bank = torch.tensor(store.filter_bank, device=self.hardware.device)
        self.count = max(config.vocoder.batch_frames // FRAMES, 1)
        frames = sum(clip.n_frames for clip in clips)
        self.steps_per_epoch = frames / (self.count * FRAMES * distributed.world_size())
        self.segmenter = Segmenter(store, clips, predicted, ONE_VOICE if voice else ANY_VOICE)

    def suited(self, hardware: Hardware) -> Hardware:
        return replace(hardware, fused=False, compiled=False)  # Inductor has no complex numbers

    def batch(self, step: int) -> tuple[Segments, int]:
        random = np.random.default_rng([self.config.seed, step, distributed.rank()])
        segments = self.hardware.send(self.segmenter.draw(self.count, random))
        return segments, self.count * FRAMES * distributed.world_size()

    def gradients(self, batch: Segments) -> Losses:
        """The vocoder and its adversaries step at once, so that one forward pass serves both."""
        mel, dtype = batch.mel(self.bank), self.hardware.dtype
        seeds = (batch.audio[:, -16:].abs().sum(1, keepdim=True) * 1e6).long() % NOISE_FRAMES
        with self.hardware.autocast():
            reading = self.vocoder.read(mel)
            audio = self.vocoder.render(mel, reading, batch.contour, seeds)
        losses = spectral_losses(audio, batch.audio, self.bank)
        losses |= self._reading_losses(reading, batch.contour)
        if self.vocoder.shape.textured:
            loud = mel[..., :20].amax(-1) > -2.5  # creak, which the pitch tracker calls unvoiced
            losses["cycle"] = cycle_error(audio, batch.audio, batch.contour.voiced.maximum(loud))
        theirs = {}
        if self.discriminators:
            inside = slice(EDGE * MEL.hop, -EDGE * MEL.hop)
            with self.hardware.autocast():
                found = self.discriminators(batch.audio[:, inside], audio[:, inside])
            theirs["discriminators"], losses["adversarial"], losses["matching"] = found
            self.optimizers[1].backward(theirs["discriminators"], dtype, again=True)
        losses = {name: WEIGHTS[name] * loss for name, loss in losses.items()}
        self.optimizers[0].backward(torch.stack(list(losses.values())).sum(), dtype)
        return losses | theirs

    def _reading_losses(self, reading: Reading, true: Contour) -> Losses:
        distance = (self.vocoder.log_pitches - true.log_f0.unsqueeze(-1)) / PITCH_STEP
        soft_labels = (-distance.square()).softmax(-1)
        cross_entropy = -(soft_labels * reading.pitch_logits.log_softmax(-1)).sum(-1)
        return {
            "pitch": (cross_entropy * (0.1 + 0.9 * true.voiced)).mean(),
            "voicing": F.binary_cross_entropy_with_logits(reading.voicing_logit, true.voiced),
        }

    def validate(self) -> Validation:
        result, scores, errors = Validation(0, {}), [], []
        for clip in validation_clips(self.store, VALIDATED):
            true, f0 = self.store.clip_mel(clip), self.store.pitch[clip.frames]
            given = (
                self.predicted.get(clip.id, true.T),
                continuous_log_f0(f0, np.log(150)),
                f0 > 0,
            )
            mel, *contour = (torch.tensor(x).to(self.bank) for x in given)
            audio = self.vocoder(mel, contour=Contour(*contour))
            ours = magnitude_to_mel(stft(audio).abs(), self.bank).T.cpu().numpy()
            found = self.vocoder.likeliest_log_f0(self.vocoder.read(mel)).cpu().numpy()
            scores.append(psnr(true, ours))
            errors.append(np.abs(found - given[1])[f0 > 0] * 1200 / np.log(2))
            if not result.audio:
                result.spectrograms[clip.id] = true, ours
                result.audio[clip.id] = level(audio).cpu().numpy()
        result.score = float(np.mean(scores))
        result.scalars = {"psnr": result.score}
        if len(cents := np.concatenate(errors)):
            result.scalars["median_pitch_error_cents"] = float(np.median(cents))
        return result

    def header(self) -> dict[str, Any]:
        return self.vocoder.header()

    def save(self, path: Path) -> None:
        (self.voice._replace(vocoder=self.vocoder) if self.voice else self.vocoder).save(path)
