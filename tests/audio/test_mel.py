import subprocess
import sys

import librosa
import numpy as np
import pytest

from fastspeech_spe.audio import (
    filter_bank,
    frame_energy,
    log_mel,
    peak_normalize,
    sound_span,
    stream_log_mel,
)
from fastspeech_spe.audio.mel import KEPT_BANKS
from fastspeech_spe.files import bundled

RATE = 22050


def tone(seconds, level=0.5):
    return (level * np.sin(2 * np.pi * 440 * np.arange(int(seconds * RATE)) / RATE)).astype("f4")


@pytest.mark.parametrize("samples", [512, 4096, 50_001])
def test_log_mel_is_the_definition(samples):
    audio = np.random.default_rng(samples).normal(0, 0.1, samples).astype("f4")
    audio[1000:3500] = 0  # reaches the floor
    bank = librosa.filters.mel(sr=RATE, n_fft=1024, n_mels=80, fmin=0, fmax=8000)
    padded = np.pad(audio.astype(float), 384, mode="reflect")
    window = 0.5 - 0.5 * np.cos(2 * np.pi * np.arange(1024) / 1024)
    frames = np.array([padded[i : i + 1024] for i in range(0, len(padded) - 1023, 256)])
    expected = np.log(np.maximum(bank @ np.abs(np.fft.rfft(frames * window)).T, 1e-5))
    assert log_mel(audio).shape == (80, samples // 256)
    np.testing.assert_allclose(log_mel(audio), expected, atol=1e-4)


def test_kept_banks_and_others_are_librosas():
    kept = [tuple(map(int, name.split("-")[-2:])) for name in np.load(bundled(KEPT_BANKS))]
    assert (80, 1024) in kept
    for bands, n_fft in (*kept, (20, 256)):
        bank = librosa.filters.mel(sr=RATE, n_fft=n_fft, n_mels=bands, fmin=0, fmax=8000)
        np.testing.assert_allclose(filter_bank(bands, n_fft), bank, atol=1e-8)


def test_a_given_bank_is_used():
    doubled = log_mel(tone(1), bank=2 * filter_bank(32, 512))
    np.testing.assert_allclose(doubled, log_mel(2 * tone(1), 32, 512), atol=1e-5)


@pytest.mark.parametrize("seed", range(30))
def test_the_mel_of_blocks_is_the_mel_of_the_whole(seed):
    random = np.random.default_rng(seed)
    audio = random.normal(0, 0.1, random.integers(1, 3000 if seed % 2 else 30_000)).astype("f4")
    blocks = np.split(audio, np.sort(random.integers(0, len(audio), seed)))
    bank = filter_bank(32, 512) if seed % 3 else None
    joined = np.hstack(list(stream_log_mel(blocks, bank)))
    np.testing.assert_allclose(joined, log_mel(audio, bank=bank), atol=1e-5)


@pytest.mark.parametrize("samples", [0, 220, 256, 300])
def test_very_short_audio_has_its_share_of_frames(samples):
    assert log_mel(tone(1)[:samples]).shape == (80, samples // 256)
    assert frame_energy(tone(1)[:samples]).shape == (samples // 256,)


def test_energy_is_in_decibels_of_full_scale():
    assert frame_energy(tone(1, 1.0))[5:-5] == pytest.approx(-3.01, abs=0.02)
    assert frame_energy(tone(1, 0.1))[5:-5] == pytest.approx(-23.01, abs=0.02)
    assert frame_energy(np.zeros(1024, "f4")) == pytest.approx(-100)


def test_peak_normalize():
    assert np.abs(peak_normalize(tone(1, 0.003))).max() == pytest.approx(0.95)
    assert not peak_normalize(np.zeros(9)).any()


@pytest.mark.parametrize("fault", ["none", "hiss", "offset", "rumble", "click"])
def test_at_most_50_ms_of_silence_is_left(fault):
    audio = np.pad(tone(1), 2 * RATE)
    time = np.arange(len(audio)) / RATE
    audio += {
        "none": 0,
        "hiss": np.random.default_rng(0).normal(0, 0.007, len(audio)),
        "offset": 0.1,
        "rumble": 0.02 * np.sin(2 * np.pi * 20 * time),
        "click": 0.4 * ((time > 0.5) & (time < 0.502)),
    }[fault]
    span = sound_span(audio)
    assert 1.95 <= span.start / RATE <= 2 and 3 <= span.stop / RATE <= 3.05
    assert span.start % 256 == span.stop % 256 == 0


def test_the_mel_needs_no_heavy_library():
    heavy = ["librosa", "numba", "scipy", "torch", "soundfile"]
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({heavy}))\n"
        "from fastspeech_spe.audio import log_mel; print(log_mel([0.0] * 512).shape)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "(80, 2)"
