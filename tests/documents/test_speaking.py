"""What documents sound like, and the files that they become."""

import json
from pathlib import Path

import mutagen
import numpy as np
import pytest
import soundfile

from fastspeech_spe import UserError, Voice
from fastspeech_spe.cli import main
from fastspeech_spe.text import lines
from fastspeech_spe.voice import workers

PAGES = {"a.xhtml": "<h1>Ebb</h1><p>It cost $5.</p>", "b.xhtml": "<h1>Flow</h1><p>It rose.</p>"}
CONTENTS = [("The ../Ebb", "a.xhtml"), ("Flow &amp; Tide", "b.xhtml")]


@pytest.fixture(scope="module")
def voice():
    return Voice.load()


@pytest.fixture(autouse=True)
def in_tmp(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def between(speech, start, end):
    return speech.audio[round(start * speech.sample_rate) : round(end * speech.sample_rate)]


def silences(speech):
    """The seconds of each run of digital silence."""
    edges = np.flatnonzero(np.diff(speech.audio == 0, prepend=False, append=False))
    return [n / speech.sample_rate for n in edges[1::2] - edges[::2] if n > 1000]


@pytest.mark.parametrize(
    "text",
    [
        "Go. Now.\n\n## Tide\n\nUp.\n\nDown.\n\n* * *\n\nOut.",
        "Go. Now.\n\nTide\n\nUp.\n\nDown.\n\n* * *\n\nOut.",
        "<p>Go. Now.<h2>Tide</h2><p>Up.<p>Down.<hr><p>Out.</p>",
    ],
)
def test_each_break_has_its_own_length_in_any_kind(voice, text):
    expected = [0.3, lines.PARAGRAPH + 0.5, lines.HEADING, lines.PARAGRAPH, lines.SCENE, 0.3]
    found = silences(voice.synthesize(text, speed=1.25))
    assert found == pytest.approx(np.divide(expected, 1.25), abs=0.03)


def test_breaks_marks_silence_and_duration(voice):
    speech = voice.synthesize(
        '<speak><mark name="a"/><break time="1s"/><mark name="b"/>One <mark name="c"/>two'
        '<mark name="d"/><break time="2s"/>we <prosody volume="silent">never</prosody> go. '
        '<prosody duration="2.5s">Four, five and six</prosody></speak>'
    )
    _, two, we, never, _, four, *_, six = speech.words
    assert silences(speech)[:2] == pytest.approx([1, 2], abs=0.03)
    marks = {mark.name: mark.time for mark in speech.marks}
    assert marks == pytest.approx(
        {"a": 0, "b": speech.words[0].start, "c": two.start, "d": two.end}, abs=0.015
    )
    assert abs(between(speech, never.start + 0.02, never.end - 0.02)).max() < 1e-6
    assert between(speech, we.start, we.end).std() > 0.01
    assert six.end - four.start == pytest.approx(2.5, abs=0.15)


def test_a_voice_element_changes_the_speaker(tiny_run):
    voice = Voice.load(tiny_run)
    object.__setattr__(voice.info, "speakers", ["ann", "bob"])
    voice.info.statistics.pitch[:] = [[5.3, 0.2], [4.6, 0.2]]
    asked, speak = [], voice.engine.speak

    def record(tokens, controls, edits):
        asked.append(controls.speaker)
        return speak(tokens, type(controls)(), edits)

    voice.engine.speak = record
    text = '<speak>A <voice name="bob">b <voice gender="female">c</voice></voice> d.</speak>'
    voice.synthesize(text)
    voice.synthesize(text, speaker="bob")
    assert asked == [0, 1, 0, 1, 0, 1]


def test_a_book_has_its_chapters_and_a_map_to_its_files(epub):
    book = epub(PAGES, CONTENTS)
    assert main(["synthesize", f"--file={book}", "--out=a.m4b", "--timings=a.json"]) == 0
    audio, times = mutagen.File("a.m4b"), json.loads(Path("a.json").read_text())
    assert (audio["©nam"], audio["©ART"]) == (["Salt & Tide"], ["A. Writer"])
    assert [chapter.title for chapter in audio.chapters] == ["The ../Ebb", "Flow & Tide"]
    *_, dollars, flow, _, _ = times["words"]
    assert (dollars["word"], dollars["written"], dollars["file"]) == (
        "dollars",
        "$5",
        "OPS/a.xhtml",
    )
    start = audio.chapters[1].start
    assert dollars["end"] + lines.CHAPTER - 0.02 < start <= flow["start"] + 0.002
    assert start == pytest.approx(times["chapters"][1]["start"], abs=0.002)


def test_a_file_a_chapter_joins_to_the_whole(voice, epub):
    book = epub(PAGES, CONTENTS)
    written = voice.narrate(book, "out", format="flac", timings="x.json")
    names = [f"{n}.{s}" for n in ("0001-the-ebb", "0002-flow-tide") for s in ("flac", "json")]
    assert written == [Path("out", name) for name in names]
    whole = voice.synthesize(book)
    joined = np.concatenate([soundfile.read(path)[0] for path in written[::2]])
    np.testing.assert_allclose(joined, whole.audio, atol=1e-4)
    last = json.loads(written[3].read_text())["words"][-1]
    assert last["end"] == pytest.approx(whole.words[-1].end - whole.chapters[1].start, abs=1e-3)
    whole.save("whole.m4b")
    assert len(mutagen.File("whole.m4b").chapters) == 2
    with pytest.raises(UserError, match="input"):
        voice.narrate(book, "a.wav", timings=book)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "# 😀 Café\r\n\r\n[Dr.](x) *Li* paid $2.\r\n"),
        ("a.html", "<h1>😀 Café</h1>\r\n<script>no</script><a href=x>Dr.</a> <i>Li</i> paid $2."),
        ("a.txt", "<speak>😀 Café\r\n<s>Dr. <emphasis>Li</emphasis> paid $2.</s></speak>"),
        ("a.txt", "😀 Café\r\n\r\nDr. *Li* paid $2.\r\n"),
    ],
)
def test_offsets_count_a_files_own_characters(voice, name, text):
    Path(name).write_bytes(text.encode("utf-8-sig"))
    voice.narrate(Path(name), "a.wav", timings="a.json")
    words = json.loads(Path("a.json").read_text())["words"]
    assert [w["word"] for w in words] == ["cafe", "doctor", "li", "paid", "two", "dollars"]
    assert [text[w["from"] : w["to"]] for w in words] == ["Café", "Dr.", "Li", "paid", "$2", "$2"]
    assert all(w["written"] == text[w["from"] : w["to"]] for w in words)


def test_a_line_with_nothing_to_speak_keeps_its_number(voice):
    Path("lines.txt").write_text("One.\n* * *\n\nTwo.\n")
    one, gap, two = (soundfile.read(path)[0] for path in voice.narrate(Path("lines.txt"), "out"))
    assert len(gap) and not gap.any() and one.any()
    assert len(two) == len(voice.synthesize("Two.").audio)


def test_a_missing_file_is_named(voice):
    for name, out in [("no.md", "a.wav"), ("no.epub", "a.wav"), ("no.txt", "out"), (".", "a.wav")]:
        with pytest.raises(UserError, match=f"no file {name}"):
            voice.narrate(Path(name), out)


def test_workers_keep_the_order_and_never_wait_for_a_stream(voice, monkeypatch):
    monkeypatch.setattr(workers, "FIRST", 1)
    monkeypatch.setattr("fastspeech_spe.voice.voice.default_workers", lambda: 2)
    sentences = ["Go. ", "We went home early. ", "No. ", "It rained. ", "Yes."]
    arriving = iter(sentences)
    stream = voice.stream(arriving)
    alone = [next(stream), next(stream)]
    assert next(arriving) == sentences[3]
    together = list(voice.stream("".join(sentences)))
    assert [piece.words[0].written for piece in together] == ["Go", "We", "No", "It", "Yes"]
    np.testing.assert_allclose(together[1].audio, alone[1].audio, atol=0.02)
    assert "single_threaded" in vars(voice.engine)
