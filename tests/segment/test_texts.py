import pytest

from fastspeech_spe.errors import UserError
from fastspeech_spe.segment.script import CLAUSE, JOINED, SENTENCE, SPACE, UNREADABLE, Script
from fastspeech_spe.segment.texts import read_paragraphs
from fastspeech_spe.text import FrontEnd

SAID = 'Dr. Lee said, "Tea & cake." It cost $5.'
FILES = {
    "plain.txt": 'Dr. Lee said, "Tea\n& cake."\n\n\nIt cost $5.\n',
    "marked.md": '> Dr. **Lee** said, "[Tea](x.html) &amp; cake."\n\nIt cost $5.',
    "cues.srt": "1\n00:00:01,000 --> 00:00:02,000\n[music]\n\n2\n00:00:02,000 --> 00:00:04,000\n"
    '- Dr. <i>Lee</i> said,\n"Tea &\n\n3\n00:00:04,000 --> 00:00:06,000\ncake." It cost $5.\n',
    "cues.vtt": "WEBVTT\n\nNOTE not said\n\nfirst\n00:01.000 --> 00:02.000 align:start\n"
    "<v Ann>Dr. Lee<00:01.500><c> said,</c>\n\n00:02.000 --> 00:04.000\nDr. Lee said,\n"
    '"Tea &amp; cake."\n\nNOTE nor this\n\nlast\n00:04.000 --> 00:05.000\nANN: It cost $5.\n',
}


def script(path, content, front_end=None):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Script(read_paragraphs(path), front_end or FrontEnd("phones", "english"), not front_end)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(("mark", "end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_every_format_gives_what_is_said(tmp_path, name, mark, end):
    own = script(tmp_path / name, mark + FILES[name].replace("\n", end))
    assert own.text(range(len(own))) == SAID


def test_places_to_cut_and_the_punctuation_on_each_side(tmp_path):
    own = script(tmp_path / "a.txt", FILES["plain.txt"])
    # doctor lee said | tea and cake | it cost five dollars
    assert own.after.tolist() == [
        *(SPACE, SPACE, CLAUSE, SPACE, SPACE, SENTENCE, SPACE, SPACE, JOINED, SENTENCE)
    ]
    assert [own.text(range(3)), own.text(range(3, 6))] == ["Dr. Lee said,", '"Tea & cake."']
    assert [own.place(word) for word in (0, 5, 6)] == [f"a.txt, line {n}" for n in (1, 2, 5)]


def test_no_clip_may_span_what_cannot_be_read(tmp_path):
    own = script(tmp_path / "a.txt", "Es waren 12 Katzen da.", FrontEnd("characters", "other"))
    assert own.after.tolist() == [SPACE, UNREADABLE, SPACE, SENTENCE]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "Café".encode("cp1252"), "UTF-8"),
        ("a.srt", "Only words.", "no cues"),
        ("a.txt", "a " * 5_000_001, "the limit"),
    ],
    ids=["encoding", "cues", "size"],
)
def test_bad_texts_are_named(tmp_path, name, content, message):
    with pytest.raises(UserError, match=message):
        script(tmp_path / name, content)
