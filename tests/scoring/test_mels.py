import math

import numpy as np
import pytest
import soundfile
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from fastspeech_spe.cli import main

SPAN = 2 - math.log(1e-5)
MEL = np.random.default_rng(0).normal(-5, 2, (80, 60)).astype(np.float32)


@pytest.fixture(autouse=True)
def true(tmp_path):
    np.save(tmp_path / "true.npy", MEL)


@pytest.mark.parametrize(
    "saved", [np.array, np.transpose, np.asfortranarray, np.float64, lambda mel: mel[None]]
)
def test_score_is_scikit_image_s_however_the_array_was_saved(score, saved):
    other = MEL + np.random.default_rng(1).normal(size=MEL.shape).astype(np.float32)
    np.save("other.npy", saved(other))
    found = score("true.npy", "other.npy")
    assert found["psnr"] == pytest.approx(peak_signal_noise_ratio(MEL, other, data_range=SPAN))
    expected = structural_similarity(MEL, other, data_range=SPAN)
    assert found["ssim"] == pytest.approx(expected, abs=1e-5)
    assert (found["warped"], found["cut"]) == (0, 0)


def test_other_lengths_are_warped_or_cut_and_it_says_so(score, capsys):
    np.save("slow.npy", np.repeat(MEL, 2, axis=1) + 0.1)
    warped, cut = score("true.npy", "slow.npy"), score("true.npy", "slow.npy", "--warp", "never")
    assert warped["psnr"] == pytest.approx(20 * math.log10(SPAN / 0.1), abs=1e-3)
    assert cut["psnr"] < 15
    assert [(one["warped"], one["cut"]) for one in (warped, cut)] == [(1, 0), (0, 1)]
    main(["score", "true.npy", "slow.npy"])
    assert "Time-warped: 1" in capsys.readouterr().out


def test_equal_lengths_are_warped_only_on_request(score):
    np.save("late.npy", np.roll(MEL, 1, axis=1))
    plain, warped = score("true.npy", "late.npy"), score("true.npy", "late.npy", "--warp")
    assert warped["psnr"] > plain["psnr"] + 10


def test_one_pair_of_other_lengths_has_all_pairs_warped(score, tmp_path):
    for folder, mels in {"true": (MEL, MEL), "ours": (np.roll(MEL, 1, 1), MEL[:, 1:])}.items():
        (tmp_path / folder).mkdir()
        for name, mel in zip("ab", mels, strict=True):
            np.save(f"{folder}/{name}.npy", mel)
    found = score("true", "ours")
    assert found["warped"] == 2
    assert found["utterances"][0]["psnr"] == score("true/a.npy", "ours/a.npy", "--warp")["psnr"]


def test_identical_files_give_valid_json(score):
    found = score("true.npy", "true.npy")
    assert (found["psnr"], found["ssim"], found["mcd"]) == (None, 1, 0)


def test_an_audio_file_s_level_and_channels_do_not_count(score):
    noise = np.random.default_rng(0).uniform(-1, 1, 8000)
    soundfile.write("loud.wav", noise, 22050, "FLOAT")
    soundfile.write("soft.flac", np.c_[noise, noise] / 9, 22050, "PCM_24")
    assert score("loud.wav", "soft.flac")["psnr"] > 80


def test_folders_are_paired_by_name_and_each_pair_counts_once(score, tmp_path):
    for folder in ("corpus/wavs", "ours"):
        (tmp_path / folder).mkdir(parents=True)
    for name, frames, error in [("a", 10, 1.0), ("b.1", 60, 0.1)]:
        np.save(f"corpus/wavs/{name}.npy", MEL[:, :frames])
        np.save(f"ours/{name}.npy", MEL[:, :frames] + error)
    np.save("corpus/wavs/lone.npy", MEL)
    (tmp_path / "ours/._a.npy").write_text("what macOS leaves")
    found = score("corpus", "ours")
    assert found["psnr"] == pytest.approx(20 * math.log10(SPAN) + 10, abs=1e-3)
    assert found["unmatched"] == ["lone"]
    (tmp_path / "ours/a.wav").touch()
    assert "could be meant" in score("corpus", "ours")
    assert "paired by name" in score(".", "ours")
    assert "two files or two folders" in score("true.npy", "ours")


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (MEL[:64], "shape (64, 60)"),
        (MEL[0], "shape (60,)"),
        (MEL.astype(complex), "complex"),
        (MEL * np.nan, "not numbers"),
        (MEL[:, :0], "bad.npy"),
        (np.array([{}]), "not a .npy array of numbers"),
        (MEL[:, :3], "SSIM needs 7 frames"),
    ],
)
def test_a_bad_array_is_named(score, array, message):
    np.save("bad.npy", array)
    error = score("bad.npy", "true.npy")
    assert message in error
    assert "bad.npy" in error


@pytest.mark.parametrize("kept", [0, 5, 40, 500])
@pytest.mark.parametrize("name", ["cut.npy", "cut.wav"])
def test_a_cut_or_mislabelled_file_is_named(score, tmp_path, name, kept):
    (tmp_path / name).write_bytes((tmp_path / "true.npy").read_bytes()[:kept])
    assert name in score("true.npy", name)
