"""`serve` and `export`, with real voices."""

import io
import re
import shutil
import signal
import socket
import subprocess
import sys

import numpy as np
import openai
import pytest
import soundfile
import soxr

from fastspeech_spe import UserError, Voice
from fastspeech_spe.cli import main
from fastspeech_spe.server import Catalog
from fastspeech_spe.study.comparison import compare

TEXT = "Good morning. It is 9 o'clock."


def command(blocked, *arguments):
    """The command line, in a Python where importing any of `blocked` fails."""
    block = f"import sys; sys.modules.update(dict.fromkeys({blocked}))"
    # A test run in the background passes on an ignored Ctrl-C.
    block += "; import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    run = "from fastspeech_spe.cli import main; sys.exit(main())"
    return [sys.executable, "-c", f"{block}; {run}", *map(str, arguments)]


def test_an_exported_voice_is_served_without_torch(exported, tmp_path, connect, monkeypatch):
    onnx = shutil.copy(exported, tmp_path / "mine.onnx")
    monkeypatch.setenv("FASTSPEECH_SPE_API_KEY", "secret")
    serve = command(["torch", "librosa"], "serve", onnx, "--port", 0)
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as process:
        try:
            served = r"Serving mine/heart, mine/michael at (http://127\.0\.0\.1:\d+)"
            url = re.search(served, process.stderr.readline())
            with pytest.raises(openai.AuthenticationError):
                connect(url[1]).models.list()
            answer = connect(url[1], "secret").audio.speech.create(
                model="tts-1", voice="mine", input=TEXT, response_format="wav", speed=1.25
            )
        finally:
            process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("Stopped.\n", 130)

    expected = soxr.resample(Voice.load(onnx).synthesize(TEXT, speed=1.25).audio, 22_050, 24_000)
    assert abs(expected).max() > 1e-3
    heard, below_knee = soundfile.read(io.BytesIO(answer.content))[0], abs(expected) < 0.9
    np.testing.assert_allclose(heard[below_knee], expected[below_knee], atol=1e-4)


def test_a_missing_extra_is_named():
    done = subprocess.run(
        command(["fastapi"], "serve", "--port", 0), capture_output=True, text=True
    )
    assert done.returncode == 1
    assert done.stderr.startswith("error: This needs the 'serve' extra")


def test_mistakes_get_a_message(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, says in [
            (["--port", taken.getsockname()[1]], "Cannot listen"),
            (["--port", 70_000], "65535"),
            (["--port", 0, "--voice", tmp_path / "nothing"], "There is no voice"),
        ]:
            assert main(["serve", *map(str, arguments)]) == 1
            assert says in capsys.readouterr().err


def test_voices_are_named_after_their_paths(tiny_run, tmp_path, monkeypatch):
    for name in ("rate=0.1", "v1.2"):
        (tmp_path / name).mkdir()
        shutil.copy(tiny_run / "voice.safetensors", tmp_path / name)
    shutil.copy(tiny_run / "voice.safetensors", tmp_path / "ann.safetensors")
    monkeypatch.chdir(tmp_path / "v1.2")
    sources = [".", "../rate=0.1/voice.safetensors", "../ann.safetensors", "alloy=."]
    catalog = Catalog.load(sources)
    assert [entry.name for entry in catalog.entries] == ["v1.2", "rate=0.1", "ann", "alloy"]
    assert catalog.find("alloy") is catalog.entries[3]
    with pytest.raises(UserError, match=r"Two voices would be called 'v1\.2'"):
        Catalog.load([".", "voice.safetensors"])


def test_a_comparison_gives_its_arms(tiny_store, tiny_config, tmp_path):
    compare(tiny_store.folder, tmp_path / "study", tiny_config, ["spe", "none"], seeds=1)
    catalog = Catalog.load([tmp_path / "study"])
    assert catalog.comparisons == [{"name": "study", "voices": ["study/spe", "study/none"]}]
    assert [entry.voice.config.encoding for entry in catalog.entries] == ["spe", "none"]
    assert catalog.find("none") is catalog.entries[1]
    (tmp_path / "study" / "results.json").unlink()
    with pytest.raises(UserError, match="finished comparison"):
        Catalog.load([tmp_path / "study"])
