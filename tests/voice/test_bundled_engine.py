import shutil

import numpy as np
import pytest

from fastspeech_spe import UserError, Voice
from fastspeech_spe.audio import log_mel
from fastspeech_spe.edits import Edit
from fastspeech_spe.metrics import psnr
from fastspeech_spe.voice.bundled_engine import SPEAK, UNPACK, BundledEngine
from fastspeech_spe.voice.controls import Controls
from fastspeech_spe.voice.syllables import Piece
from fastspeech_spe.voice.torch_engine import TorchEngine
from fastspeech_spe.voice.voice import voice_path
from fastspeech_spe.weights import read_weights, write_weights

STALE = "The bundled graphs are stale. Run: python data/make_graphs.py"


@pytest.mark.parametrize("changed", [False, True])
def test_the_committed_graphs_are_todays_code(changed):
    voices = Voice.load(engine="torch"), Voice.load(engine="onnx")
    words = voices[0].front_end.words("She sells, and we watch the ships go by.")
    tokens = Piece(words, voices[0].info).ids
    controls = Controls(len(voices[0].speakers) - 1, 1.3, 2, -3, 5) if changed else Controls()
    edits = np.random.default_rng(0).random((len(tokens), len(Edit))) if changed else None
    (audio, *rest), (found_audio, *found_rest) = (
        voice.engine.speak(tokens, controls, edits) for voice in voices
    )
    for expected, found in zip(rest, found_rest, strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-3, err_msg=STALE)
    assert psnr(log_mel(audio), log_mel(found_audio)) > 55, STALE
    assert np.linalg.norm(audio - found_audio) < 0.03 * np.linalg.norm(audio), STALE


def test_the_graphs_hold_no_weights():
    path = voice_path(None)
    graphs = b"".join(path.with_name(name).read_bytes() for name in (UNPACK, SPEAK))
    for name, array in read_weights(path)[1].items():
        some = array.ravel()[abs(array).argmax() :][:16]
        if len(np.unique(some)) > 8:
            assert all(some.astype(kind).tobytes() not in graphs for kind in ("f2", "f4")), name


def test_graphs_of_another_voice_are_refused(tmp_path):
    for name in (UNPACK, SPEAK):
        shutil.copy(voice_path(None).with_name(name), tmp_path)
    header, arrays = read_weights(voice_path(None))
    header["statistics"]["mel_std"] += 1
    write_weights(tmp_path / "voice.safetensors", header, arrays)
    with pytest.raises(UserError, match="make_graphs"):
        BundledEngine(tmp_path / "voice.safetensors")


@pytest.mark.parametrize(
    ("arguments", "kind"),
    [
        ({}, BundledEngine),
        ({"source": "bundled", "vocoder": "auto"}, BundledEngine),
        ({"engine": "torch"}, TorchEngine),
        ({"vocoder": "griffin-lim"}, TorchEngine),
        ({"device": "auto"}, TorchEngine),
    ],
)
def test_torch_is_taken_only_where_it_is_needed(arguments, kind):
    assert type(Voice.load(**arguments).engine) is kind


def test_an_engine_that_cannot_be_had_is_refused(tiny_run):
    for arguments in ({"source": tiny_run}, {"vocoder": "griffin-lim"}, {"engine": "jax"}):
        with pytest.raises(UserError):
            Voice.load(**{"engine": "onnx"} | arguments)


def test_the_bundled_voice_loads_torch_for_what_is_not_speaking():
    quick, in_torch = Voice.load(), Voice.load(engine="torch")
    mel = quick.synthesize("Hello.").mel
    np.testing.assert_array_equal(quick.vocode(mel), in_torch.vocode(mel))
    assert type(quick.engine) is BundledEngine
