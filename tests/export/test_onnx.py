import os
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import onnx
import onnxruntime
import pytest
import soundfile
import torch

from fastspeech_spe import UserError, Voice
from fastspeech_spe import export as exporting
from fastspeech_spe.audio import log_mel
from fastspeech_spe.config import HeadConfig
from fastspeech_spe.edits import Edit
from fastspeech_spe.metrics import psnr
from fastspeech_spe.model.output_mlp import OUTPUT_MLPS, OutputMLP
from fastspeech_spe.voice.networks import Networks


@pytest.mark.parametrize(
    ("text", "controls"),
    [("a", {}), ("We walked home along the river, " * 9, {"speed": 1.3, "energy": -5, "seed": 3})],
)
def test_onnx_speaks_as_torch_does(exported, text, controls):
    voices = Voice.load(engine="torch"), Voice.load(exported)
    ours, theirs = (voice.synthesize(text, **controls) for voice in voices)
    np.testing.assert_allclose(theirs.mel, ours.mel, atol=1e-3)
    assert theirs.words == ours.words
    assert psnr(log_mel(ours.audio), log_mel(theirs.audio)) > 45


def test_pitch_is_an_input(exported):
    voices = Voice.load(engine="torch"), Voice.load(exported)
    ours, theirs = (voice.synthesize("Good morning.", pitch=4).mel for voice in voices)
    assert psnr(ours, theirs) > 45 > 30 > psnr(ours, Voice.load().synthesize("Good morning.").mel)


def test_onnx_speaks_without_torch_or_librosa(exported, tmp_path):
    args = [
        "synthesize",
        "Zorblat paid $5.",
        "--voice",
        str(exported),
        "--out",
        str(tmp_path / "a.wav"),
    ]
    code = "import sys; sys.modules.update(dict.fromkeys(['torch', 'librosa', 'scipy', 'numba']));"
    subprocess.run(
        [sys.executable, "-c", code + f"from fastspeech_spe.cli import main; main({args})"]
    )
    assert soundfile.info(tmp_path / "a.wav").duration > 1


def test_a_program_may_feed_only_the_released_inputs(exported):
    session = onnxruntime.InferenceSession(exported)
    controls = {"speed": 1, "pitch": 0, "energy": 0}
    feed = {name: np.array(value, np.float32) for name, value in controls.items()}
    feed |= {"tokens": np.array([0, 20, 30, 3]), "speaker": np.array(0), "seed": np.array(0)}
    assert {each.name for each in session.get_inputs()} == feed.keys()
    audio, mel, durations = session.run(["audio", "mel", "durations"], feed)
    assert mel.shape == (80, durations.sum()) and len(audio) == 256 * durations.sum()

    edits = np.zeros((2, len(Edit)), np.float32)  # fewer rows than tokens
    edits[1, Edit.FRAMES], edits[1, Edit.PITCH] = 10, 12
    (before,), (after, longer) = (
        session.run(["prosody"], feed),
        session.run(["prosody", "durations"], feed | {"edits": edits}),
    )
    assert (longer - durations).tolist() == [0, 10, 0, 0]
    np.testing.assert_allclose(after / before, [[1, 1], [2, 1], [1, 1], [1, 1]], rtol=1e-4)


def test_the_file_holds_no_path_of_this_machine(exported):
    assert b"site-packages" not in exported.read_bytes()


def test_every_encoding_exports():
    class Every(torch.nn.ModuleList):
        def forward(self, x):
            return torch.stack([mlp(x) for mlp in self])

    torch.manual_seed(0)
    every, x = (
        Every(OutputMLP(name, 8, HeadConfig()) for name in OUTPUT_MLPS).eval(),
        torch.randn(5, 8),
    )
    for mlp in every:
        mlp.out.reset_parameters()  # it starts at zero
    program = torch.onnx.export(every, (x[:3],), dynamic_shapes=({0: "frames"},), verbose=False)
    session = onnxruntime.InferenceSession(program.model_proto.SerializeToString())
    np.testing.assert_allclose(session.run(None, {"x": x.numpy()})[0], every(x).detach(), atol=1e-4)


def test_a_file_that_disagrees_is_not_written(exported, tiny_run, tmp_path, monkeypatch, capsys):
    bare = tmp_path / "voice.safetensors"
    Networks.read(tiny_run / bare.name)._replace(vocoder=None).save(bare)
    (out := tmp_path / "out").mkdir()
    monkeypatch.setattr(exporting, "voice_graph", lambda _: onnx.load(exported))  # another voice's
    with pytest.raises(UserError, match="not written"):
        exporting.export(bare, out / "a.onnx")
    assert not list(out.iterdir())
    assert "bundled one" in capsys.readouterr().err


def test_a_damaged_onnx_file_is_named(exported, tmp_path):
    sound = exported.read_bytes()
    middle = len(sound) // 2
    flipped = sound[:middle] + bytes([sound[middle] ^ 1]) + sound[middle + 1 :]
    for data in (b"", sound[:9999], flipped):
        (tmp_path / "a.onnx").write_bytes(data)
        with pytest.raises(UserError, match="damaged"):
            Voice.load(tmp_path / "a.onnx")


@pytest.mark.parametrize("damage", ["none", "weights", "header"])
def test_without_its_checksum_a_file_is_judged_by_what_it_says(exported, tmp_path, damage):
    model = onnx.load(exported)
    model.doc_string = "Saved anew by another tool."
    assert [entry.key for entry in model.metadata_props][-1] == "checksum"
    if damage == "weights":
        largest = max(model.graph.initializer, key=lambda tensor: len(tensor.raw_data))
        largest.raw_data = b"\xff" * len(largest.raw_data)
    if damage == "header":
        model.metadata_props[-2].value = model.metadata_props[-2].value.replace("heard", "herd")
    path = tmp_path / os.fsdecode(b"caf\xe9.onnx")
    path.write_bytes(model.SerializeToString())
    with nullcontext() if damage == "none" else pytest.raises(UserError, match="damaged"):
        assert Voice.load(path).synthesize("Hello.").audio.max() > 0.05
