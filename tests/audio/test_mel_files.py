import tracemalloc

import numpy as np
import pytest
import soundfile

from fastspeech_spe.audio import log_mel, mel_files, peak_normalize, read_audio
from fastspeech_spe.audio.mel_files import open_mel, read_mel
from fastspeech_spe.cli import main
from fastspeech_spe.errors import UserError

MEL = np.random.default_rng(0).normal(-5, 1, (80, 50)).astype("f2")


def test_a_long_recording_gives_its_mel_in_flat_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(mel_files, "BLOCK", 100)
    monkeypatch.setattr("fastspeech_spe.audio.io.BLOCK", 10_000)
    audio = np.random.default_rng(0).normal(0, 0.01, 16000 * 120)
    audio[5000:9000], audio[-50] = 0, 0.3  # the floor, and a peak that comes last
    soundfile.write(tmp_path / "a.wav", audio, 16000)
    expected = log_mel(peak_normalize(read_audio(tmp_path / "a.wav")))
    tracemalloc.start()
    with open_mel(tmp_path / "a.wav") as mel:
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert mel.shape == expected.shape and most < expected.nbytes / 2
        for frames in (slice(None), slice(7000, 99_999), slice(5, 5)):
            np.testing.assert_allclose(mel[:, frames], expected[:, frames], atol=2e-3)


@pytest.mark.parametrize("saved", [MEL, MEL.astype(">f4"), MEL.astype(">f8").T, MEL[None]])
def test_any_float_array_vocodes_alike(tmp_path, monkeypatch, saved):
    monkeypatch.chdir(tmp_path)
    for name, array in (("a", saved), ("plain", MEL.astype("f4"))):
        np.save(name, array)
        assert main(["vocode", f"{name}.npy", "--out", f"{name}.wav"]) == 0
    np.testing.assert_allclose(read_audio("a.wav"), read_audio("plain.wav"), atol=1e-3)


@pytest.mark.filterwarnings("ignore")
def test_a_broken_array_is_read_or_named(tmp_path):
    path, random = tmp_path / "a.npy", np.random.default_rng(0)
    np.save(path, MEL.astype("f4"))
    sound = path.read_bytes()
    for size in (0, 5, 9, 60, 128, len(sound) - 1):
        path.write_bytes(sound[:size])
        with pytest.raises(UserError, match=r"a\.npy"):
            read_mel(path)
    for _ in range(400):
        damaged = bytearray(sound)
        damaged[random.integers(140)] = random.choice([*b"(){}',:-9>\n\0\x7f\xff"])
        path.write_bytes(damaged)
        try:
            assert np.abs(read_mel(path)).max() <= 1000
        except UserError as error:
            assert "a.npy" in str(error)
