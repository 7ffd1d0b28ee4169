import random
import tracemalloc
import zipfile

import pytest

from fastspeech_spe import UserError
from fastspeech_spe.documents import Document
from fastspeech_spe.text import FrontEnd

PAGES = {
    "cover.xhtml": '<img src="cover.png"/>',
    "front.xhtml": "<p>Dedication</p>",
    "part one.xhtml": '<h1>Part</h1><h2 id="a">Ebb</h2><h3 id="s">Section</h3>'
    '<a id="b"/><h2>Flow</h2>',
    "more.xhtml": '<p>Continued<span epub:type="pagebreak">7</span> {AH1 QQ}</p>',
    "plate.xhtml": '<img src="plate.png"/>',
    "last.xhtml": "<p>End</p>",
}
CONTENTS = [
    ("Cover", "cover.xhtml"),
    ("Front", "front.xhtml#gone"),
    (
        "Part One",
        "part%20one.xhtml",
        ("The Ebb", "part%20one.xhtml#a", ("A section", "part%20one.xhtml#s")),
        ("The Flow", "./part%20one.xhtml#b"),
    ),
    ("The End", "../OPS/plate.xhtml"),
]
LOCK = '<encryption><enc:CipherReference URI="OPS/{}"/></encryption>'


def chapters(words):
    return [(w.lead.chapter.title, w.text) for w in words if w.lead and w.lead.chapter]


@pytest.mark.parametrize("version", [2, 3])
def test_chapters_follow_the_table_of_contents(epub, read, said, version):
    path = epub(PAGES, CONTENTS, version)
    assert said(path) == "dedication. part. ebb. section. flow. continued a h one q q. end."
    assert chapters(read(path)) == [
        ("Front", "dedication"),
        ("Part One", "part"),
        ("The Ebb", "ebb"),
        ("The Flow", "flow"),
        ("The End", "end"),
    ]
    assert (Document.of(path).title, Document.of(path).author) == ("Salt & Tide", "A. Writer")
    with zipfile.ZipFile(path) as archive:
        assert all(archive.read(w.file).decode()[slice(*w.source)] == w.written for w in read(path))


def test_with_no_table_of_contents_each_file_is_a_chapter(epub, read):
    path = epub({"a.xhtml": "<p>Words</p>", "b.xhtml": "<h1>Two</h1>", "c.xhtml": "* * *"})
    assert chapters(read(path)) == [("Salt & Tide", "words"), ("Two", "two")]


def test_headings_give_other_documents_their_chapters(read):
    words = read("# Book\nBy me\n## One\n### Part\n## Two\nText")
    assert chapters(words) == [("Book", "book"), ("One", "one"), ("Two", "two")]


def test_locked_fonts_and_old_entities_do_no_harm(epub, said):
    page = '<!DOCTYPE html [<!ENTITY nbsp "&#160;">]><html>So&nbsp;far</html>'
    more = {"META-INF/encryption.xml": LOCK.format("font.otf"), "OPS/a.xhtml": page}
    assert said(epub({"a.xhtml": ""}, more=more)) == "so far."


@pytest.mark.parametrize(
    ("pages", "more", "message"),
    [
        (["a"], {"META-INF/encryption.xml": LOCK.format("a")}, "DRM"),
        (["a"], {"OPS/a": "so " * 1_000_000}, "unpacks from"),
        (list("abc"), {f"OPS/{name}": "so " * 300_000 for name in "abc"}, "unpacks from"),
        (["../../outside.txt"], {"OPS/../../outside.txt": None}, "outside itself"),
        (["/outside.txt"], {"OPS//outside.txt": None}, "outside itself"),
        (["file:outside.txt"], {}, "outside itself"),
        (["a"], {"../stray": "x"}, "outside itself"),
        (["a"], {"OPS/a": None}, "has no OPS/a"),
        (["a"], {"META-INF/container.xml": None}, "not an EPUB"),
        (["a"], {"OPS/a": b"caf\xe9"}, "OPS/a in .* is not UTF-8"),
        (["a"], {"OPS/a": "\n" + "<div>" * 999}, "OPS/a, line 2, column 1001: Elements are nested"),
        (["a"], {"OPS/book.opf": '<!DOCTYPE p [<!ENTITY a "b">]>&a;'}, "may not be declared"),
        (["a"], {"OPS/a": "<img/>"}, "nothing to speak"),
    ],
    ids=range(13),
)
def test_refusals(epub, read, pages, more, message):
    with pytest.raises(UserError, match=message):
        read(epub(dict.fromkeys(pages, "Text"), more=more))


def test_a_damaged_book_is_read_right_or_refused(epub, said):
    path, chance = epub(PAGES, CONTENTS), random.Random(0)
    whole, right, refused = path.read_bytes(), said(path), 0
    for _ in range(300):
        at = chance.randrange(len(whole))
        path.write_bytes(whole[:at] + chance.randbytes(1) + whole[at + 1 :] * (at % 9 > 0))
        try:
            assert said(path) == right
        except UserError:
            refused += 1
    assert refused > 100


def test_memory_does_not_grow_with_a_book(epub):
    front_end = FrontEnd()

    def peak(files):
        path = epub({f"{n}.xhtml": "<p>The tide came in.</p>" * 60 for n in range(files)})
        tracemalloc.start()
        assert sum(1 for _ in Document.of(path).pieces(front_end)) == 60 * files
        held = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return held

    peak(1)  # fills the caches
    assert peak(20) < peak(2) + 200_000
