import math

import numpy as np
import pytest
import pywt
from scipy.optimize import minimize
from scipy.stats import wasserstein_distance
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from fastspeech_spe import UserError, metrics
from fastspeech_spe.audio import decode, resample
from fastspeech_spe.metrics import intelligibility, warping
from fastspeech_spe.metrics.catalog import means, score_pair
from fastspeech_spe.metrics.mel_cepstra import mel_cepstra


def mel(frames, seed=0):
    return np.random.default_rng(seed).normal(-5, 2, (80, frames)).astype(np.float32)


def test_psnr_and_ssim_are_scikit_image_s():
    true, ours, span = mel(50), mel(50) + mel(50, 1) / 9, 2 - math.log(1e-5)
    expected = peak_signal_noise_ratio(true, ours, data_range=span)
    assert metrics.psnr(true, ours) == pytest.approx(expected)
    expected = structural_similarity(true, ours, data_range=span)
    assert metrics.ssim(true, ours) == pytest.approx(expected, abs=1e-5)
    assert metrics.psnr(true, true + 1) == pytest.approx(20 * math.log10(span))
    assert metrics.psnr(true, true) == math.inf


@pytest.mark.parametrize(("coefficient", "counted"), [(0, 0), (1, 1), (13, 1), (14, 0)])
def test_distortion_counts_coefficients_1_to_13(coefficient, counted):
    unit = np.cos(np.pi * coefficient * (np.arange(80) + 0.5) / 80)[:, None] / math.sqrt(40)
    found = metrics.mel_cepstral_distortion(mel(9), mel(9) + unit)
    assert found == pytest.approx(counted * 6.14185, abs=1e-4)


@pytest.mark.parametrize(("rate", "order", "warp"), [(16000, 23, 0.42), (22050, 34, 0.45)])
def test_mel_cepstra_are_the_nearest_by_itakura_saito(tiny_corpus, rate, order, warp):
    """Against a general optimizer, on ESPnet's frames."""
    speech = resample(*decode(min((tiny_corpus / "wavs").iterdir())), rate)[: 1024 + 256 * 100]
    found, window = mel_cepstra(speech, rate), np.hamming(1024)
    assert found.shape == (order + 1, 101)
    z = np.exp(-2j * np.pi * np.arange(1024) / 1024)
    basis = 2 * (((z - warp) / (1 - warp * z))[:, None] ** np.arange(order + 1)).real
    for frame in (20, 60, 100):
        samples = np.rint(speech[256 * frame :][:1024] * 32767) * window / np.linalg.norm(window)
        log_power = np.log(np.abs(np.fft.fft(samples)) ** 2 + 1e-6)

        def distance(cepstrum, log_power=log_power):
            gap = log_power - basis @ cepstrum
            return np.mean(np.exp(gap) - gap), (1 - np.exp(gap)) @ basis / 1024

        start = np.linalg.lstsq(basis, log_power)[0]
        assert found[:, frame] == pytest.approx(minimize(distance, start, jac=True).x, abs=0.01)


@pytest.mark.parametrize("rate", [16000, 22050])
@pytest.mark.filterwarnings("error")
def test_mel_cepstra_of_unlikely_sounds_are_finite(rate):
    time = np.arange(3000)
    tones = [np.cos(np.pi * share * time) for share in (0, 0.001, 0.05, 0.5, 0.97, 1)]
    for audio in (*tones, np.sign(tones[2]), time == 1500, 0 * time, time[:1]):
        assert np.isfinite(mel_cepstra(audio.astype(np.float32), rate)).all()


def least_cost(distances):
    table = np.full(np.add(distances.shape, 1), np.inf)
    table[0, 0] = 0
    for (i, j), distance in np.ndenumerate(distances):
        table[i + 1, j + 1] = distance + min(table[i, j], table[i, j + 1], table[i + 1, j])
    return table[-1, -1]


@pytest.mark.parametrize("block", [0, 100, 10**6])
def test_the_warping_path_is_the_cheapest(block, monkeypatch):
    monkeypatch.setattr(warping, "BLOCK", block)
    random = np.random.default_rng(block)
    for rows, columns in [(1, 1), (1, 5), (5, 1), *random.integers(2, 40, (20, 2))]:
        first, second = random.normal(size=(2, rows)), random.normal(size=(2, columns))
        distances = np.linalg.norm(first[:, :, None] - second[:, None], axis=0)
        path = warping.warping_path(first, second)
        assert path[[0, -1]].tolist() == [[0, 0], [rows - 1, columns - 1]]
        assert {tuple(step) for step in np.diff(path, axis=0)} <= {(0, 1), (1, 0), (1, 1)}
        assert distances[tuple(path.T)].sum() == pytest.approx(least_cost(distances))


def test_warping_undoes_a_planted_change_of_pace():
    first, second = np.random.default_rng(0).integers(1, 5, (2, 30))
    true, slow = np.repeat(mel(30), first, 1), np.repeat(mel(30), second, 1)
    np.testing.assert_array_equal(metrics.time_warp(true, slow), true)


def test_warping_refuses_an_hour():
    hour = np.zeros((1, 310_000))
    with pytest.raises(UserError, match="six minutes"):
        metrics.time_warp(hour, hour)


@pytest.mark.parametrize("shape", [(80, 101), (32, 32, 3)])
def test_power_ratios_match_a_whole_decomposition(shape):
    true, ours = np.random.default_rng(0).normal(size=(2, *shape))
    powers = [
        [np.square(bands).sum() for bands in pywt.wavedec2(x, "haar", level=3, axes=(0, 1))[:0:-1]]
        for x in (ours, true)
    ]
    assert metrics.power_ratios(true, ours) == pytest.approx(np.divide(*powers))
    assert metrics.wdpr(true, true / 2) == pytest.approx([0.75] * 3)


def test_level_1_is_the_finest():
    true = mel(64).astype(float)
    blocks = true.reshape(40, 2, 32, 2).mean((1, 3)).repeat(2, 0).repeat(2, 1)
    assert metrics.wdpr(true, blocks) == pytest.approx([1, 0, 0], abs=1e-9)


@pytest.mark.parametrize("size", [30, 5000, 200_000])
def test_wasserstein_is_scipy_s(size):
    random = np.random.default_rng(size)
    first, second = random.normal(size=size), random.exponential(size=(9, 77))
    expected = wasserstein_distance(first, second.ravel())
    assert metrics.wasserstein(first, second) == pytest.approx(expected, rel=2e-3)
    assert metrics.wasserstein(metrics.quantiles(first), first) == 0


def test_rwde_of_shifted_images():
    image = np.random.default_rng(0).random((16, 16))
    found = metrics.rwde(train=np.stack([image] * 3), true=image + 4, other=image + 3)
    assert (found.formula, found.appendix) == pytest.approx((3 / 1, 3 / 4))
    assert metrics.rwde(image, image + 1, image + 1) == metrics.RWDE(math.inf, 1)


def test_a_pair_s_scores_are_stored_under_the_right_names():
    true = mel(40).astype(float)
    scores = score_pair(true, true + 1, train=true - 2)
    assert (scores["rwde"], scores["rwde_appendix"]) == pytest.approx((3, 1.5))
    scores = score_pair(true, true / 2)
    assert (scores["wdpr_2"], scores["power_ratio_2"]) == pytest.approx((0.75, 0.25))


@pytest.mark.parametrize(
    ("text", "heard", "errors", "words"),
    [
        ("It’s well-known, 'Sam'!", "IT'S WELL KNOWN SAM", 0, 4),
        ("the cat sat", "the hat sat", 1, 3),
        ("the cat sat", "cat sat down", 2, 3),
        ("the cat sat", "", 3, 3),
        ("cat", "a cat sat here", 3, 1),
    ],
)
def test_word_errors(text, heard, errors, words):
    hearing = metrics.word_errors(text, heard)
    assert (hearing.errors, hearing.words) == (errors, words)


@pytest.mark.parametrize(
    ("language", "first", "second", "errors"),
    [
        ("es", "Tengo 21 años y 200 ovejas.", "tengo veintiún años y doscientas ovejas", 0),
        ("es", "Son 1.500, el 3,5 %.", "son mil quinientos el tres coma cinco por ciento", 0),
        ("es", "Son 1.500, el 3,5 %.", "Son 1500, el 3,5%", 0),
        ("es", "la 1.ª vez", "la primera vez", 0),
        ("es", "son 60 días", "son setenta días", 1),
        ("es", "son 60 días", "son 70 días", 1),
        ("es", "hay 4 aquí", "hay cuarto aquí", 1),
        ("de", "Am 3. Mai 1984", "am dritten Mai neunzehnhundertvierundachtzig", 0),
        ("de", "1 Straße, 235 Häuser", "eine Strasse zweihundert fünfunddreißig Häuser", 0),
        ("de", "schön", "scho\u0308n", 0),
        ("de", "schön", "schon", 1),
        ("fr", "Le 1er mai, 10\u202f080 amis", "le premier mai dix mille quatre-vingts amis", 0),
        ("hi", "किताब पढ़ो", "कातिब पढ़ो", 1),
        ("zh", "今天很好。", "今天不好", 1),
        ("sw", "watu 12", "watu 12.", 0),
    ],
)
def test_numerals_and_scripts_in_other_languages(language, first, second, errors):
    assert metrics.word_errors(first, second, language).errors == errors
    assert metrics.word_errors(second, first, language).errors == errors


def test_any_numeral_in_any_language_equals_itself():
    from num2words import CONVERTER_CLASSES

    text = "0 007 1. 22e 1999 0,05 12.345.678 999999999999999 " + "9" * 40
    for language in CONVERTER_CLASSES:
        assert metrics.word_errors(text, text, language).errors == 0


def test_long_audio_is_heard_in_pieces_that_are_cut_at_pauses():
    audio = np.random.default_rng(0).normal(size=70 * 16000)
    for second in (22, 45):
        audio[second * 16000 :][:3200] = 0
    pieces = list(intelligibility._pieces(audio))
    np.testing.assert_array_equal(np.concatenate(pieces), audio)
    assert np.cumsum([len(p) / 16000 for p in pieces]) == pytest.approx([22.1, 45.1, 70], abs=0.1)


def test_a_language_that_whisper_lacks_is_named():
    pytest.importorskip("transformers")
    with pytest.raises(UserError, match="does not know the language 'jbo'"):
        metrics.Judge(language="jbo")


def test_word_error_rate_weighs_sentences_by_length():
    hearings = [metrics.word_errors("no", "go"), metrics.word_errors("a b c", "a b c")]
    assert metrics.word_error_rate(hearings) == 0.25
    assert means([{"word_errors": h.errors, "words": h.words} for h in hearings]) == {"wer": 0.25}
