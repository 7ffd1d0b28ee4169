import io
import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

from fastspeech_spe import Voice
from fastspeech_spe.audio import read_audio
from fastspeech_spe.cli import main

TEXT = "It is late. We should all go home before the last train leaves the station."


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shown(folder):
    return sorted(path.name for path in Path(folder).glob("[!.]*"))


def test_audio_mel_and_times_agree_with_the_api(tmp_path):
    assert (
        main(["synthesize", TEXT, "--out", "a.wav", "--mel", "a.npy", "--timings", "a.json"]) == 0
    )
    speech = Voice.load().synthesize(TEXT)
    np.testing.assert_allclose(soundfile.read("a.wav")[0], speech.audio, atol=1e-4)
    np.testing.assert_array_equal(np.load("a.npy"), speech.mel)
    words = json.loads((tmp_path / "a.json").read_text())["words"]
    assert [(w["word"], w["end"]) for w in words] == [
        (w.text, round(w.end, 3)) for w in speech.words
    ]


@pytest.mark.parametrize(
    ("name", "start"), [("a.srt", "1\n00:00:00,"), ("a.vtt", "WEBVTT\n\n1\n00:00:00.")]
)
def test_subtitles(tmp_path, name, start):
    assert main(["synthesize", TEXT, "--out", "a.wav", "--timings", name]) == 0
    subtitles = (tmp_path / name).read_text()
    assert subtitles.startswith(start)
    lines = [line for cue in subtitles.split("\n\n") for line in cue.splitlines()[2:]]
    assert " ".join(lines) == TEXT and max(map(len, lines)) <= 42


def test_a_file_a_line(tmp_path):
    (tmp_path / "lines.txt").write_bytes(b"\xef\xbb\xbfOne.\r\n \r\nTwo and three.\r\n")
    assert main(["synthesize", "--file", "lines.txt", "--out", "spoken"]) == 0
    assert shown("spoken") == ["0001.wav", "0002.wav"]
    expected = len(Voice.load().synthesize("Two and three.").audio)
    assert soundfile.info("spoken/0002.wav").frames == expected


def test_an_audiobook_is_one_file():
    Path("book.txt").write_text(TEXT)
    assert main(["synthesize", "--file", "book.txt", "--out", "book.m4b"]) == 0
    assert Path("book.m4b").read_bytes()[4:12] == b"ftypM4B "
    expected = Voice.load().synthesize(TEXT).audio
    audio = read_audio("book.m4b")[: len(expected)]
    assert np.linalg.norm(audio - expected) < 0.2 * np.linalg.norm(expected)


def test_a_folder_of_lines_never_replaces_a_recording(capsys):
    Path("lines.txt").write_text("One.\nTwo.\n")
    Path("wavs").mkdir()
    Path("wavs/0002.wav").write_text("a recording")
    assert main(["synthesize", "--file", "lines.txt", "--out", "wavs"]) == 1
    assert "0002.wav" in capsys.readouterr().err
    assert {p.name: p.read_text() for p in Path("wavs").iterdir()} == {"0002.wav": "a recording"}


def test_speaking_fewer_lines_again_leaves_no_old_file_of_ours():
    command = ["synthesize", "--file", "lines.txt", "--out", "spoken"]
    Path("lines.txt").write_text("One.\nTwo.\nThree.\n")
    assert main([*command, "--timings", "x.srt", "--mel", "x.npy"]) == 0
    assert len(shown("spoken")) == 9
    Path("spoken/0003.wav").write_text("recorded anew")
    Path("lines.txt").write_text("Four and five.\n")
    assert main(command) == 0
    assert shown("spoken") == ["0001.wav", "0003.wav"]
    expected = len(Voice.load().synthesize("Four and five.").audio)
    assert soundfile.info("spoken/0001.wav").frames == expected


def test_being_killed_leaves_no_unfinished_file(tmp_path):
    command = [sys.executable, "-m", "fastspeech_spe", "synthesize"]
    command += ["--out", "a.wav", "--timings", "a.srt"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while len(list(tmp_path.glob(".*.part"))) < 2 and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.1)
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM and process.stderr.read() == b"Stopped.\n"
    assert not list(tmp_path.iterdir())


def test_standard_input_to_standard_output(monkeypatch, capfdbinary):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("A naïve café.".encode())))
    assert main(["synthesize", "--out", "-"]) == 0
    audio = soundfile.read(io.BytesIO(capfdbinary.readouterr().out))[0]
    np.testing.assert_allclose(audio, Voice.load().synthesize("A naive cafe.").audio, atol=1e-4)


@pytest.mark.parametrize(
    ("args", "named"),
    [
        ([" ", "--out", "kept.wav"], "speak"),
        (["Hi", "--out", "kept.wav", "--voice", "nowhere"], "nowhere"),
        (["Hi", "--out", "kept.wav", "--vocoder", "nowhere"], "nowhere"),
        (["Hi", "--out", "kept.wav", "--timings", "a.txt"], ".srt"),
        (["Hi", "--out", "kept.wav", "--device", "tpu"], "tpu"),
        (["Hi", "--out", "lines.txt"], ".wav"),
        (["--file", "missing.txt", "--out", "kept.wav"], "missing.txt"),
        (["--file", "latin.txt", "--out", "kept.wav"], "UTF-8"),
        (["--file", "lines.txt", "--out", "spoken"], "line 3"),
        (["--file", "lines.txt", "--out", "book.mka"], ".m4b"),
        (["Hi", "--out", "kept.wav", "--markup", "rtf"], "markdown"),
        (["Hi", "--out", "kept.wav", "--format", "mp3"], "folder"),
        (["--file", "lines.txt", "--out", "spoken", "--format", "mka"], "m4b"),
        (["<speak>Hi\n<s>there</speak>", "--out", "kept.wav"], "Line 2, column"),
        (["--file", "kept.wav", "--out", "kept.wav"], "input"),
    ],
)
def test_bad_input_is_named_and_changes_no_file(tmp_path, capsys, args, named):
    lines = b"One.\n\nSay {AH1 QQ}.\n"
    files = {"kept.wav": b"mine", "latin.txt": b"caf\xe9 au lait", "lines.txt": lines}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    assert main(["synthesize", *args]) == 1
    assert named in capsys.readouterr().err
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_the_package_and_its_help_load_no_heavy_library():
    code = "import sys; sys.modules.update(dict.fromkeys(['torch', 'numpy', 'librosa']));"
    code += "from fastspeech_spe.cli import main; main(['--help'])"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0 and "synthesize" in done.stdout, done.stderr
