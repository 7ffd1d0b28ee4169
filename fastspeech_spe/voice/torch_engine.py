"""Tokens → samples in torch. `export` turns this same module into ONNX."""

import math
from dataclasses import astuple
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from fastspeech_spe.audio import log_mel
from fastspeech_spe.model import Output, Rows, Tokens
from fastspeech_spe.store import Clip, Store
from fastspeech_spe.vocoders import SourceFilter, bundled_vocoder, level, load_vocoder, vocode
from fastspeech_spe.voice.controls import Controls
from fastspeech_spe.voice.networks import Networks


class TorchEngine(nn.Module):
    takes_edits = True

    def __init__(self, path: Path, vocoder: str | Path | None = None) -> None:
        super().__init__()
        self.info, self.model, own = Networks.read(path)
        self.has_own_vocoder = own is not None
        chosen = own if vocoder in (None, "auto") else load_vocoder(vocoder)
        # Only ours can move the pitch, so it is there beside any other.
        self.source_filter = chosen if isinstance(chosen, SourceFilter) else bundled_vocoder()
        self.other_vocoder = None if chosen is self.source_filter else chosen
        self.eval().requires_grad_(False)

    def forward(
        self,
        tokens: Tensor,
        speaker: Tensor,
        speed: Tensor,
        pitch: Tensor,
        energy: Tensor,
        seed: Tensor,
        edits: Tensor | None = None,
    ) -> tuple[Tensor, ...]:
        """Samples; the (bands, frames) log-mel before `pitch`; each token's frames, Hz and dB."""
        output = self.model.infer(tokens, speaker, speed, edits)
        audio = level(self._vocode(output, seed, pitch), energy)
        prosody = self.model.variance.hertz_and_decibels(output.variances, speaker)
        mel = output.mel.T + energy * (math.log(10) / 20)
        return audio, mel, output.variances.durations, prosody

    def _vocode(self, output: Output, seed: Tensor, pitch: Tensor) -> Tensor:
        mel, contour, steering = output.mel, output.frames.contour, output.frames.steering
        if self.other_vocoder is None:
            return self.source_filter(mel, seed, pitch, contour, True, steering)
        if pitch or (steering and steering.hold.any()):
            shifted = self.source_filter(mel, seed, pitch, contour, False, steering)
            mel = self._tensor(log_mel(shifted.cpu().numpy()).T)
        return self.other_vocoder(mel, seed)

    def _tensor(self, value: object) -> Tensor:
        return torch.tensor(value, device=self.model.mel_mean.device)

    @torch.inference_mode()
    def speak(
        self, tokens: list[int], controls: Controls, edits: np.ndarray | None = None
    ) -> list[np.ndarray]:
        inputs = (tokens, *astuple(controls), *([] if edits is None else [edits.astype("f4")]))
        outputs = self(*map(self._tensor, inputs))
        return [output.cpu().numpy() for output in outputs]

    def vocode(self, mel: np.ndarray) -> np.ndarray:
        vocoder = self.other_vocoder or self.source_filter
        return np.concatenate(list(vocode(vocoder, mel, self.model.mel_mean.device)))

    @torch.inference_mode()
    def free_running(self, store: Store, clip: Clip) -> np.ndarray:
        ids, speaker = map(self._tensor, self.info.clip_input(store, clip))
        return self.model.infer(ids, speaker).mel.T.cpu().numpy()

    @torch.inference_mode()
    def teacher_forced(self, store: Store, clip: Clip, given: str) -> np.ndarray:
        ids, speaker = self.info.clip_input(store, clip)
        tokens = Tokens.single(self._tensor(ids), self._tensor(speaker))
        true, contour = self.model.variance.targets(store, clip, speaker, tokens.ids.device)
        rows = Rows.single(clip.n_frames, tokens.ids.device)
        output = self.model(tokens, true, rows, contour if given == "prosody" else None)
        return output.mel.T.cpu().numpy()
