"""Markdown → the tree of the HTML that it stands for."""

import re
from typing import Any

from fastspeech_spe.documents.blocks import Origin
from fastspeech_spe.documents.html import UNCLOSED, HtmlBuilder, Tokenizer
from fastspeech_spe.documents.tree import Element, Text, offsets
from fastspeech_spe.errors import UserError
from fastspeech_spe.text.lines import short_line_ends
from fastspeech_spe.text.markup import MARKUP
from fastspeech_spe.text.pasted import kokoro_phones
from fastspeech_spe.text.rules import table

_TAGS = table("""
    Paragraph=p, BlockQuote=blockquote, CodeBlock=pre, Item=li, FootnoteDefinition=div, Table=table
    TableHead=tr, TableRow=tr, TableCell=td, Emphasis=em, Strong=strong, Strikethrough=del, Link=a
    Image=img
""")
_FRONT_MATTER = r"(?s) ?(---|\+\+\+)[ \r]*\n[\w-]+ ?[:=].{0,20000}?\n(?:\1|\.\.\.)[ \r]*(?:\n|\Z)"


class _Embedded(Tokenizer):
    """HTML within Markdown, where `List<T>` and `a<b and c>d` are more likely text."""

    def __init__(self, builder: "_Builder", html: str, offset: int) -> None:
        super().__init__(builder, html, offset)
        self._closed = builder.closed

    def handle_unfinished(self, left: str) -> None:
        self.handle_data(left)

    def is_tag(self, tag: str, attributes: dict[str, str]) -> bool:
        written = self.get_starttag_text() or ""
        if re.fullmatch(MARKUP, written):  # a pause
            return False
        bare = not attributes and tag in UNCLOSED - {"a", "input", "option", "source", "param"}
        return bare or tag in self._closed or any(attributes.values()) or written.endswith("/>")


class _Builder(HtmlBuilder):
    def __init__(self, origin: Origin) -> None:
        super().__init__(origin)
        self.closed = {tag.lower() for tag in re.findall(r"</([\w:.-]+)", origin.text)}
        self._line_ends = {end for end, _, _ in short_line_ends(origin.text)}
        self._started: list[Element] = []  # Markdown's own, which HTML's tags may have closed
        self._html: list[tuple[int, int]] = []  # the lines of a block of HTML
        self._heads = False

    def take(self, event: str, value: Any, start: int, end: int) -> None:
        source = self.origin.text
        if event == "Start":
            self._start(*_named(value), start, end)
        elif event == "End":
            self._end(_named(value)[0])
        elif event == "Text":
            self.add(Text(value, (start, end)))
        elif event == "Code":
            at = source.find(value, start, end)
            code = Text(value, (at, at + len(value)) if at >= 0 else (start + 1, end - 1))
            self.add(Element("code", {}, start, [code]))
        elif event == "Html":
            self._html.append((start, end))
        elif event == "InlineHtml":
            _Embedded(self, source[start:end], start).read()
        elif event == "SoftBreak" and source.find("\n", start, end) not in self._line_ends:
            self.add(Text(" ", (start, end)))
        elif event in ("SoftBreak", "HardBreak", "Rule"):
            self.start(Element("hr" if event == "Rule" else "br", {}, start))

    def _start(self, kind: str, details: Any, start: int, end: int) -> None:
        element = Element(_TAGS.get(kind, ""), {}, start)
        written = self.origin.text[start : min(end, start + 200)]
        self._heads = kind == "TableHead" or (self._heads and kind == "TableCell")
        if kind == "Heading":
            element.tag = details["level"].lower()
        elif kind == "List":
            element.tag = "ul" if details is None else "ol"
            element.attributes["start"] = str(details)
        elif kind == "Item" and (number := re.match(r"\s*(\d+)", written)):
            element.attributes["number-source"] = (
                f"{start + number.start(1)} {start + number.end()}"
            )
        elif kind == "TableCell" and self._heads:
            element.tag = "th"
        elif kind == "Link":
            element.attributes["href"] = details["dest_url"]
            if phones := kokoro_phones(written):
                element.attributes["phones"] = phones
        self._started.append(element)
        if element.tag:
            self.enter(element)
        if kind == "BlockQuote" and details:  # such as "> [!NOTE]"
            self.add(Text(f"{details}: ", (start, start + written.find("]") + 1)))

    def _end(self, kind: str) -> None:
        if kind == "HtmlBlock" and self._html:
            source, first = self.origin.text, self._html[0][0]
            ends = [first, *(end for _, end in self._html)]
            # Spaces take the place of a quotation's ">" between the lines.
            lines = (
                " " * (a - at) + source[a:b] for at, (a, b) in zip(ends, self._html, strict=False)
            )
            _Embedded(self, "".join(lines), first).read()
            self._html = []
        if (element := self._started.pop()) in self.open:
            del self.open[self.open.index(element) :]


def _named(event: Any) -> tuple[str, Any]:
    return (event, None) if isinstance(event, str) else next(iter(event.items()))


def parse_markdown(origin: Origin) -> Element:
    try:
        from pyromark import Options, events_with_range
    except ImportError as error:
        raise UserError("Markdown needs another package. Run: pip install pyromark") from error

    options = Options.ENABLE_TABLES | Options.ENABLE_FOOTNOTES | Options.ENABLE_TASKLISTS
    options |= Options.ENABLE_STRIKETHROUGH | Options.ENABLE_GFM
    if re.search(r"(?m)^#.*\{[#.][^{}\n]*\}\s*$", origin.text):  # or it would take any braces
        options |= Options.ENABLE_HEADING_ATTRIBUTES
    front_matter = re.match(_FRONT_MATTER, origin.text)
    skipped = front_matter.end() if front_matter else 0
    builder, text = _Builder(origin), origin.text[skipped:]
    # One counter for each, since an element's end lies far from its start.
    start_of, end_of = offsets(text), offsets(text)
    for event, place in events_with_range(text, options=options):
        name, value = _named(event)
        start = start_of(place["start"]) if name != "End" else 0
        end = end_of(place["end"]) if name != "Start" else start + place["end"] - place["start"]
        builder.take(name, value, skipped + start, skipped + end)
    return builder.root
