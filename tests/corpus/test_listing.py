import csv
import io
import json
import random

import pytest

from fastspeech_spe.corpus.listing import list_corpus
from fastspeech_spe.errors import UserError

from .folders import listed, make, speakers, texts

TEXTS = {"a1": 'He said, "come in.', "a2": "Café; or tea, then.", "a3": 'Plain "words" here'}
CLEAN = "".join(f"{name}|{text}\n" for name, text in TEXTS.items())


def lines(form):
    return "".join(form.format(name, text) + "\n" for name, text in TEXTS.items())


def sheet(separator, *above, **options):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, **options).writerows([*above, *TEXTS.items()])
    return out.getvalue()


FORMS = {
    "clean": CLEAN,
    "mark, CRLF, blanks": "\ufeff\r\n" + CLEAN.replace("\n", "\r\n\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "spaces": lines(" {} | {} "),
    "third column": lines("{}|written 1 way|{}"),
    "empty third column": lines("{}|{}|"),
    "suffix": lines("{}.wav|{}"),
    "converted since": lines("{}.mp3|{}"),
    "path": lines("wavs/{}.wav|{}"),
    "backslash": lines("wavs\\{}.wav|{}"),
    "another machine": lines("C:\\Users\\me\\data\\{}.WAV|{}"),
    "upper case": CLEAN.replace("a1", "A1"),
    "decomposed": CLEAN.replace("é", "e\u0301"),
    "speaker first": lines("{}|ann|{}"),
    "speaker last": lines("{}|{}|0"),
    "duration last": CLEAN.replace("\n", "|1.25\n", 1).replace("here\n", "here|3.5\n"),
    "comment": "# made on Monday\n" + CLEAN,
    "title": "My corpus\n" + CLEAN,
    "comma": sheet(","),
    "semicolon": sheet(";", ["file_name", "text"]),
    "tab": sheet("\t", ["ID", "Transcript (English)"]),
    "bar by a CSV writer": sheet("|", ["id", "text"]),
    "all quoted": sheet(",", ["path", "sentence"], quoting=csv.QUOTE_ALL),
    "title and header": sheet(",", ["Transcripts, take two", ""], ["", ""], ["File Name", "Text"]),
    "sep line": "sep=;\n" + sheet(";", ["file", "Satz"]),
    "line break in a cell": sheet(",").replace("or tea", "or\ntea"),
    "typed commas": lines("{},{}"),
    "typed commas, header": "file,text\n" + lines("{}, {}"),
    "columns moved": "line\ttext\tnotes\taudio\n" + lines("7\t{1}\tchecked by ear\t{0}.wav"),
    "normalized column": "id|normalized_text|text\n" + lines("{}|{}|as written"),
    "padded and quoted": lines("{}, {}, ann")
    .replace(', He said, "come in.', ', "He said, ""come in."')
    .replace("Café; or tea, then.", '"Café; or tea, then."'),
    "quoted, then padded": sheet(",", quoting=csv.QUOTE_ALL).replace("\r", ", ann"),
    "phonemes last": lines("{}|{}|hiː sˈɛd"),
    "phoneme ids last": lines("{}|{}|0 14 3 27 5"),
    "ARPAbet between": lines("{}|ann|{{HH IY1 S EH1 D}}|{}"),
    "row numbers first": "".join(f"{i}|{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "typed commas, a duration": "id,text,duration\n" + lines("{},{},1.5"),
    "unknown headings": "id|context|spoken by|text|spoken_language|normalized\n"
    + lines("{}|Said at the door.|Ann|{}|English|yes"),
    "where a clip was cut": "file|text|source|start|end\n" + lines("{}|{}|a3.wav|1|2"),
    "Kaldi": lines("{} {}"),
    "Festival": lines('( {} "{}" )'),
    "JSON lines": "\n".join(json.dumps({"audio_filepath": n, "text": t}) for n, t in TEXTS.items()),
    "JSON": json.dumps([{"id": n, "text": t} for n, t in TEXTS.items()], indent=1),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_list_as_people_save_it_reads_as_the_clean_one(tmp_path, form):
    listing = listed(tmp_path, FORMS[form])
    assert (texts(listing), listing.skipped) == (TEXTS, [])
    assert len(set(speakers(listing).values())) == 1


@pytest.mark.parametrize("separator", "|,;\t")
def test_an_open_quote_merges_no_rows(tmp_path, separator):
    listing = listed(tmp_path, 'a1|"Open\na2|Plain\na3|Closed"\n'.replace("|", separator))
    assert texts(listing) == {"a1": '"Open', "a2": "Plain", "a3": 'Closed"'}


@pytest.mark.parametrize("name", ["metadata.csv", "lines.txt"])
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_is_named(tmp_path, name, encoding):
    with pytest.raises(UserError, match=rf"(?s)(?=.*{name})(?=.*Save it as UTF-8)"):
        listed(tmp_path, CLEAN.encode(encoding), name)


def test_bad_rows_are_listed_and_the_rest_goes_on(tmp_path):
    rows = ["a0|Gone.", "a1|First.", "a2|", "a1.wav|Again.", "a2", "a3|" + "long " * 50_000]
    listing = listed(tmp_path, "\n".join(rows))
    assert texts(listing) == {"a1": "First."}
    expected = [
        ("a0", "missing", 1),
        ("a2", "no text", 3),
        ("a1", "twice", 4),
        ("a2", "no text", 5),
    ]
    for clip, (name, why, line) in zip(
        listing.skipped, [*expected, ("a3", "2000", 6)], strict=True
    ):
        assert clip["id"] == name and why in clip["reason"] and f"line {line})" in clip["reason"]


@pytest.mark.parametrize("content", ["", "id,text\n", "b1|Gone.\n"])
def test_nothing_usable_is_an_error(tmp_path, content):
    with pytest.raises(UserError, match="no usable clip"):
        listed(tmp_path, content)


def test_transcripts_beside_the_audio(tmp_path):
    files = {"a1.wav": "", "a1.txt": "\ufeffOne\r\nline.\r\n", "a2.MP3": "", "a2.lab": "Two."}
    files |= {"a3.wav": "", "a4.wav": "", "a4.txt": b"caf\xe9", "README.txt": "a1 is the best"}
    listing = list_corpus(make(tmp_path, files | {"._a1.wav": "", "a1.mp3": ""}))
    assert texts(listing) == {"a1": "One line.", "a2": "Two."}
    assert [clip["id"] for clip in listing.skipped] == ["a3", "a4"]
    assert "UTF-8" in listing.skipped[1]["reason"]


@pytest.mark.parametrize(
    "files",
    [
        {
            "metadata.csv": "id,speaker,text\n1,ann,Yes.\n1,bob,No.\n",
            "ann/1.wav": "",
            "bob/1.wav": "",
        },
        {"list.txt": "ann/1.wav|Yes.\nbob/1.wav|No.\n", "ann/1.wav": "", "bob/1.wav": ""},
        {"ann/1.txt": "Yes.", "bob/1.lab": "No.", "ann/1.wav": "", "bob/1.wav": ""},
        {"txt/ann/1.txt": "Yes.", "txt/bob/1.txt": "No.", "wav/ann/1.wav": "", "wav/bob/1.wav": ""},
        {"ann/metadata.csv": "1|Yes.", "bob/metadata.csv": "1|No."}
        | {"ann/wavs/1.wav": "", "bob/wavs/1.wav": ""},
    ],
)
def test_speakers_may_share_file_names(tmp_path, files):
    listing = list_corpus(make(tmp_path, files))
    assert texts(listing) == {"ann_1": "Yes.", "bob_1": "No."}
    assert speakers(listing) == {"ann_1": "ann", "bob_1": "bob"}


def test_a_speaker_column_ignores_case(tmp_path):
    listing = listed(tmp_path, "file;text;speaker\na1;One.;Ann\na2;Two.;ann \na3;Three.;Bob\n")
    assert speakers(listing) == {"a1": "Ann", "a2": "Ann", "a3": "Bob"}


def test_a_missing_file_is_not_taken_from_another_speaker(tmp_path):
    files = {"metadata.csv": "ann/1|Yes.\nbob/1|No.\nbob/2|So.", "ann/1.wav": "", "bob/2.wav": ""}
    assert texts(list_corpus(make(tmp_path, files))) == {"1": "Yes.", "2": "So."}
    files = {"metadata.csv": "id,speaker,text\n1,bob,No.\n1,ann,Yes.\n2,bob,So."}
    assert texts(list_corpus(make(tmp_path, files))) == {"1": "Yes.", "2": "So."}


def test_sessions_are_not_speakers(tmp_path):
    files = {f"session {i}/a{i}.{suffix}": "Yes." for i in (1, 2) for suffix in ("wav", "txt")}
    assert len(set(speakers(list_corpus(make(tmp_path, files))).values())) == 1


def test_lists_are_joined_unless_they_overlap(tmp_path):
    make(tmp_path, {"val.txt": "a3|Three."})
    assert len(listed(tmp_path, "a1|One.\na2|Two.", "train.txt").recordings) == 3
    with pytest.raises(UserError, match="overlap"):
        listed(tmp_path, CLEAN, "all.csv")
    assert texts(list_corpus(tmp_path / "all.csv")) == TEXTS


def test_ids_that_a_spreadsheet_made_numbers(tmp_path):
    files = {"metadata.csv": "7,Seven.\n10,Ten.", "wavs/007.wav": "", "wavs/010.wav": ""}
    assert texts(list_corpus(make(tmp_path, files))) == {"007": "Seven.", "010": "Ten."}


def test_any_text_gives_plain_ids_or_a_clear_error(tmp_path):
    pieces = [
        *'||,;\t "\n\n/\\{}[]():#',
        "a1",
        "a2",
        "..",
        "wavs",
        ".wav",
        "text",
        "id",
        "é",
        "x" * 300,
    ]
    chance, read = random.Random(0), 0
    for _ in range(600):
        content = "".join(chance.choices(pieces, k=chance.randrange(25)))
        try:
            listing = listed(tmp_path, content + chance.choice(["", "\na3|Yes.", "\na3,Yes."]))
        except UserError:
            continue
        read += 1
        assert texts(listing).keys() <= TEXTS.keys()
    assert read > 100
