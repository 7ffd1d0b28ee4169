"""HTML → a tree, with the end tags that writers may leave out."""

import re
from collections.abc import Container
from html import entities, unescape
from html.parser import HTMLParser

from fastspeech_spe.documents.blocks import Origin
from fastspeech_spe.documents.tree import Builder, Element, Text
from fastspeech_spe.text.rules import word_set

VOID = word_set("area base br col embed hr img input link meta param source track wbr")
HEADINGS = word_set("h1 h2 h3 h4 h5 h6")
BLOCKS = HEADINGS | word_set("""
    address article aside blockquote body caption center dd details div dl dt fieldset figcaption
    figure footer form header hgroup hr legend li main menu nav ol p pre section summary table tbody
    td tfoot th thead tr ul
""")
_CELLS, _PARTS = word_set("td th"), word_set("thead tbody tfoot caption colgroup")
# A start tag closes the open ones in its first set, looking no further out than its second.
_CLOSES = {
    "li": ({"li"}, {"ul", "ol", "menu", "table"}),
    **dict.fromkeys(("dt", "dd"), ({"dt", "dd"}, {"dl", "table"})),
    **dict.fromkeys(_CELLS, (_CELLS, {"tr", "table"})),
    "tr": ({"tr", "caption", "colgroup", *_CELLS}, {"table"}),
    **dict.fromkeys(_PARTS, ({"tr", *_PARTS, *_CELLS}, {"table"})),
    **dict.fromkeys(("rt", "rp"), ({"rt", "rp"}, {"ruby"})),
    "option": ({"option"}, {"select"}),
    "a": ({"a"}, BLOCKS),
}
_IN_HEAD = word_set("base link meta noscript script style template title")
UNCLOSED = VOID | _CLOSES.keys() | {"p"}


class HtmlBuilder(Builder):
    def start(self, element: Element, empty: bool = False) -> None:
        tag = element.tag
        if self.open[-1].tag == "head" and tag not in _IN_HEAD:
            self.open.pop()
        if tag in BLOCKS:
            self._close({"p"}, BLOCKS)
        if tag in HEADINGS:
            self._close(HEADINGS, BLOCKS)
        if tag in _CLOSES:
            self._close(*_CLOSES[tag])
        self.add(element) if empty or tag in VOID else self.enter(element)

    def end(self, tag: str) -> None:
        tags = HEADINGS if tag in HEADINGS else {tag}
        for depth in range(len(self.open) - 1, 0, -1):
            if self.open[depth].tag in tags:
                del self.open[depth:]
                return
            if self.open[depth].tag == "table":  # a stray end tag does not reach out of one
                return

    def _close(self, tags: Container[str], within: Container[str]) -> None:
        for depth in range(len(self.open) - 1, 0, -1):
            if self.open[depth].tag in tags:
                del self.open[depth:]
            elif self.open[depth].tag in within:
                return


class Tokenizer(HTMLParser):
    """Gives a builder the tags and text of `html`, which lies at `offset` in the source."""

    def __init__(self, builder: HtmlBuilder, html: str, offset: int = 0) -> None:
        super().__init__()
        self.builder, self._html, self._offset = builder, html, offset
        self._line, self._line_start = 1, 0

    def read(self) -> None:
        # With no "&", text comes undecoded, and so with its length. "<![if ...]>" is a comment.
        self.feed(re.sub(r"<!\[(?!CDATA\[)", "<! ", self._html).replace("&", "\0"))
        # `close` would take quadratic time over what is left: something that never ends.
        left = self._html[self._here() - self._offset :]
        if self.builder.open[-1].tag not in ("script", "style"):
            self.handle_unfinished(left)

    def handle_unfinished(self, left: str) -> None:
        if ">" in left:
            raise self.builder.origin.error(self._here(), "This tag or comment is never closed.")
        if not re.match(r"</|<!|<\w+\s[^=]{1,40}=", left):  # where a download was cut off
            self.handle_data(left)

    def is_tag(self, tag: str, attributes: dict[str, str]) -> bool:
        return True

    def _here(self) -> int:
        line, column = self.getpos()
        while self._line < line:
            self._line, self._line_start = (
                self._line + 1,
                self._html.index("\n", self._line_start) + 1,
            )
        return self._offset + self._line_start + column

    def handle_starttag(
        self, tag: str, attrs: list[tuple[str, str | None]], empty: bool = False
    ) -> None:
        attributes = {name: unescape((value or "").replace("\0", "&")) for name, value in attrs}
        if self.is_tag(tag, attributes):
            self.builder.start(Element(tag, attributes, self._here()), empty)
        else:
            self.handle_data(self.get_starttag_text() or "")

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs, empty=True)

    def handle_endtag(self, tag: str) -> None:
        self.builder.end(tag)

    def handle_data(self, data: str) -> None:
        self.builder.add_encoded(self._here(), self._here() + len(data))

    def unknown_decl(self, data: str) -> None:
        start = self._here() + len("<![CDATA[")
        end = start + len(data) - len("CDATA[")
        self.builder.add(Text(self.builder.origin.text[start:end], (start, end)))


def parse_html(origin: Origin) -> Element:
    html = origin.text
    if subset := re.match(r"(?is)\s*(?:<\?xml[^>]*>\s*)?<!DOCTYPE[^>\[]*\[.*?\]\s*>", html):
        for declared in re.finditer(r"<!ENTITY\s+(\S+)", subset[0]):
            if f"{declared[1]};" not in entities.html5:  # old books declare HTML's own again
                raise origin.error(
                    declared.start(), "Entities may not be declared. Write them out."
                )
    builder, start = HtmlBuilder(origin), subset.end() if subset else 0
    Tokenizer(builder, html[start:], start).read()
    return builder.root
