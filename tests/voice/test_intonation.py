"""Measured in the audio."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from fastspeech_spe import UserError, Voice
from fastspeech_spe.cli import main
from fastspeech_spe.config import DataConfig
from fastspeech_spe.voice import Speech
from fastspeech_spe.voice.controls import Controls
from fastspeech_spe.voice.info import VoiceInfo
from fastspeech_spe.voice.networks import Networks
from fastspeech_spe.voice.syllables import Piece
from fastspeech_spe.voice.takes import plan
from fastspeech_spe.voice.timeline import perform

LONG = "the letter that we wrote on the morning of the storm, " + "and the long list of names, " * 5
RISING = ["Is it raining?", "Did you find the right seat?", "Are you coming with us, Maria?"]
RISING += ["When you get home, can you call me?", f"Have you read {LONG}which was on the table?"]
FALLING = ["Where are you going?", "Maria, who is at the door?", "Would you like tea or wine?"]
FALLING += [f"Who has read {LONG}which was on the table?"]
TEXT = "We saw a yellow van near the mill."


@pytest.fixture
def ending(semitones):
    """The pitch of the last 60 ms that are voiced, above the median."""

    def measure(speech):
        pitch = semitones(speech.audio)
        pitch = pitch[~np.isnan(pitch)]
        return np.median(pitch[-5:]) - np.median(pitch)

    return measure


def seconds(word):
    return word.end - word.start


def decibels(speech, word):
    return 20 * np.log10(speech.audio[round(word.start * 22050) : round(word.end * 22050)].std())


def test_a_yes_or_no_question_rises_and_others_fall(sayers, ending):
    for say in sayers:
        rises, falls = ([ending(say(text)) for text in texts] for texts in (RISING, FALLING))
        assert min(rises) > 2 and max(falls) < 0, (rises, falls)
        statements = [ending(say(text[:-1] + ".")) for text in RISING[:4]]
        assert np.median(rises) - np.median(statements) > 4


def test_another_vocoder_rises_too(ending):
    assert ending(Voice.load(vocoder="griffin-lim").synthesize("Is it the right line?")) > 2


def test_an_emphasised_word_is_higher_and_longer_and_what_follows_is_low(sayers, semitones):
    for say in sayers:
        for index, word in ((3, "yellow"), (4, "van"), (7, "mill")):
            plain, marked = say(TEXT), say(TEXT.replace(word, f"*{word}*"))
            before, after = (
                np.nanpercentile(semitones(s.audio, s.words[index]), 75) for s in (plain, marked)
            )
            assert after - before > 1.5
            assert 1.15 < seconds(marked.words[index]) / seconds(plain.words[index]) < 1.6
            assert seconds(marked.words[1]) == seconds(plain.words[1])
            if index < 7:
                rest = SimpleNamespace(start=marked.words[5].start, end=marked.words[-1].end)
                assert after - np.nanmedian(semitones(marked.audio, rest)) > 4
        lengths = [seconds(say(f"It is {m}all{m} mine.").words[2]) for m in ("", "*", "**")]
        assert lengths == sorted(set(lengths))


def test_each_seed_is_another_take_only_with_variation(sayers, semitones, ending):
    for say in sayers:
        plain = say(TEXT)
        assert say(TEXT, seed=5).words == plain.words
        takes = [say(TEXT, variation=1, seed=seed) for seed in range(5)]
        assert np.array_equal(takes[1].audio, say(TEXT, variation=1, seed=1).audio)
        pitches = [[np.nanmedian(semitones(s.audio, w)) for w in s.words[3:6]] for s in takes]
        assert 0.5 < np.nanstd(pitches, axis=0).mean() < 3
        lengths = np.array([len(take.audio) for take in takes]) / len(plain.audio)
        assert len(set(lengths)) > 2 and abs(lengths - 1).max() < 0.2
        assert ending(say(RISING[0], variation=1, seed=3)) > 2


def test_the_command_line_varies_as_python_does(bundled_voice, tmp_path):
    assert main(["synthesize", TEXT, "--variation=1", "--seed=2", f"--out={tmp_path}/a.wav"]) == 0
    expected = bundled_voice.synthesize(TEXT, variation=1, seed=2).audio
    np.testing.assert_allclose(soundfile.read(tmp_path / "a.wav")[0], expected, atol=1e-4)


@pytest.fixture
def with_words(bundled_voice):
    """TEXT, with some of its words' fields set, as SSML sets them."""

    def speak(indices, **fields):
        words = bundled_voice.front_end.words(TEXT)
        words = [replace(w, **fields) if i in indices else w for i, w in enumerate(words)]
        engine = bundled_voice.engine
        return Speech.join(list(perform(engine, plan(engine, [words], Controls(), 0))))

    return speak


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"speed": 0.5}, [1, 0, 0]),
        ({"speed": 2}, [-1, 0, 0]),
        ({"pitch": 4}, [0, 4, 0]),
        ({"energy": -20}, [0, 0, -20]),
    ],
)
def test_a_words_own_controls_move_that_word(with_words, semitones, fields, expected):
    def measured(speech, first, last):
        part = SimpleNamespace(start=speech.words[first].start, end=speech.words[last].end)
        pitch = np.nanmedian(semitones(speech.audio, part))
        return np.array([np.log2(seconds(part)), pitch, decibels(speech, part)])

    plain, changed = with_words([]), with_words([3, 4], **fields)
    assert (abs(measured(changed, 3, 4) - measured(plain, 3, 4) - expected) < [0.1, 1, 3]).all()
    assert (abs(measured(changed, 0, 1) - measured(plain, 0, 1)) < [0.05, 0.5, 1]).all()


def test_controls_on_every_word_are_those_of_the_whole_text(with_words, bundled_voice):
    controls = {"speed": 1.25, "pitch": -2, "energy": 3}
    expected = bundled_voice.synthesize(TEXT, **controls).audio
    assert np.array_equal(with_words(range(8), **controls).audio, expected)
    plain, fast = (with_words(range(8), speed=speed).words for speed in (1, 3))
    assert fast[-1].end == pytest.approx(plain[-1].end / 3, rel=0.08)
    assert np.isfinite(with_words([2], speed=99, pitch=-99, energy=99).audio).all()


ODD = [
    "A?",
    "Hmm?",
    "*Shh*?",
    "Or?",
    "*It*, or *the*?",
    "**Is it** [pause] so, *Al*?",
    "Psst, *x*.",
]


@pytest.mark.parametrize("settings", [{"model.pitch": False}, {"data.tokens": "characters"}])
def test_any_voice_speaks_any_text(settings, tiny_store, tiny_config, bundled_voice, tmp_path):
    info = VoiceInfo.of_corpus(tiny_store, tiny_config.with_settings(settings))
    if info.config.data != DataConfig():
        letters = [*info.inventory[:6], *"abcdefghijklmnopqrstuvwxyz"]
        info = replace(info, token_kind="characters", inventory=letters, heard=letters)
    Networks.new(info).save(tmp_path / "v.safetensors")
    for voice in (Voice.load(tmp_path / "v.safetensors"), bundled_voice):
        for text in ODD:
            assert np.isfinite(voice.synthesize(text, variation=2, speed=2).audio).all()


def test_a_stress_is_guessed_from_letters(bundled_voice):
    letters = [*"^ ,.?!", *"abcdefghijklmnopqrstuvwxyz"]
    info = replace(bundled_voice.info, token_kind="characters", inventory=letters, heard=letters)
    words = type(bundled_voice.front_end)("characters").words("late reading tomorrow")
    piece = Piece(words, info)
    assert [piece.stress(index) for index in range(3)] == [(2, 3), (7, 9), (17, 18)]
    assert piece.sounds[1:5] == "SVOO"


@pytest.mark.parametrize("variation", [-1, 2.5, np.nan])
def test_a_bad_variation_is_named(bundled_voice, variation):
    with pytest.raises(UserError, match="variation"):
        bundled_voice.stream("Hello.", variation=variation)
