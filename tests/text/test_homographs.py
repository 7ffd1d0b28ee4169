import sys
from pathlib import Path

import numpy as np
import pytest

from fastspeech_spe.files import bundled
from fastspeech_spe.phones import ARPABET
from fastspeech_spe.text import FrontEnd
from fastspeech_spe.text.english import homograph_model as net
from fastspeech_spe.text.english.homographs import CLASSES, Reading, readings

sys.path.insert(0, str(Path(__file__).parents[2] / "data" / "homographs"))
from labelled import from_list, from_wikipedia

ENGLISH = FrontEnd()


def accuracy(examples):
    def said(text, start):
        return [w.tokens for w in ENGLISH.words(text) if w.source[0] <= start < w.source[1]]

    return np.mean([reading.phones in said(text, start) for text, start, reading in examples])


def test_the_readings_differ_and_are_phones():
    for word, own in readings().items():
        assert len({reading.phones for reading in own}) == len(own), word
        assert len({reading.name for reading in own}) == len(own), word
        for reading in own:
            assert set(reading.phones) <= set(ARPABET) and set(reading.classes) <= set(CLASSES)
            assert "".join(reading.phones).count("1") == 1, reading


def test_everyday_sentences():
    assert not {e.text for e in from_list("test.txt")} & {e.text for e in from_list("everyday.txt")}
    assert accuracy(from_list("test.txt")) > 0.95


def test_held_out_wikipedia_sentences(shared):
    assert accuracy(from_wikipedia(shared / "homographs", held_out=True)) > 0.95


def test_the_weights_are_small():
    assert bundled(net.WEIGHTS).stat().st_size < 1_500_000


def test_the_tagger_reads_as_torchs_lstm_does():
    import torch
    from tagger import EMBEDDING, WIDTH, Tagger

    torch.manual_seed(0)
    tagger, x = Tagger(torch.ones(1, EMBEDDING), 2), torch.randn(9, EMBEDDING)
    model = object.__new__(net.HomographModel)
    model.weights = {name: array.astype(np.float32) for name, array in tagger.arrays().items()}
    states = tagger.lstm(x)[0].detach()
    for at in (1, 4, 7):
        expected = torch.stack([states[at - 1, :WIDTH], states[at + 1, WIDTH:]])
        found = model.states(x.numpy()[:at], x.numpy()[:at:-1])
        np.testing.assert_allclose(found, expected, atol=2e-3)


def test_a_word_with_no_training_is_read_by_its_part_of_speech(monkeypatch):
    own = [Reading("update/n", "NMA", "-", ("N",)), Reading("update/v", "VP", "-", ("V",))]
    monkeypatch.setitem(readings(), "update", own)
    words = ENGLISH.words("Please update the app. We sent you an update.")
    assert [word.tokens for word in words if word.text == "update"] == [("V",), ("N",)]


@pytest.mark.parametrize("text", ["I have read it", "They live here", "It is a close race"])
def test_neither_shouting_nor_other_sentences_change_a_reading(text):
    def phones(text):
        return [word.tokens for word in ENGLISH.words(text) if word.text in readings()]

    assert phones(text) == phones(text.upper()) == phones(f"We will. {text}. The end")


def test_a_lexicon_wins():
    assert FrontEnd(lexicon={"read": ["R", "AA1"]}).words("I read")[1].tokens == ("R", "AA1")
