import json
import os
import shutil

import numpy as np
import pytest
import scipy.ndimage
import scipy.signal
import soundfile
import torch

from fastspeech_spe import UserError
from fastspeech_spe.audio import filter_bank, log_mel, peak_normalize, read_audio
from fastspeech_spe.cli import main
from fastspeech_spe.config import HEADROOM
from fastspeech_spe.files import bundled
from fastspeech_spe.metrics import psnr
from fastspeech_spe.vocoders import bundled_vocoder, load_vocoder, vocode
from fastspeech_spe.vocoders.excitation import POINT_HERTZ, Excitation
from fastspeech_spe.vocoders.hifigan import OUR_MEL
from fastspeech_spe.vocoders.spectra import magnitude_to_mel, stft

CLIP = bundled("data/sample/wavs/sample-001.ogg")


def round_trip(vocoder, mel):
    return log_mel(np.concatenate(list(vocode(vocoder, mel))) / HEADROOM)


@pytest.fixture(scope="module")
def mel():
    return log_mel(peak_normalize(read_audio(CLIP)))


def test_torchs_mel_is_numpys_away_from_the_ends(mel):
    audio = torch.tensor(peak_normalize(read_audio(CLIP)))
    ours = magnitude_to_mel(stft(audio).abs(), torch.tensor(filter_bank())).T
    np.testing.assert_allclose(ours[:, 2:-2], mel[:, 2:-2], atol=0.02)


@pytest.mark.parametrize(("name", "least"), [("griffin-lim", 32), ("bundled", 27)])
def test_the_audio_has_the_mel_that_it_was_made_from(mel, name, least):
    assert psnr(mel, round_trip(load_vocoder(name), mel)) > least


def test_a_long_mel_keeps_its_length_and_timing(mel):
    long = np.tile(mel, 12)
    assert psnr(long, round_trip(bundled_vocoder(), long)) > 27


def test_a_voices_post_filter_leaves_real_mels_alone(mel):
    vocoder = bundled_vocoder()
    before = round_trip(vocoder, mel)
    vocoder.postfilter.fit(mel, scipy.ndimage.uniform_filter1d(mel, 5))
    assert np.array_equal(round_trip(vocoder, mel), before)
    sharpened = vocoder(torch.tensor(mel.T), predicted=True).detach().numpy()
    assert np.diff(log_mel(sharpened)).std() > 1.05 * np.diff(before).std()


def test_silence_stays_silent():
    audio = bundled_vocoder()(torch.full((50, 80), np.log(1e-5)))
    assert audio.abs().max() < 1e-3


@pytest.mark.parametrize("f0", [70.0, 123.0, 440.0])
@torch.no_grad()
def test_the_vocoder_finds_a_planted_pitch(f0):
    time = np.arange(22050) / 22050
    tone = sum(np.sin(2 * np.pi * f0 * k * time + k**2) / k for k in range(1, int(5000 / f0)))
    vocoder = bundled_vocoder()
    found = vocoder.likeliest_log_f0(vocoder.read(torch.tensor(log_mel(0.1 * tone).T))).exp()
    # Under 75 Hz, two bands of the mel no longer fit between two harmonics.
    assert found.median() == pytest.approx(f0, rel=0.02 if f0 > 75 else 0.04)


@pytest.mark.parametrize("f0", [50.0, 201.0, 777.0])
def test_pulses_have_their_pitch_and_envelope_and_nothing_between(f0):
    envelope = torch.tensor(-POINT_HERTZ / 3000).float().expand(1, 400, -1)
    ones = torch.ones(1, 400)
    audio = Excitation()(f0 * ones, ones, envelope, envelope - 30, ones.long())[
        0, 1000:-1000
    ].numpy()
    hertz, power = scipy.signal.periodogram(audio, 22050, "hann")
    number = hertz / f0
    on_harmonic = abs(number - number.round()) * f0 < 2
    assert power[on_harmonic].sum() > 0.999 * power.sum()
    first, fifth = (power[on_harmonic & (number.round() == k)].sum() for k in (1, 5))
    assert 0.5 * np.log(fifth / first) == pytest.approx(-4 * f0 / 3000, abs=0.03)


def test_the_public_hifigan(shared, tmp_path):
    clip = next((shared / "corpora/ljspeech-mini/wavs").glob("LJ001-0002.*"))
    checkpoint, out = shared / "vocoders/hifigan-lj-v2", tmp_path / "a.wav"
    assert main(["vocode", str(clip), "--vocoder", str(checkpoint), "--out", str(out)]) == 0
    true = log_mel(peak_normalize(read_audio(clip)))
    assert psnr(true, log_mel(soundfile.read(out)[0] / HEADROOM)) > 28


def published_layout(folder, version):
    """A checkpoint with the tensor names and shapes of HiFi-GAN's release."""
    if version == 3:
        channels, rates, kernels, dilations = 256, [8, 8, 4], [3, 5, 7], [[1, 2], [2, 6], [3, 12]]
    else:
        channels, rates, kernels, dilations = 512, [8, 8, 2, 2], [3, 7, 11], [[1, 3, 5]] * 3
    settings = {
        "resblock": "2" if version == 3 else "1",
        "upsample_initial_channel": channels,
        "upsample_rates": rates,
        "upsample_kernel_sizes": [2 * rate for rate in rates],
        "resblock_kernel_sizes": kernels,
        "resblock_dilation_sizes": dilations,
    }
    shapes = {"conv_pre": (channels, 80, 7), "conv_post": (1, channels >> len(rates), 7)}
    for i, rate in enumerate(rates):
        width = channels >> (i + 1)
        shapes[f"ups.{i}"] = (2 * width, width, 2 * rate)
        for j, kernel in enumerate(kernels):
            for stage in ["convs"] if version == 3 else ["convs1", "convs2"]:
                for n in range(len(dilations[j])):
                    shapes[f"resblocks.{3 * i + j}.{stage}.{n}"] = (width, width, kernel)
    state = {}
    for name, shape in shapes.items():
        state[f"{name}.weight_v"] = torch.randn(shape)
        state[f"{name}.weight_g"] = torch.ones(shape[0], 1, 1)
        state[f"{name}.bias"] = torch.zeros(shape[name.startswith("ups")])
    torch.save({"generator": state}, folder / f"generator_v{version}")
    (folder / "config.json").write_text(json.dumps(OUR_MEL | settings))


@pytest.mark.parametrize(("version", "millions"), [(1, 13.92), (3, 1.46)])
def test_the_other_hifigans_load_at_their_published_size(tmp_path, version, millions):
    published_layout(tmp_path, version)
    vocoder = load_vocoder(tmp_path)
    assert sum(p.numel() for p in vocoder.parameters()) / 1e6 == pytest.approx(millions, abs=0.01)
    assert vocoder(torch.zeros(3, 80)).shape == (3 * 256,)


def test_other_mel_settings_are_refused_by_name(tmp_path):
    published_layout(tmp_path, 3)
    config = tmp_path / "config.json"
    config.write_text(config.read_text().replace('"fmax": 8000', '"fmax": null'))
    with pytest.raises(UserError, match="'fmax'"):
        load_vocoder(tmp_path / "generator_v3")


def test_a_checkpoints_code_is_not_run(tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    published_layout(tmp_path, 3)
    torch.save({"generator": MakesFolder()}, tmp_path / "generator_v3")
    with pytest.raises(UserError, match="more than weights"):
        load_vocoder(tmp_path)
    assert not (tmp_path / "ran").exists()
    shutil.copy(CLIP, tmp_path / "generator_v3")
    with pytest.raises(UserError, match="damaged"):
        load_vocoder(tmp_path)
