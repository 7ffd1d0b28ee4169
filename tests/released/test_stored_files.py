"""What release 0.1.0 stored opens, resumes and speaks as it did then."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from fastspeech_spe import UserError, Voice
from fastspeech_spe.cli import main
from fastspeech_spe.vocoders import load_vocoder

pytestmark = pytest.mark.usefixtures("released")
TEXT = "The old man was there, and he said nothing."
CONTROLS = {"speed": 1.2, "pitch": 2, "energy": -3, "seed": 5}


def run(command):
    assert main(command.split()) == 0


def assert_sounds_as(audio, name):
    """To 30 dB: another processor's rounding moves the pulses a little."""
    expected = np.load("spoken.npz")[name]
    assert audio.shape == expected.shape
    assert np.linalg.norm(audio - expected) < 0.03 * np.linalg.norm(expected)


@pytest.mark.parametrize(
    ("name", "source", "vocoder", "controls"),
    [
        ("plain", "finished", None, {}),
        ("controlled", "finished", None, CONTROLS),
        ("onnx", "voice.onnx", None, CONTROLS),
        ("vocoder", "finished", "vocoder", {}),
    ],
)
def test_a_voice_speaks_as_it_did(name, source, vocoder, controls):
    assert_sounds_as(Voice.load(source, vocoder=vocoder).synthesize(TEXT, **controls).audio, name)


def test_a_voice_exports_and_can_be_fine_tuned():
    run("export finished --out again.onnx")
    assert_sounds_as(Voice.load("again.onnx").synthesize(TEXT, **CONTROLS).audio, "controlled")
    run("train prepared --out child --init finished --steps 1 --set train.rate=0")
    assert_sounds_as(Voice.load("child").synthesize(TEXT).audio, "plain")


def test_word_times_keep_their_keys_and_values():
    assert main(["synthesize", TEXT, "--voice=finished", "--out=a.wav", "--timings=new.json"]) == 0
    old, new = (json.loads(Path(f"{name}.json").read_text())["words"] for name in ("times", "new"))
    assert [{key: row[key] for key in old[0]} for row in new] == old


def test_a_run_scores_as_it_did(capsys):
    run("evaluate finished --json")
    old, new = json.loads(Path("evaluated.json").read_text()), json.loads(capsys.readouterr().out)
    assert new["split"] == old["split"] == "test"
    for key in ("psnr", "ssim", "mcd", "psnr_prosody", "psnr_free"):
        assert new[key] == pytest.approx(old[key], abs=1e-3)


@pytest.mark.parametrize("folder", ["finished", "stopped", "stopped-adapting"])
@pytest.mark.parametrize("corpus", ["prepared", "recordings"])
def test_a_run_resumes_to_the_model_that_it_would_have_reached(folder, corpus):
    run(f"train {corpus} --out {folder} --config tiny.yaml")
    speech = Voice.load(folder).synthesize(TEXT)
    np.testing.assert_allclose(speech.mel, np.load("spoken.npz")["mel"], atol=0.02)
    if folder == "finished":
        assert_sounds_as(speech.audio, "plain")


def test_a_run_begun_from_that_releases_bundled_voice_resumes():
    path = Path("stopped/run.json")
    record = json.loads(path.read_text())
    record["origin"]["--init"] = (
        "voice 19a5d3d1"  # the CRC-32 of its data/weights/voice.safetensors
    )
    path.write_text(json.dumps(record))
    saved = torch.load("stopped/acoustic.pt")
    shape = saved["weights"]["model.embedding.weight"].shape
    for tensors in (saved["weights"], *saved["optimizer"]["adam"]["state"].values()):
        for name in [name for name, tensor in tensors.items() if tensor.shape == shape]:
            tensors[name] = F.pad(tensors[name], (0, 0, 0, 74 - shape[0]))  # that voice's tokens
    torch.save(saved, "stopped/acoustic.pt")
    run("train prepared --out stopped --config tiny.yaml --init bundled")
    voice = Voice.load("stopped")
    assert len(voice.info.inventory) == 74 and "ʒ" in voice.info.heard
    assert voice.synthesize("The man said.").audio.std() > 1e-3


def test_a_vocoders_run_resumes():
    run("train-vocoder prepared --out vocoder-stopped --config tiny.yaml")
    ours, theirs = (load_vocoder(name).state_dict() for name in ("vocoder-stopped", "vocoder"))
    assert {k: v.shape for k, v in ours.items()} == {k: v.shape for k, v in theirs.items()}
    cosine = np.corrcoef(*(state["envelopes.weight"].flatten() for state in (ours, theirs)))[0, 1]
    assert cosine > 0.9


def test_a_prepared_corpus_trains_without_its_recordings():
    shutil.rmtree("recordings")
    run("train prepared --out new --config tiny.yaml --steps 2")
    assert len(Voice.load("new").synthesize(TEXT).audio)


def test_a_comparison_is_drawn_again(capsys):
    results = json.loads(Path("comparison/results.json").read_text())
    run("report comparison")
    assert f"{results['arms']['spe']['psnr']:.3f}" in capsys.readouterr().out
    assert Path("comparison/report.html").read_text().count("<audio") >= 3


def test_an_onnx_voice_speaks_any_text_and_says_what_it_cannot_do():
    voice = Voice.load("voice.onnx")
    assert_sounds_as(voice.synthesize(TEXT.replace("old", "*old*"), **CONTROLS).audio, "onnx")
    assert len(voice.synthesize("Was he there? Why?", speed=3).audio)
    for ask in (lambda: voice.stream(TEXT, variation=1), lambda: voice.prosody(TEXT)):
        with pytest.raises(UserError, match="Export the voice again"):
            ask()
