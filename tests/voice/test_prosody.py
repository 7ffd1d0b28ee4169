import numpy as np
import pytest
import soundfile

from fastspeech_spe import UserError, Voice
from fastspeech_spe.audio import frame_energy, read_audio, resample, sound_span
from fastspeech_spe.config import MEL

TEXT = "We saw a *yellow* van. [pause 0.5s] Was it near the mill?"
LINE = "Many people were waiting in the long line all morning."


@pytest.fixture(params=["torch", "onnx"])
def voice(request, exported):
    return Voice.load(exported if request.param == "onnx" else None, engine=request.param)


def of_word(prosody, word):
    return [phone for phone in prosody.phones if phone.word == word]


@pytest.mark.parametrize("controls", [{}, {"speed": 2, "pitch": 1, "variation": 1, "seed": 4}])
def test_unchanged_values_give_the_audio_of_synthesize(voice, controls):
    prosody, expected = voice.prosody(TEXT, **controls), voice.synthesize(TEXT, **controls)
    speech = prosody.synthesize()
    assert np.array_equal(speech.audio, expected.audio) and speech.words == expected.words
    total = sum(phone.duration for phone in prosody.phones)
    assert total == pytest.approx(len(speech.audio) / MEL.sample_rate, abs=0.012)


def test_the_values_are_those_of_the_audio(bundled_voice, semitones):
    for speaker in bundled_voice.speakers:
        prosody = bundled_voice.prosody(LINE, speaker=speaker, pitch=2, energy=-10)
        audio, phones = prosody.synthesize().audio, prosody.phones
        assert [phone.symbol for phone in of_word(prosody, "line")] == ["l", "ˈaɪ", "n"]
        frames = [round(phone.duration / MEL.frame_seconds) for phone in phones]
        stated = np.repeat([(12 * np.log2(p.pitch), p.energy) for p in phones], frames, axis=0)
        errors = abs(stated - np.stack([semitones(audio), frame_energy(audio)], 1))
        assert (np.median(errors[~np.isnan(errors[:, 0])], axis=0) < [1, 3.5]).all()


@pytest.mark.parametrize("speed", [1, 2])
def test_each_change_is_heard_where_it_was_made(voice, semitones, speed):
    prosody = voice.prosody(LINE, speed=speed)
    plain = prosody.synthesize()
    for phone in of_word(prosody, "long"):
        phone.duration = 0.2
    for phone in of_word(prosody, "many"):
        phone.pitch *= 2 ** (-3 / 12)
    for phone in of_word(prosody, "waiting"):
        phone.energy -= 12
    prosody.phones[-1].duration += 2
    speech = prosody.synthesize()

    before, after = ([w.end - w.start for w in one.words] for one in (plain, speech))
    assert after == pytest.approx([*before[:6], 0.6, *before[7:]], abs=0.012)
    assert (len(speech.audio) - len(plain.audio)) / 22050 == pytest.approx(
        2.6 - before[6], abs=0.03
    )
    word = plain.words[0]
    moved = semitones(speech.audio, word) - semitones(plain.audio, word)
    assert np.nanmedian(moved) == pytest.approx(-3, abs=0.8)
    for word, change in ((plain.words[3], -12), (plain.words[1], 0)):
        part = slice(round(word.start * 22050), round(word.end * 22050))
        ratio = speech.audio[part].std() / plain.audio[part].std()
        assert 20 * np.log10(ratio) == pytest.approx(change, abs=1.5)


@pytest.mark.parametrize(
    ("field", "value"),
    [("duration", -1), ("duration", 80), ("pitch", 2), ("pitch", "200"), ("energy", np.nan)],
)
def test_a_bad_value_is_named(bundled_voice, field, value):
    prosody = bundled_voice.prosody("Hello.")
    setattr(prosody.phones[1], field, value)
    with pytest.raises(UserError, match=f"The {field} of 'h' in 'hello' must be from"):
        prosody.synthesize()


def test_a_planted_reading_is_copied_into_the_voices_range(bundled_voice, semitones, tmp_path):
    text = f"{LINE} Then the doors opened."
    source = bundled_voice.prosody(text, pitch=-4, speaker=bundled_voice.speakers[-1])
    for phone in of_word(source, "line"):
        phone.duration, phone.pitch = phone.duration * 1.8, phone.pitch * 1.4
    source.phones[source.phones.index(of_word(source, "waiting")[-1]) + 1].duration = 0.3
    reading = source.synthesize()
    soundfile.write(tmp_path / "a.flac", resample(reading.audio / 5, 22050, 16000), 16000)

    speech = bundled_voice.prosody(text, like=tmp_path / "a.flac").synthesize()
    starts = np.array([[word.start for word in one.words] for one in (reading, speech)])
    errors = abs(starts[0] - starts[1] - np.median(starts[0] - starts[1]))
    assert errors.mean() < 0.03 and errors.max() < 0.12
    own = bundled_voice.synthesize(text)
    usual, copied = (np.nanmedian(semitones(one.audio)) for one in (own, speech))
    assert abs(copied - usual) < 2.5
    line = [np.nanmedian(semitones(one.audio, one.words[7])) for one in (own, speech)]
    assert line[1] - copied > line[0] - usual + 2.5


def test_a_real_reading_is_copied_and_another_text_refused(bundled_voice, shared, semitones):
    corpus = shared / "corpora/arctic-slt"
    rows = [line.split("|") for line in (corpus / "metadata.csv").read_text().splitlines()[1:3]]
    path = next(corpus.glob(f"*/{rows[0][0]}.*"))
    audio = read_audio(path)
    theirs = semitones(audio[sound_span(audio)])
    for speaker in bundled_voice.speakers:
        speech = bundled_voice.prosody(rows[0][1], like=path, speaker=speaker).synthesize()
        ours = semitones(speech.audio)
        assert len(ours) - len(theirs) in (0, 1)  # a last pause gets a frame
        curves = np.stack([theirs, ours[: len(theirs)]])
        assert np.corrcoef(curves[:, ~np.isnan(curves).any(0)])[0, 1] > 0.75
    with pytest.raises(UserError, match="does not seem to say this text"):
        bundled_voice.prosody(rows[1][1], like=path)


@pytest.mark.parametrize(
    ("audio", "message"),
    [
        (np.zeros(22050), "no voice"),
        (np.sin(np.arange(2000) / 20), "too little sound"),
        (np.zeros(22050 * 61), "too long"),
    ],
)
def test_a_recording_that_cannot_be_copied_is_named(bundled_voice, tmp_path, audio, message):
    soundfile.write(tmp_path / "a.wav", audio, 22050)
    with pytest.raises(UserError, match=rf"a\.wav.*{message}"):
        bundled_voice.prosody("Good morning.", like=tmp_path / "a.wav")
