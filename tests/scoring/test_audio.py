import math
import tracemalloc

import numpy as np
import pytest
import soundfile

from fastspeech_spe.audio import log_mel, peak_normalize, read_audio, resample
from fastspeech_spe.scoring import pairs, sound

RATE = 22050


def write(name, audio, rate=RATE):
    soundfile.write(name, audio, rate, "FLOAT")
    return name


@pytest.fixture(scope="module")
def clips(tiny_corpus):
    return [0.9 * peak_normalize(read_audio(p)) for p in sorted((tiny_corpus / "wavs").iterdir())]


def close_copy(audio):
    """Its score moves by decibels if its frames fall elsewhere than the reference's."""
    return audio * (1 + 0.1 * np.sin(np.arange(len(audio)) / 400, dtype=np.float32))


def slower(audio):
    return resample(audio, RATE, 23000)


def hiss(samples):
    return np.random.default_rng(samples).normal(0, 0.0003, samples)


@pytest.mark.parametrize("system", [close_copy, slower])
@pytest.mark.parametrize("side", [0, 1])
def test_silence_level_and_rate_move_no_score_by_a_tenth_of_a_decibel(score, clips, system, side):
    audios = [clips[0], system(clips[0])]
    names = [write(f"{n}.wav", audio) for n, audio in enumerate(audios)]
    before, audio = score(*names), audios[side]
    for changed in [
        (np.pad(audio, (11025, 777)), RATE),
        (np.r_[hiss(4321), audio, hiss(30000)], RATE),
        (audio / 30, RATE),
        (resample(audio, RATE, 48000), 48000),
        (resample(np.pad(audio, 999), RATE, 16000), 16000),
    ]:
        write(names[side], *changed)
        after = score(*names)
        for key in ("psnr", "mcd_espnet"):
            assert after[key] == pytest.approx(before[key], abs=0.1)
    assert before["psnr"] > (45 if system is close_copy else 20)


def test_without_warping_a_late_copy_is_still_lined_up(score, clips):
    names = write("true.wav", clips[0]), write("late.wav", np.pad(close_copy(clips[0]), 5000))
    assert score(*names, "--warp", "never")["psnr"] > 45
    assert score(*names, "--warp", "never", "--no-trim")["psnr"] < 20


def test_untrimmed_at_the_mel_s_rate_it_is_the_plain_definition(score, clips):
    audios = clips[0], close_copy(clips[0])
    found = score(*map(write, ("a.wav", "b.wav"), audios), "--no-trim", "--rate", "22050")
    error = np.mean(np.subtract(*(log_mel(peak_normalize(a)) for a in audios)) ** 2)
    assert found["psnr"] == pytest.approx(10 * math.log10(13.5129**2 / error), abs=0.01)
    assert found["warped"] == 0


def test_audio_stays_whole_beside_its_own_log_mel(score, clips):
    audio = np.pad(clips[0], 3000)
    np.save("mel.npy", log_mel(peak_normalize(audio)) + 0.01351)
    found = score(write("a.wav", audio), "mel.npy")
    assert (found["psnr"], found["warped"]) == (pytest.approx(60, abs=0.01), 0)
    assert "f0_rmse_cents" not in found


def buzz(hertz, seconds):
    time = np.arange(round(seconds * RATE)) / RATE
    return 0.1 * sum(np.sin(2 * np.pi * n * hertz * time) / n for n in range(1, 20))


def test_planted_errors_of_pitch_and_voicing(score):
    noise = np.random.default_rng(0).normal(0, 0.1, 2 * RATE)
    write("true.wav", buzz(150, 2))
    write("ours.wav", np.r_[buzz(150 * 2 ** (80 / 1200), 1.5), noise[: RATE // 2]])
    found = score("true.wav", "ours.wav", "--warp", "never", "--no-trim")
    assert found["f0_rmse_cents"] == pytest.approx(80, abs=4)
    assert found["voicing_error"] == pytest.approx(0.25, abs=0.02)
    found = score("true.wav", write("noise.wav", noise))
    assert (found["f0_rmse_cents"], found["voicing_error"]) == (None, pytest.approx(1, abs=0.02))


def test_espnet_s_distortion_of_a_planted_gain(score):
    """Half the amplitude is ln 2 in coefficient 0; a click sets both peaks alike."""
    noise = np.random.default_rng(0).normal(0, 0.1, RATE)
    names = [write(f"{gain}.wav", np.r_[1, gain * noise]) for gain in (1, 0.5)]
    found = score(*names, "--no-trim", "--rate", "22050")
    assert found["mcd_espnet"] == pytest.approx(10 * math.sqrt(2) * math.log10(2), abs=0.01)


@pytest.mark.parametrize("samples", [300, 5000])
@pytest.mark.parametrize("kind", [np.zeros, np.ones, lambda n: np.arange(n) == 150])
def test_a_system_s_silence_or_click_gets_a_bad_score(score, clips, kind, samples):
    found = score(write("true.wav", clips[0]), write("ours.wav", kind(samples).astype(float)))
    assert found["psnr"] < 18
    assert found["mcd_espnet"] > 10


@pytest.fixture
def small_windows(monkeypatch):
    monkeypatch.setattr(pairs, "WHOLE", 512)
    monkeypatch.setattr(pairs, "WINDOW", 384)
    monkeypatch.setattr(sound, "BLOCK", 128 * 256)
    monkeypatch.setattr(sound, "IN_MEMORY", 1000)


@pytest.mark.parametrize(("system", "warp"), [(slower, "auto"), (close_copy, "never")])
def test_a_long_pair_scores_in_pieces_as_it_would_whole(score, clips, request, system, warp):
    audio = np.concatenate(clips[:4])
    names = write("true.wav", audio), write("ours.wav", np.pad(system(audio), 9 * RATE))
    whole = score(*names, "--warp", warp)
    request.getfixturevalue("small_windows")
    found = score(*names, "--warp", warp)
    assert found["utterances"][0]["frames"] == whole["utterances"][0]["frames"] > 1000
    for key, most in {"psnr": 0.1, "mcd_espnet": 0.1, "ssim": 0.002, "power_ratio_1": 0.01}.items():
        assert found[key] == pytest.approx(whole[key], abs=most)


def test_memory_does_not_grow_with_the_length(score, clips, small_windows):
    peaks = []
    for seconds in (1, 30, 90):
        name = write("long.wav", np.resize(np.concatenate(clips), seconds * RATE))
        tracemalloc.start()
        assert score(name, name)["ssim"] == pytest.approx(1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 60 * RATE  # a quarter of the further samples' bytes
