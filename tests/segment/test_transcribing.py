"""A stand-in for Whisper says what it is told to: what is under test is what becomes of that."""

import sys
from types import ModuleType

import numpy as np
import pytest

from fastspeech_spe.audio import resample
from fastspeech_spe.config import MEL
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import cache_folder
from fastspeech_spe.metrics.intelligibility import RATE, WHISPER
from fastspeech_spe.metrics.transcripts import word_errors
from fastspeech_spe.segment import segment, steps, transcribing
from fastspeech_spe.segment.whisper import Whisper

INVENTED = "Thank you for watching, and please subscribe to my channel."


@pytest.fixture
def hears(monkeypatch):
    """Takes the text of each window in turn, and returns the list of the windows' lengths."""

    def install(*texts):
        lengths = []

        class StandIn:
            def __init__(self, *_):
                pass

            def transcribe(self, windows):
                lengths.extend(len(window) / RATE for window in windows)
                return [("en", text) for text in texts[len(lengths) - len(windows) : len(lengths)]]

        monkeypatch.setitem(sys.modules, "ctranslate2", ModuleType("ctranslate2"))
        monkeypatch.setattr(transcribing, "Whisper", StandIn)
        return lengths

    return install


def test_inventions_and_mishearings_are_dropped(studio, hears, tmp_path, rows_of, monkeypatch):
    studio.play(35)
    studio.add("silence", np.zeros(35 * MEL.sample_rate))
    studio.say("read", *range(6))
    texts, path, out = studio.texts, studio.save(tmp_path / "talk.flac"), tmp_path / "out"
    lengths = hears(" ".join([*texts[:3], texts[50], *texts[4:6], INVENTED]))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(steps, "work_out", lambda *_, **__: 1 / 0)
        segment(path, out)
    record = segment(path, out)
    assert len(lengths) == 1  # the music and the silence never, and the speech once in both runs
    rows = rows_of(out)
    assert " ".join(row["text"] for row in rows) == " ".join(texts[:3] + texts[4:6])
    assert {row["text_from"] for row in rows} == {f"model: {WHISPER}"}
    assert record["unread"][-1]["text"] == INVENTED
    assert "are a model's" in (out / "report.txt").read_text("utf-8")


def test_short_clips_share_a_window_and_are_parted_again(studio, hears, tmp_path, rows_of):
    for number in range(5):
        studio.pieces = []
        studio.say("read", number)
        studio.save(tmp_path / "clips" / f"{number}.wav")
    hears(" ".join(studio.texts[:5]))
    segment(tmp_path / "clips", tmp_path / "out")
    found = [(row["source"], row["text"]) for row in rows_of(tmp_path / "out")]
    assert found == [(f"{number}.wav", studio.texts[number]) for number in range(5)]


def test_without_the_extra_it_says_what_is_missing(memo, tmp_path, monkeypatch, capsys):
    (memo / "memo.txt").unlink()
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    with pytest.raises(UserError, match=r"\[transcribe\]"):
        segment(memo, tmp_path / "out")
    assert "No text is named like memo.wav" in capsys.readouterr().err


@pytest.mark.skipif(
    not any(cache_folder().glob("whisper/whisper-small-*")), reason="needs the model, converted"
)
def test_whisper_itself(studio):
    pytest.importorskip("ctranslate2")
    studio.say("read", 0)
    audio = resample(studio.pieces[0], MEL.sample_rate, RATE)
    ((language, text),) = Whisper(WHISPER, "auto").transcribe([audio])
    assert language == "en"
    assert word_errors(studio.texts[0], text).errors <= 1
