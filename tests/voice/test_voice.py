import itertools
import json
import struct

import numpy as np
import pytest
import soundfile
import torch

from fastspeech_spe import UserError, Voice
from fastspeech_spe.audio import log_mel
from fastspeech_spe.config import HEADROOM, MEL
from fastspeech_spe.metrics import psnr
from fastspeech_spe.model.variance import VarianceAdaptor
from fastspeech_spe.phones import to_ipa
from fastspeech_spe.store.statistics import Statistics
from fastspeech_spe.text import normalize

SENTENCE = "Many people were waiting in the long line all morning."


@pytest.fixture(scope="module")
def voice():
    return Voice.load()


def measured(speech):
    """Seconds, semitones and dB, by librosa."""
    import librosa

    f0 = librosa.yin(speech.audio, fmin=80, fmax=500, sr=speech.sample_rate)
    loudness = librosa.feature.rms(y=speech.audio)[0]
    pitch = 12 * np.log2(np.median(f0[loudness > np.median(loudness)]))
    return np.array([np.log2(len(speech.audio)), pitch, 10 * np.log10(np.mean(speech.audio**2))])


@pytest.mark.parametrize("vocoder", [None, "griffin-lim"])
def test_each_control_moves_its_own_quantity(vocoder):
    voice = Voice.load(vocoder=vocoder)
    plain = measured(voice.synthesize(SENTENCE))
    for control, expected in [
        ({"speed": 1.25}, [-np.log2(1.25), 0, 0]),
        ({"pitch": 3}, [0, 3, 0]),
        ({"pitch": -4}, [0, -4, 0]),
        ({"energy": -6}, [0, 0, -6]),
    ]:
        moved = measured(voice.synthesize(SENTENCE, **control)) - plain
        assert (abs(moved - expected) < [0.03, 0.6, 1.5]).all(), (control, moved)


def test_speech_is_consistent_with_its_mel(voice, tmp_path):
    speech = voice.synthesize(SENTENCE)
    assert speech.audio.dtype == np.float32 and speech.sample_rate == 22050
    assert speech.mel.shape == (80, len(speech.audio) / 256)
    assert psnr(speech.mel, log_mel(speech.audio / HEADROOM)) > 24
    speech.save(tmp_path / "a.wav")
    np.testing.assert_allclose(soundfile.read(tmp_path / "a.wav")[0], speech.audio, atol=1e-4)


def test_loud_speech_is_not_clipped(voice):
    assert 0.9 < abs(voice.synthesize(SENTENCE, energy=12).audio).max() < 1


def test_the_same_text_and_seed_give_the_same_audio(voice):
    first, second, other = (voice.synthesize("a", seed=seed).audio for seed in (1, 1, 2))
    assert np.array_equal(first, second) and not np.array_equal(first, other)
    assert abs(first).max() > 0.02


def test_a_sentence_is_the_same_beside_a_long_one(voice):
    alone, beside = voice.synthesize("Yes, it is."), voice.synthesize("Yes, it is. " + SENTENCE * 3)
    np.testing.assert_array_equal(alone.mel, beside.mel[:, : alone.mel.shape[1]])


@pytest.mark.parametrize("sentence", [SENTENCE, SENTENCE.lower().rstrip(".")])
def test_three_minutes_lose_no_word_and_stay_as_loud(voice, sentence):
    text = " ".join([sentence] * 60)
    speech = voice.synthesize(text)
    assert [w.text.lower() for w in speech.words] == normalize(text).lower().replace(
        ".", ""
    ).split()
    edges = [edge for word in speech.words for edge in (word.start, word.end)]
    assert edges == sorted(edges) and 0 <= len(speech.audio) / 22050 - edges[-1] < 0.5
    start, *_, end = (part.std() for part in np.array_split(speech.audio, 6))
    assert end == pytest.approx(start, rel=0.2)


def test_a_stream_starts_before_its_text_ends(voice):
    pieces = list(itertools.islice(voice.stream(itertools.repeat("Go on. ")), 3))
    assert all(len(piece.audio) for piece in pieces)
    assert pieces[2].words[0].start > pieces[1].words[-1].end


@pytest.mark.parametrize("text", ["", "  \n", "🙂", "?!"])
def test_nothing_to_speak(voice, text):
    with pytest.raises(UserError):
        voice.synthesize(text)


@pytest.mark.parametrize(
    "control", [{"speed": 0}, {"pitch": np.nan}, {"energy": 99}, {"seed": -1}, {"speaker": "x"}]
)
def test_a_bad_control_is_named(voice, control):
    with pytest.raises(UserError, match=next(iter(control))):
        voice.stream("Hello.", **control)


def test_an_unheard_token_never_reaches_the_model(tiny_run):
    voice = Voice.load(tiny_run)
    info, text = voice.info, "Azure boys! Outrageous voyeurs?"
    tokens = {to_ipa(token) for word in voice.front_end.words(text) for token in word.tokens}
    assert tokens - set(info.heard)
    unheard = [i for token, i in info.ids.items() if token not in info.heard]
    voice.engine.model.embedding.weight[unheard] = torch.nan
    assert np.isfinite(voice.synthesize(text).mel).all()


def flip_a_weight(data):
    return data[:-9] + bytes([data[-9] ^ 1]) + data[-8:]


@pytest.mark.parametrize(
    "harm",
    [
        lambda data: b"",
        lambda data: data[:5000],
        lambda data: data[:-1],
        lambda data: data.replace(b"mel_std", b"mel_sdt"),
        lambda data: struct.pack("<Q", 8) + json.dumps({}).encode().ljust(8),
        flip_a_weight,
    ],
)
def test_a_damaged_voice_is_named(tiny_run, tmp_path, harm):
    (tmp_path / "v.safetensors").write_bytes(harm((tiny_run / "voice.safetensors").read_bytes()))
    with pytest.raises(UserError, match=r"v\.safetensors is damaged"):
        Voice.load(tmp_path / "v.safetensors")


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [(b'version\\": 2', b'version\\": 7', "version 7"), (b'hop\\": 256', b'hop\\": 300', "'hop'")],
)
def test_another_version_or_mel_is_named(tiny_run, tmp_path, old, new, named):
    data = (tiny_run / "voice.safetensors").read_bytes()
    (tmp_path / "v.safetensors").write_bytes(data.replace(old, new))
    with pytest.raises(UserError, match=named):
        Voice.load(tmp_path / "v.safetensors")


def test_statistics_come_from_the_training_split(tiny_store, tiny_config):
    statistics, clips = Statistics.measure(tiny_store), tiny_store.split("train")
    mel = np.concatenate([tiny_store.clip_mel(clip) for clip in clips], axis=1)
    np.testing.assert_allclose(statistics.mel_mean, mel.mean(1), atol=1e-3)
    assert statistics.mel_std == pytest.approx(mel.var(1).mean() ** 0.5, rel=1e-3)
    durations = tiny_store.durations[clips[0].tokens]
    tokens = np.split(tiny_store.energy[clips[0].frames], durations.cumsum()[:-1])
    ours = VarianceAdaptor(tiny_config.model, statistics).targets(tiny_store, clips[0], 0)[0]
    ours = ours.energy.numpy() * statistics.energy[1]
    expected = [frames.mean() - statistics.energy[0] for frames in tokens if len(frames)]
    np.testing.assert_allclose(ours[durations > 0], expected, atol=1e-3)


def test_teacher_forcing_tells_the_model_only_what_it_says(tiny_run, tiny_store):
    voice, clip = Voice.load(tiny_run), tiny_store.split("test")[0]
    timed, told = (voice.teacher_forced(tiny_store, clip, g) for g in ("durations", "prosody"))
    free = voice.free_running(tiny_store, clip)
    assert timed.shape == told.shape == (MEL.bands, clip.n_frames) != free.shape
    other = type(tiny_store)(tiny_store.folder)
    other.pitch, other.energy, other.mel = other.pitch * 2, other.energy - 9, other.mel * 0
    assert np.array_equal(voice.teacher_forced(other, clip, "durations"), timed)
    assert not np.array_equal(voice.teacher_forced(other, clip, "prosody"), told)
    assert voice.info.training_clips(tiny_store) == {c.id for c in tiny_store.split("train")}
