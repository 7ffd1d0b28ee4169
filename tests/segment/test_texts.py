import zipfile

import pytest

from fastspeech_spe.errors import UserError
from fastspeech_spe.segment.script import CLAUSE, JOINED, SENTENCE, SPACE, UNREADABLE, Script
from fastspeech_spe.segment.texts import read_paragraphs
from fastspeech_spe.text import FrontEnd

SAID = 'Dr. Lee said, "Tea & cake." It cost $5.'
FILES = {
    "plain.txt": 'Dr. Lee said, "Tea\n& cake."\n\n\nIt cost $5.\n',
    "marked.md": '---\ntitle: No\n---\n> Dr. **Lee** said, "[Tea](x.html) &amp; cake."\n\n'
    "It cost\n$5.",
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


@pytest.mark.parametrize(("name", "lines"), [("marked.md", [4, 6, 7]), ("cues.srt", [7, 12, 12])])
def test_a_place_is_a_line_of_the_file(tmp_path, name, lines):
    own = script(tmp_path / name, FILES[name])
    assert [own.place(word) for word in (0, 6, 9)] == [f"{name}, line {n}" for n in lines]


def test_an_epub_is_read_in_the_order_of_its_spine(tmp_path):
    files = {
        "META-INF/container.xml": '<container><rootfile full-path="book.opf"/></container>',
        "book.opf": '<package><manifest><item id="a" href="a.html"/><item id="b" href="b.html"/>'
        '</manifest><spine><itemref idref="b"/><itemref idref="a"/></spine></package>',
        "a.html": "<body>\n<p>It cost $5.</p></body>",
        "b.html": '<body><p>Dr. <b>Lee</b> said,\n\n"Tea &amp; cake."</p></body>',
    }
    with zipfile.ZipFile(path := tmp_path / "book.epub", "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    own = Script(read_paragraphs(path), FrontEnd("phones", "english"), True)
    assert own.text(range(len(own))) == SAID
    assert own.place(6) == "book.epub, a.html, line 2"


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
