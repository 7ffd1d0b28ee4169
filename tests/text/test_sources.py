"""Where each word came from, and the emphasis that is placed by it."""

import random
import re
import unicodedata
from itertools import groupby, pairwise

import pytest

from fastspeech_spe import UserError
from fastspeech_spe.text import FrontEnd
from fastspeech_spe.text.draft import Draft

LEXICON = {"la jolla": ["la", "hoya"], "c++": ["see", "plus", "plus"]}


def front_end(language):
    if language not in ("english", "other"):
        pytest.importorskip("espeakng_loader")
    return FrontEnd("characters" if language == "other" else "phones", language, LEXICON)


def streamed(reader, text):
    return [word for piece in reader.pieces(text) for word in piece]


@pytest.mark.parametrize(
    ("language", "text", "items"),
    [
        ("english", "Dr. Ruiz paid $12.50.", "Dr.|Ruiz|paid|$12.50"),
        ("english", "Hi.\r\n\r\n  The FBI's well-known  5 km", "Hi|The|FBI's|well|known|5 km"),
        ("english", "\ufeffCafe\u0301 — ﬁne… it’s so\u00adft", "Cafe\u0301|ﬁne|it’s|so\u00adft"),
        ("english", "In La\nJolla, C++ [pause] {a|EY1}'s", "In|La\nJolla|C++|{a|EY1}'s"),
        ("english", "😀 **Call** 911, pages 10-12", "Call|911|pages|10|-|12"),
        ("english", "an exam-\nple, ann@example.com", "an|exam-\nple|ann@example.com"),
        ("other", "Ｏｋ ﬁn, \u1112\u1161\u11ab 😀 да", "Ｏｋ|ﬁn|\u1112\u1161\u11ab|да"),
        ("de", "Er kam z. B. am 3. Mai, ca. 5 km.", "Er|kam|z. B.|am|3.|Mai|ca.|5|km"),
        ("zh", "你好，有５个。", "你|好|有|５|个"),
    ],
)
def test_items_as_written(language, text, items):
    reader = front_end(language)
    for words in (reader.words(text), streamed(reader, iter(text))):
        spans = [span for span, _ in groupby(word.source for word in words)]
        assert "|".join(text[start:end] for start, end in spans) == items


@pytest.mark.parametrize("language", ["english", "other", "de"])
def test_spans_are_ordered_and_cover_what_is_spoken(language, odd_texts):
    reader, chance, spoke = front_end(language), random.Random(0), 0
    for text in odd_texts(1500 if language != "de" else 200, parts=16):
        cut = chance.randint(0, len(text))
        try:
            words = streamed(reader, [text[:cut], text[cut:]])
        except UserError:
            continue
        spoke += 1
        spans = [span for span, _ in groupby(word.source for word in words)]
        assert all(0 <= start < end <= len(text) for start, end in spans), text
        assert all(left[1] <= right[0] for left, right in pairwise(spans)), text
        unspoken = list(re.sub(r"\[pause\]", "       ", text))
        for start, end in spans:
            unspoken[start:end] = " " * (end - start)
        assert not re.search("[A-Za-z0-9éßя中가α]", "".join(unspoken)), text
    assert spoke > 100


def test_planted_words_are_found_in_a_long_text():
    chance = random.Random(0)
    between = ["$1.50", "Dr.", "…", "e\u0301", "7:30 pm.", "\r\n\r\n", "😀", "½", "*so*", "and"]
    text = "".join(f"zebra {chance.choice(between)} " for _ in range(2000))
    found = [word.source for word in streamed(FrontEnd(), text) if word.text == "zebra"]
    assert found == [match.span() for match in re.finditer("zebra", text)]


@pytest.mark.parametrize("form", ["NFC", "NFKC"])
def test_a_draft_normalizes_as_the_library_does(form):
    chance = random.Random(0)
    for _ in range(500):
        letters = "ae \u0301\u0316\u0328ﬁｶﾞ\u1112\u1161\u11abÅ\u09c7\u09be²"
        draft = Draft(text := "".join(chance.choices(letters, k=8)))
        draft.normalize(form)
        assert draft.text == unicodedata.normalize(form, text)


@pytest.mark.parametrize(
    ("language", "text", "levels"),
    [
        ("english", "I *never* said **that**.", "0102"),
        ("english", "*Two or more*, (*yes*) ***no***", "11112"),
        ("english", "*a **b** c* **d *e***", "12122"),
        ("english", "It cost *$5*. *Stop. Go now!* Fine.", "00111110"),
        ("english", "**Dr.** Lee, in *La Jolla*", "2000"),
        ("english", "2 * 3 * 4, 2*3*4, a*b*c", "0" * 13),
        ("english", "* one\n* two\n\n*three\n\nfour* five * six", "000000"),
        ("other", "Я *никогда* не", "010"),
        ("de", "Das *sind 5 km*, **nie**.", "01112"),
        ("zh", "这是*重要*的", "00110"),
    ],
)
def test_emphasis(language, text, levels):
    reader = front_end(language)
    for words in (reader.words(text), streamed(reader, text), streamed(reader, iter(text))):
        assert "".join(f"{word.emphasis:g}" for word in words) == levels


def test_an_asterisk_that_is_never_closed_holds_back_little():
    chunks = iter(["*Terms apply. ", *["It rains. "] * 100])
    assert [word.emphasis for word in next(FrontEnd().pieces(chunks))] == [0, 0]
    assert len(list(chunks)) > 50
