"""How natural speech sounds to two models of listeners: Audiobox Aesthetics and Distill-MOS.

Audiobox hears a clip at its own length. Its package's script pads a short one to 10 s, which its
first normalisation counts, so that the shorter a clip is, the lower it scores. Distill-MOS was
trained with its padding: we give that score without computing the zeros. Both go one window at a
time, so that a long clip takes no more memory.
"""

import math
import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fastspeech_spe.audio import resample
from fastspeech_spe.errors import UserError, needs_extra
from fastspeech_spe.metrics.loading import downloading, standing_in_for

AUDIOBOX = "facebook/audiobox-aesthetics"
AXES = {"enjoyment": "CE", "quality": "PQ"}
RATE, PEAK = 16000, 0.9
STRIDE = 320  # samples between two frames, in both models
AUDIOBOX_WINDOW, AUDIOBOX_FRAME = 160_000, 400  # samples
MOS_WINDOW, MOS_HOP = 122_880, 16_000  # samples
MOS_REACH = 6  # frames: more than its convolutions see to either side


class Naturalness:
    name = f"{AUDIOBOX} and Distill-MOS"

    def __init__(self) -> None:
        with torch.random.fork_rng(devices=[]), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the packages' own use of older torch functions
            self._mos, self._audiobox = _distill_mos(), _audiobox()

    @torch.inference_mode()
    def rate(self, audio: np.ndarray, sample_rate: int) -> dict[str, float]:
        """`enjoyment` and `quality`, from 1 to 10, and `distill_mos`, from 1 to 5."""
        audio = resample(np.asarray(audio, np.float32), sample_rate, RATE)
        if not len(audio):
            raise UserError("There is no audio to rate.")
        wave = torch.tensor(audio * (PEAK / (np.abs(audio).max() or 1)))
        windows = wave.split(AUDIOBOX_WINDOW)
        aesthetics = np.average(
            [self._aesthetics(window) for window in windows], 0, [len(w) for w in windows]
        )
        spare = max(len(wave) - MOS_WINDOW, 0)
        starts = (np.linspace(0, 1, math.ceil(spare / MOS_HOP) + 1) * spare).astype(int)
        mos = np.mean([self._opinion(wave[start : start + MOS_WINDOW]) for start in starts])
        return dict(zip(AXES, aesthetics.tolist(), strict=True)) | {"distill_mos": float(mos)}

    def _aesthetics(self, window: Tensor) -> list[float]:
        window = functional.pad(window, (0, max(AUDIOBOX_FRAME - len(window), 0)))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Support for mismatched key_padding_mask")
            found = self._audiobox({"wav": window[None, None]})
        scales = self._audiobox.target_transform
        return [found[a].item() * scales[a]["std"] + scales[a]["mean"] for a in AXES.values()]

    def _opinion(self, window: Tensor) -> float:
        whole = MOS_WINDOW // STRIDE
        frames = min(len(window) // STRIDE + 2 * MOS_REACH, whole)
        window = functional.pad(window, (0, frames * STRIDE - len(window)))
        features = self._mos.cnn(window[None] / (window.abs().max() + 1e-8))[0].T
        # Away from the speech and from the window's end, all frames of the padding are alike.
        repeats = torch.ones(frames, dtype=torch.long)
        repeats[-MOS_REACH] += whole - frames
        return (
            1 + 4 * self._mos.transformer_pool_attn(features.repeat_interleave(repeats, 0)).item()
        )


def _audiobox() -> Any:
    with needs_extra("naturalness"):
        from audiobox_aesthetics.model.aes import AesMultiOutput
    with downloading(AUDIOBOX):
        model = AesMultiOutput.from_pretrained(AUDIOBOX)
    return model.eval()


def _distill_mos() -> Any:
    # It imports torchaudio only to read files, and that loads beside few builds of torch.
    with needs_extra("naturalness"), standing_in_for("torchaudio"):
        from distillmos import sqa
    model = sqa.ConvTransformerSQAModel(load_weights=False)  # or it prints to standard output
    model.load_state_dict(torch.load(sqa.DEFAULT_WEIGHTS_CHKPT, "cpu", weights_only=True)["model"])
    return model.eval()
