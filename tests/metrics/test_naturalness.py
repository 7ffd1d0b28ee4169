import importlib.util
import sys
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from fastspeech_spe import UserError
from fastspeech_spe.audio import decode, resample
from fastspeech_spe.metrics.naturalness import AUDIOBOX, Naturalness


def downloaded():
    if not all(map(importlib.util.find_spec, ("audiobox_aesthetics", "distillmos"))):
        return False
    from huggingface_hub import try_to_load_from_cache

    return isinstance(try_to_load_from_cache(AUDIOBOX, "model.safetensors"), str)


@pytest.mark.skipif(not downloaded(), reason="needs the naturalness extra and its model")
@pytest.mark.filterwarnings("ignore")
def test_the_ratings_are_the_packages_own(tiny_corpus, monkeypatch):
    ours = Naturalness()
    unchanged = SimpleNamespace(resample=lambda wave, **_: wave)
    monkeypatch.setitem(sys.modules, "torchaudio", SimpleNamespace(functional=unchanged))
    from audiobox_aesthetics import infer
    from distillmos import ConvTransformerSQAModel

    unpadded = partial(infer.make_inference_batch, pad_zero=False)
    monkeypatch.setattr(infer, "make_inference_batch", unpadded)
    audiobox, mos = infer.initialize_predictor(), ConvTransformerSQAModel().eval()
    clips = sorted((tiny_corpus / "wavs").iterdir())
    speech = np.concatenate([resample(*decode(path), 16000) for path in clips])
    for samples in (20_159, 320_000):  # a short clip, and several whole windows
        wave = torch.tensor(0.9 * speech[:samples] / np.abs(speech[:samples]).max())[None]
        (theirs,) = audiobox.forward([{"path": wave, "sample_rate": 16000}])
        with torch.no_grad():
            expected = {"enjoyment": theirs["CE"], "quality": theirs["PQ"]}
            expected["distill_mos"] = mos(wave).item()
        assert ours.rate(speech[:samples] / 7, 16000) == pytest.approx(expected, abs=1e-3)


def test_the_judges_name_their_extra_and_leave_torchaudio_alone(monkeypatch):
    monkeypatch.setitem(sys.modules, "distillmos", None)
    with pytest.raises(UserError, match="'naturalness' extra"):
        Naturalness()
    assert "torchaudio" not in sys.modules
