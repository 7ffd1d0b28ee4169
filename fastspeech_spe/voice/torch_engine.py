"""Tokens → samples in torch. `export` turns this same module into ONNX."""

import math
from dataclasses import astuple
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from fastspeech_spe.audio import filter_bank, log_mel
from fastspeech_spe.errors import UserError
from fastspeech_spe.model import FastSpeech
from fastspeech_spe.store import Clip, Store
from fastspeech_spe.vocoders import SourceFilter, bundled_vocoder, level, load_vocoder, vocode
from fastspeech_spe.voice.controls import Controls
from fastspeech_spe.voice.info import VoiceInfo
from fastspeech_spe.weights import prefixed, read_weights, state_under, write_weights


def build_model(info: VoiceInfo) -> FastSpeech:
    sizes, statistics = (len(info.inventory), len(info.speakers)), info.statistics
    return FastSpeech(info.config, *sizes, statistics.mel_mean, statistics.mel_std)


def write_voice(
    path: Path, info: VoiceInfo, model: FastSpeech, vocoder: SourceFilter | None = None
) -> None:
    arrays = prefixed("model", model.state_dict()) | (vocoder.arrays() if vocoder else {})
    write_weights(path, info.header(), arrays | {"filter_bank": filter_bank()})


def read_voice(path: Path) -> tuple[VoiceInfo, FastSpeech, SourceFilter | None]:
    header, arrays = read_weights(path)
    info = VoiceInfo.from_header(path, header)
    with torch.random.fork_rng(devices=[]):  # loading leaves the caller's random numbers alone
        model, vocoder = build_model(info), SourceFilter.from_arrays(arrays)
    model.load_state_dict(state_under("model", arrays))
    return info, model.eval(), vocoder


def imitate(info: VoiceInfo, model: FastSpeech, store: Store, clip: Clip, given: str) -> Tensor:
    """The model's (frames, bands) log-mel for a recording's tokens. See `Voice.imitate`."""
    if store.token_kind != info.token_kind:
        raise UserError(
            f"The voice reads {info.token_kind}, but the corpus has {store.token_kind}."
        )
    tokens = [info.stand_in(store.inventory[i]) for i in store.tokens[clip.tokens]]
    speaker = info.speaker_index(store.speakers[clip.speaker] if len(info.speakers) > 1 else None)
    device = model.mel_mean.device
    durations = prosody = None
    if given != "nothing":
        durations = torch.tensor(store.durations[clip.tokens], device=device).long()
    if given == "prosody":
        true = info.statistics.prosody(store, clip, speaker)
        prosody = {name: torch.tensor(values, device=device) for name, values in true.items()}
    ids = torch.tensor([info.ids[token] for token in tokens], device=device)
    with torch.no_grad():
        return model.infer(ids, ids.new_tensor(speaker), 1.0, durations, prosody)[0]


class TorchEngine(nn.Module):
    def __init__(self, path: Path, vocoder: str | Path | None = None) -> None:
        super().__init__()
        self.info, self.model, own = read_voice(path)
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
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Samples, the (bands, frames) log-mel before any pitch shift, and the durations."""
        mel, durations = self.model.infer(tokens, speaker, speed)
        audio = level(self._vocode(mel, seed, pitch), energy)
        return audio, mel.T + energy * (math.log(10) / 20), durations

    def _vocode(self, mel: Tensor, seed: Tensor | int = 0, pitch: Tensor | float = 0.0) -> Tensor:
        if self.other_vocoder is None:
            return self.source_filter(mel, seed, pitch)
        if pitch:
            mel = self._tensor(log_mel(self.source_filter(mel, seed, pitch).cpu().numpy()).T)
        return self.other_vocoder(mel, seed)

    def _tensor(self, value: object) -> Tensor:
        return torch.tensor(value, device=self.model.mel_mean.device)

    @torch.inference_mode()
    def speak(self, tokens: list[int], controls: Controls) -> list[np.ndarray]:
        outputs = self(*map(self._tensor, (tokens, *astuple(controls))))
        return [output.cpu().numpy() for output in outputs]

    def vocode(self, mel: np.ndarray) -> np.ndarray:
        vocoder = self.other_vocoder or self.source_filter
        return np.concatenate(list(vocode(vocoder, mel, self.model.mel_mean.device)))

    def imitate(self, store: Store, clip: Clip, given: str) -> np.ndarray:
        return imitate(self.info, self.model, store, clip, given).T.cpu().numpy()
