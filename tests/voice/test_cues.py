"""Subtitles from planted word times, read back by another library."""

import random
from itertools import pairwise

import numpy as np
import pysubs2
import pytest

from fastspeech_spe.config import MEL
from fastspeech_spe.documents import Document
from fastspeech_spe.text import FrontEnd
from fastspeech_spe.voice import Speech, WordTime
from fastspeech_spe.voice.writers import timings_writer

ENGLISH = FrontEnd()
PHONE = 0.08  # seconds


@pytest.fixture
def cues(tmp_path):
    def cues(text, suffix=".srt"):
        now, path = 0.0, tmp_path / f"a{suffix}"
        with timings_writer(path) as write:
            for words in Document.of(text).pieces(ENGLISH):
                began, times = now, []
                for w in words:
                    start, now = now, now + PHONE * len(w.tokens)
                    times.append(WordTime(w.text, start, now, caption=w.caption, after=w.after))
                    now += w.pause or w.rest or 0.3 * (w.after != " ")
                write(Speech(np.zeros(round((now - began) * MEL.sample_rate)), np.zeros(0), times))
        return pysubs2.load(str(path))

    return cues


@pytest.mark.parametrize("suffix", [".srt", ".vtt"])
def test_text_is_as_written_and_breaks_at_clauses(cues, suffix):
    clauses = [
        "Dr. Ruiz paid $12.50 for the ticket,",
        "although nobody had asked her to,",
        "and the ferry left on Jan. 5, 1999,",
        "while the rain went on and on.",
    ]
    found = [cue.plaintext.split("\n") for cue in cues(" ".join(clauses), suffix)]
    assert [line for lines in found for line in lines] == clauses


def test_a_heading_and_a_long_pause_end_their_cues(cues):
    found = cues("# The *old* tide\n\nIt [rose](http://a.b/c), [pause 5s] and it fell again.")
    assert [cue.plaintext for cue in found] == ["The old tide", "It rose,", "and it fell again."]
    assert found[1].duration < 2000 < found[2].start - found[1].end


def test_text_cannot_pass_for_a_subtitles_markup(cues, tmp_path):
    text = "Use `<i>` where a --> b & c."
    assert cues(text)[0].plaintext.replace("\u2060", "") == text.replace("`", "")
    cues(text, ".vtt")
    assert "Use &lt;i&gt; where a --&gt; b &amp; c." in (tmp_path / "a.vtt").read_text()


def test_any_prose_keeps_its_text_and_the_limits(cues):
    chance = random.Random(0)
    words = "the a of and window $1,250.75 Mr. Lee well-known 3:45 “yes” (again) responsibilities"
    marks = [*[""] * 10, ",", ",", ".", "?", ";"]
    text = " ".join(chance.choice(words.split()) + chance.choice(marks) for _ in range(900))
    found = cues(text)
    assert "".join("".join(cue.plaintext for cue in found).split()) == text.replace(" ", "")
    for cue in found:
        lines = cue.plaintext.split("\n")
        assert len(lines) <= 2 and max(map(len, lines)) <= 42
        assert not lines[-1].endswith(("Mr.", "-"))
    for cue, following in pairwise(found):
        assert 999 <= cue.duration <= 9000 and cue.end <= following.start


def test_an_item_longer_than_a_line_is_cut(cues):
    address = "www.example.org/" + "chapter/" * 12 + "end"
    lines = [line for cue in cues(address) for line in cue.plaintext.split("\n")]
    assert "".join(lines) == address and max(map(len, lines)) <= 42
