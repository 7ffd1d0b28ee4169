"""A list's columns are declared, known, or asked for."""

import csv
import io
import random

import pytest

from fastspeech_spe.corpus.listing import list_corpus
from fastspeech_spe.errors import UserError
from fastspeech_spe.files import bundled

from .folders import listed, make, speakers, texts

SENTENCES = bundled("data/sentences/everyday.txt").read_text("utf-8").splitlines()
NAMES = {
    "number": "{}".format,
    "number from pandas": "{}.0".format,
    "code": "p{}".format,
    "three words": lambda i: f"Mary Ann Smith{chr(97 + i % 26)}{chr(97 + i // 26)}",
    "surname first": lambda i: f"O'Neil{i}, Ann B.",
}


def corpus_of(folder, rows, form, columns=""):
    content = "".join(form.format(*row) + "\n" for row in rows)
    files = {"metadata.csv": content} | {f"wavs/{row[0]}.wav": "" for row in rows}
    return list_corpus(make(folder, files), columns)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("clips", "voices"), [(3, 3), (100, 66), (109, 109), (420, 109)])
def test_every_speaker_is_found_however_many_there_are(tmp_path, name, clips, voices):
    rows = [(f"c{i}", SENTENCES[i % 120], NAMES[name](i * 7 % voices)) for i in range(clips)]
    for form in ("{0}|{2}|{1}", "wavs/{0}.wav|{1}|{2}", "{0}|As it is written.|{1}|{2}"):
        listing = corpus_of(tmp_path, rows, form)
        assert texts(listing) == {clip: text for clip, text, _ in rows}
        assert speakers(listing) == {clip: speaker for clip, _, speaker in rows}


@pytest.mark.parametrize("form", ["{0}|{2}|{1}", "{0}|{1}|{2}"])
def test_a_length_in_whole_numbers_is_no_speaker(tmp_path, form):
    rows = [(f"c{i}", text, 6 * len(text) + i % 40) for i, text in enumerate(SENTENCES)]
    assert set(speakers(corpus_of(tmp_path, rows, form)).values()) == {"default"}


@pytest.mark.parametrize(
    "pairs",
    [
        [("yes", "yes"), ("no", "no"), ("7", "seven")],
        [("Hello There", "Hello there."), ("Good Day", "Good day.")],
        [("今日はとても良い天気ですね", "きょう は とても よい てんき です ね")],
        [("A sentence in full.", ""), ("Another one here.", ""), ("7", "Seven")],
    ],
)
def test_a_third_column_of_short_texts_is_no_speaker(tmp_path, pairs):
    listing = corpus_of(tmp_path, [(f"c{i}", *pair) for i, pair in enumerate(pairs)], "{}|{}|{}")
    assert list(texts(listing).values()) == [spoken or text for text, spoken in pairs]
    assert set(speakers(listing).values()) == {"default"}


@pytest.mark.parametrize(
    ("content", "right", "other"),
    [
        ("a1|Yes, sir.|en|ann\na2|No, sir.|en|bob", "id,text,_,speaker", "id,text,speaker,_"),
        ("a1|ann|EN|Yes, sir.\na2|bob|EN|No, sir.", "id,speaker,_,text", "id,_,speaker,text"),
        ("a1|Yes|ann\na2|No|bob", "id,text,speaker", "id,speaker,text"),
        (
            "file|Satz|Notiz|speaker\na1|Yes, sir.|Too loud.|ann\na2|No, sir.|It is fine.|bob",
            "id,text,_,speaker",
            "id,_,text,speaker",
        ),
    ],
)
def test_two_readings_are_named_and_columns_settle_it(tmp_path, content, right, other):
    with pytest.raises(UserError) as refusal:
        listed(tmp_path, content)
    assert all(f"--columns {flag}" in str(refusal.value) for flag in (right, other))
    listing = list_corpus(tmp_path, right)
    assert speakers(listing) == {"a1": "ann", "a2": "bob"}
    assert [text.split(",")[0] for text in texts(listing).values()] == ["Yes", "No"]


def test_declared_columns_win_and_take_the_words_of_headings(tmp_path):
    listed(tmp_path, "a1|Dr. Lee.|Doctor Lee.")
    for columns in ("id,text", "path, transcript, notes", "ID|text|-"):
        assert texts(list_corpus(tmp_path, columns)) == {"a1": "Dr. Lee."}


@pytest.mark.parametrize("columns", ["text", "id,speaker", "id,text,text", "id,text,speeker"])
def test_a_slip_in_the_columns_is_refused(tmp_path, columns):
    listed(tmp_path, "a1|Yes.|ann", "train.txt")
    with pytest.raises(UserError, match="--columns takes"):
        list_corpus(tmp_path, columns)


@pytest.mark.parametrize("space", ["", " "])
@pytest.mark.parametrize(
    "form", ["{id},{text}", "{id},{text},{duration}", "{id},{speaker},{text}", "{text},{id}"]
)
@pytest.mark.parametrize("headed", [True, False])
def test_unquoted_commas_never_cut_a_text(tmp_path, form, space, headed):
    said = [*SENTENCES[:40], "It cost 1,000 pounds.", "Well,no."]
    rows = [
        {"id": f"c{i}", "text": t, "duration": 1.5, "speaker": "ann"} for i, t in enumerate(said)
    ]
    rows = [{key: key for key in rows[0]}] * headed + rows
    content = "\n".join(form.replace(",", f",{space}").format(**row) for row in rows)
    files = {"metadata.csv": content} | {f"c{i}.wav": "" for i in range(len(said))}
    listing = list_corpus(make(tmp_path, files))
    assert all(text == said[int(clip[1:])] for clip, text in texts(listing).items())
    assert len(listing.recordings) + len(listing.skipped) == len(said)
    assert len(listing.skipped) <= 2 or form[:3] == "{te" or (space and form[-3:] != "xt}")


def test_a_row_without_its_last_cell_is_not_cut_at_a_comma(tmp_path):
    listing = listed(tmp_path, "id,text,notes\na1,Well, yes.\na2,No.,loud\na3,So., fine")
    assert texts(listing) == {"a2": "No.", "a3": "So."} and "line 2" in listing.skipped[0]["reason"]


def test_whatever_a_csv_writer_saves_under_a_header_reads_back(tmp_path):
    chance = random.Random(0)
    for _ in range(100):
        said = ["".join(chance.choices([*'xy,;"|# é', ", ", "\nv"], k=8)) + "z" for _ in range(3)]
        headings = chance.sample(["file_name", "text", "speaker", "notes"], 4)
        writer = csv.DictWriter(out := io.StringIO(), headings, delimiter=chance.choice(",;\t"))
        writer.writeheader()
        for i, text in enumerate(said, 1):
            writer.writerow({"file_name": f"a{i}", "text": f"w{text}", "speaker": i, "notes": "n"})
        expected = [" ".join(f"w{text}".split()) for text in said]
        assert list(texts(listed(tmp_path, out.getvalue())).values()) == expected, out.getvalue()


def test_a_split_column(tmp_path):
    listing = listed(tmp_path, "file|text|split\na1|One.|Dev\na2|Two.|\na3|Three.|tset")
    assert [recording.split for recording in listing.recordings] == ["validation", ""]
    assert "'tset'" in listing.skipped[0]["reason"]
