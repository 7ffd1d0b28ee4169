"""The parts of a web page or a book that nobody would read aloud."""

import re

from fastspeech_spe.documents.tree import Element
from fastspeech_spe.text.rules import word_set

_TAGS = word_set("""
    annotation annotation-xml audio button canvas datalist dialog head iframe img map nav noscript
    object rp rt script select style svg template textarea title video
""")
# Words of `role`, `epub:type` and `class`. Those of `class` are Wikipedia's, Sphinx's, Pandoc's and
# Project Gutenberg's.
_ROLES = word_set("""
    backlink contentinfo landmarks navigation noteref page-list pagebreak search toc
""")
_CLASSES = word_set("""
    fnanchor footnote-back footnote-backref footnote-ref footnote-reference headerlink linenos
    mw-cite-backlink mw-editsection mw-jump-link navbox navfooter navheader noprint pageno pagenum
    screen-reader-text skip-link sr-only toc toctree-wrapper visually-hidden
""")
_HIDDEN = r"(?i)display\s*:\s*none|visibility\s*:\s*hidden"
_NOTE = r"(?:(?:note |n )?\d{1,3}|[a-z]|[ivx]{1,5}|[*†‡§]{1,3})"


def is_spoken(element: Element) -> bool:
    if element.tag in _TAGS:
        return False
    if not element.attributes:
        return True
    roles = f"{element.get('role')} {element.get('epub:type')}".replace("doc-", "").split()
    return not (
        element.attributes.get("hidden", "until-found") != "until-found"
        or element.get("aria-hidden") == "true"
        or re.search(_HIDDEN, element.get("style"))
        or not _ROLES.isdisjoint(roles)
        or (not _CLASSES.isdisjoint(element.get("class").split()) and element.tag != "body")
    )


def is_note_mark(element: Element, before: str) -> bool:
    """Whether a link or a superscript, after the text `before`, only points to a note."""
    text = element.text(30)
    linked = any("#" in link.get("href") for link in (element, *element.find("a")))
    if element.tag == "a" and not linked:
        return bool(re.fullmatch(r"\[\d{1,3}\]", text))
    if re.fullmatch(rf"(?:\[{_NOTE}\] ?)+", text) or (linked and re.fullmatch(r"\W{1,3}", text)):
        return True
    if not re.fullmatch(rf"\(?{_NOTE}(?:[,–-] ?{_NOTE})*\)?", text):
        return element.tag == "sup" and text.startswith("[")  # such as "[citation needed]"
    if linked:  # but not "see section 3"
        return element.tag == "sup" or any(element.find("sup")) or bool(before[-1:].strip())
    return not text[0].isalnum() or bool(re.search(r"""(?:[^\W\d_]{3}|[.,;:!?"”’]) ?$""", before))


def article(root: Element) -> Element:
    """Where a page says which part is its content, that part, under any title above it."""
    title: list[Element] = []
    for node in root.walk(is_spoken):
        if isinstance(node, Element):
            if (node.tag == "main" or node.get("role") == "main") and node.text(1):
                return Element("", children=[*([] if any(node.find("h1")) else title), node])
            title = [node] if node.tag == "h1" else title
    return root
