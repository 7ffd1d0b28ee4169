"""Training FastSpeech: its step and its validation."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from fastspeech_spe.devices import pick_device
from fastspeech_spe.metrics import psnr, ssim
from fastspeech_spe.model.blocks import Residual
from fastspeech_spe.model.output_mlp import OutputMLP
from fastspeech_spe.model.variance import Predictor
from fastspeech_spe.store import Clip, Store
from fastspeech_spe.training import distributed
from fastspeech_spe.training.batches import Batch, Batcher
from fastspeech_spe.training.hardware import Hardware
from fastspeech_spe.training.optimizer import Optimizer, matrices
from fastspeech_spe.training.task import Losses, Task, Validation, validation_clips
from fastspeech_spe.vocoders import SourceFilter, bundled_vocoder, level
from fastspeech_spe.voice.networks import Networks

VALIDATED, SHOWN = 100, 2  # clips


class AcousticTask(Task):
    name = "acoustic"
    batch_setting = "train.batch_frames"

    def __init__(self, store: Store, voice: Networks) -> None:
        self.store, self.voice, self.config = store, voice, voice.info.config
        train = self.config.train
        self.use(Hardware(pick_device(train.device)))
        self.model = model = voice.model.to(self.hardware.device).train()
        self.module = nn.ModuleDict({"model": model})
        self.blocks = [
            m for m in model.modules() if isinstance(m, Residual | Predictor | OutputMLP)
        ]
        hidden = matrices(*(block for block in self.blocks if isinstance(block, Residual)))
        scales = dict.fromkeys(model.output_mlp.parameters(), train.head_rate)
        muon = train.optimizer == "muon"
        self.optimizers = [Optimizer(model, hidden if muon else (), scales, train.weight_decay)]
        self.batcher = Batcher(store, voice.info, model, self.hardware)
        self.steps_per_epoch = self.batcher.per_epoch / distributed.world_size()
        self._plan: Iterator[list[Clip]] = iter(())
        self._next_step = -1

    def suited(self, hardware: Hardware) -> Hardware:
        model = self.config.model
        fused = hardware.fused and hardware.dtype != torch.float32
        fused = fused and model.width // model.heads in range(8, 129, 8)
        steady = not self.config.head.opening  # else the model changes at every step
        compiled, graphed = hardware.compiled and steady, hardware.graphed and steady and fused
        return replace(hardware, fused=fused, compiled=compiled, graphed=graphed)

    def batch(self, step: int) -> tuple[Batch, int]:
        processes = distributed.world_size()
        if step != self._next_step:
            self._plan = islice(self.batcher.plan(), step * processes, None)
        self._next_step = step + 1
        packs = list(islice(self._plan, processes))
        counts = np.sum([(clip.n_tokens, clip.n_frames) for pack in packs for clip in pack], 0)
        own = self.batcher.pack(
            packs[distributed.rank()], (counts / processes).tolist(), self.hardware
        )
        return own, int(counts[1])

    def step(self, batch: Batch, step: int, share: float) -> Losses:
        if opening := self.config.head.opening:
            self.model.output_mlp.open_octaves(share / opening)
        return super().step(batch, step, share)

    def gradients(self, batch: Batch) -> Losses:
        with self.hardware.autocast():
            losses = self.losses(batch)
        self.optimizers[0].backward(torch.stack(list(losses.values())).sum(), self.hardware.dtype)
        return losses

    def losses(self, batch: Batch) -> Losses:
        model, (tokens, frames) = self.model, batch.counts
        output = model(batch.tokens, batch.variances, batch.frames, batch.contour)
        error = (output.mel - batch.mel) / model.mel_std
        error = error.abs() if self.config.train.loss == "l1" else error.square()
        by_token, by_frame = model.variance.errors(
            output.variances, batch.variances, output.frames, batch.contour
        )
        return {
            "mel": batch.frames.mean(error, frames),
            **{name: batch.tokens.rows.mean(loss, tokens) for name, loss in by_token.items()},
            **{name: batch.frames.mean(loss, frames) for name, loss in by_frame.items()},
        }

    @torch.no_grad()
    def predict(self, clips: Sequence[Clip], true_prosody: bool) -> Iterator[Tensor]:
        """Each clip's mel at its true durations, on the CPU."""
        for _, batch in self.batcher.in_order(clips, self.hardware):
            contour = batch.contour if true_prosody else None
            mel = self.model(batch.tokens, batch.variances, batch.frames, contour).mel
            yield from mel.cpu().split(list(batch.frames.sizes))[::2]

    def validate(self) -> Validation:
        self.model.output_mlp.open_octaves(1)  # as a saved voice has them
        clips, result, scores = validation_clips(self.store, VALIDATED), Validation(0, {}), []
        for clip, mel in zip(clips, self.predict(clips, true_prosody=False), strict=True):
            true, ours = self.store.clip_mel(clip), mel.T.numpy()
            scores.append((psnr(true, ours), ssim(true, ours)))
            if len(scores) <= SHOWN and torch.isfinite(mel).all():
                result.spectrograms[clip.id] = true, ours
                audio = self._vocoder(mel.to(self.hardware.device))
                result.audio[clip.id] = level(audio).cpu().numpy()
        result.scalars = dict(zip(("psnr", "ssim"), np.mean(scores, 0).tolist(), strict=True))
        losses: Counter = Counter()
        for part, batch in self.batcher.in_order(clips, self.hardware):
            share = sum(clip.n_frames for clip in part) / sum(clip.n_frames for clip in clips)
            losses.update({name: share * loss.item() for name, loss in self.losses(batch).items()})
        result.scalars |= {f"validation_{name}": loss for name, loss in losses.items()}
        result.scalars["validation_loss"] = sum(losses.values())
        # Not PSNR: where the pitch is a guess, that prefers a blur to harmonics.
        result.score = -losses["mel"]
        return result

    @cached_property
    def _vocoder(self) -> SourceFilter:
        return (self.voice.vocoder or bundled_vocoder()).to(self.hardware.device)

    def save(self, path: Path) -> None:
        self.voice.save(path)
