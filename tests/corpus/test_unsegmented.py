import numpy as np
import pytest
import soundfile

from fastspeech_spe.corpus.unsegmented import find_sources, needs_segmenting
from fastspeech_spe.errors import UserError


def make(folder, names):
    """Recordings named `long...` last 70 s, and the others 3 s."""
    for name in names.split():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".wav":
            soundfile.write(path, np.zeros(4000 * (70 if "long" in name else 3)), 4000)
        else:
            path.write_text("a|Some words.\n")
    return folder


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("long.wav long.txt", True),
        ("long.wav long.srt", True),
        ("long1.wav long2.wav book.txt", True),
        ("a.wav b.wav c.wav", True),
        ("a.wav a.txt b.wav b.txt c.wav", False),
        ("a.wav a.txt b.wav b.txt long.wav long.txt", False),
        ("a.wav b.wav c.wav list.txt", False),
        ("wavs/long.wav metadata.csv", False),
        ("notes.txt", False),
    ],
)
def test_which_folders_are_cut_first(tmp_path, names, expected):
    assert needs_segmenting(make(tmp_path, names)) == expected


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("Talk.wav talk.TXT talk.srt", {"Talk.wav": "talk.TXT"}),
        ("a.wav a.en.vtt b.wav b.wav.txt c.wav", {"a.wav": "a.en.vtt", "b.wav": "b.wav.txt"}),
        ("audio/a.wav text/a.md", {"audio/a.wav": "text/a.md"}),
        ("1.wav 2.wav book.txt README.md", {"1.wav": "book.txt", "2.wav": "book.txt"}),
        ("ann/a.wav ann/a.txt bo/a.wav", {"ann/a.wav": "ann/a.txt"}),
    ],
)
def test_each_recording_finds_its_text(tmp_path, names, expected):
    sources, _ = find_sources(make(tmp_path, names))
    found = {own.name: own.text.relative_to(tmp_path).as_posix() for own in sources if own.text}
    assert found == expected
    assert len({own.id for own in sources}) == names.count(".wav") - names.count(".wav.")


def test_a_text_that_is_not_read_is_not_passed_over(tmp_path):
    with pytest.raises(UserError, match=r"a\.docx is not plain text"):
        find_sources(make(tmp_path, "a.wav a.docx"))
