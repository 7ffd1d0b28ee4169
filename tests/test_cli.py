"""What every command shares."""

import io
import os
import shutil
import sys
from pathlib import Path

import pytest

from fastspeech_spe.cli import main
from fastspeech_spe.files import bundled


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_console_that_lacks_a_letter_gets_an_escape(monkeypatch, encoding):
    console = io.TextIOWrapper(io.BytesIO(), encoding)
    monkeypatch.setattr(sys, "stdout", console)
    settings = ["--set", "data.language=other", "--set", "data.tokens=characters"]
    assert main(["phonemize", "да", *settings]) == 0
    console.flush()
    assert console.buffer.getvalue().startswith(rb"\u0434\u0430")


def test_names_that_are_not_utf8_are_read_and_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    odd = os.fsdecode(b"caf\xe9")
    Path(f"{odd}.txt").write_text("Good morning to you.")
    shutil.copy(bundled("data/weights/voice.safetensors"), f"{odd}.safetensors")
    for command in (
        f"synthesize --voice {odd}.safetensors --file {odd}.txt --out {odd} --mel x.npy",
        f"vocode {odd}/0001.npy --out {odd}.flac",
        f"score {odd}/0001.wav {odd}.flac",
    ):
        assert main(command.split()) == 0
    assert Path(f"{odd}.flac").read_bytes().startswith(b"fLaC")
