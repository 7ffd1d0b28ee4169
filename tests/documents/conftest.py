import zipfile

import pytest

from fastspeech_spe.documents import Cast, Document
from fastspeech_spe.text import FrontEnd

ENGLISH = FrontEnd()
CAST = Cast({"ann": 200.0, "bob": 100.0, "cleo": 220.0}, "ann")
PAGE = '<?xml version="1.0"?>\n<html><head><title/></head>\n<body>{}</body></html>'
CONTAINER = '<container><rootfiles><rootfile full-path="OPS/book.opf"/></rootfiles></container>'


@pytest.fixture
def read():
    def read(source, markup="auto", front_end=ENGLISH):
        pieces = Document.of(source, markup).pieces(front_end, CAST)
        return [word for piece in pieces for word in piece]

    return read


@pytest.fixture
def said(read):
    """The spoken words, with their marks."""
    return lambda *given: " ".join(word.text + word.after.strip() for word in read(*given))


def _nav(entries):
    items = (
        f'<li><a href="{href}">{title}</a>{_nav(children) if children else ""}</li>'
        for title, href, *children in entries
    )
    return f"<ol>{''.join(items)}</ol>"


def _ncx(entries):
    return "".join(
        f'<navPoint><navLabel><text>{title}</text></navLabel><content src="{href}"/>'
        f"{_ncx(children)}</navPoint>"
        for title, href, *children in entries
    )


@pytest.fixture
def epub(tmp_path):
    """`pages` has bodies by name, `contents` (title, href, *children), and `more` any files."""

    def epub(pages, contents=(), version=3, more=(), name="book.epub"):
        items = [
            f'<item id="p{n}" href="{page.replace(" ", "%20")}"/>' for n, page in enumerate(pages)
        ]
        files = {f"OPS/{page}": PAGE.format(body) for page, body in pages.items()}
        if contents and version == 3:
            items.append('<item id="nav" href="nav.xhtml" properties="nav"/>')
            files["OPS/nav.xhtml"] = f'<nav epub:type="toc">{_nav(contents)}</nav>'
        elif contents:
            items.append('<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx+xml"/>')
            files["OPS/toc.ncx"] = f"<ncx><navMap>{_ncx(contents)}</navMap></ncx>"
        spine = "".join(f'<itemref idref="p{n}"/>' for n in range(len(pages)))
        files["OPS/book.opf"] = (
            "<package><metadata><dc:title>Salt &amp; Tide</dc:title>"
            "<dc:creator>A. Writer</dc:creator>"
            f"</metadata><manifest>{''.join(items)}</manifest><spine>{spine}</spine></package>"
        )
        with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
            for file, text in ({"META-INF/container.xml": CONTAINER} | files | dict(more)).items():
                if text is not None:
                    archive.writestr(file, text)
        return tmp_path / name

    return epub
