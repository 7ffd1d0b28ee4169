"""A tree of HTML → blocks, as a person would read the page aloud."""

import re
from collections.abc import Iterator
from dataclasses import replace

from fastspeech_spe.documents.blocks import PLAIN, Block, Break, Origin, Run, Style
from fastspeech_spe.documents.code import code_lines, code_runs
from fastspeech_spe.documents.html import BLOCKS, HEADINGS
from fastspeech_spe.documents.tree import Element, Text
from fastspeech_spe.documents.unspoken import is_note_mark, is_spoken
from fastspeech_spe.text import lines
from fastspeech_spe.text.emphasis import STRONG, is_heard
from fastspeech_spe.text.reader import SayAs

_EMPHASES = {"em": 1, "i": 1, "strong": STRONG, "b": STRONG}
_ITEMS = ("li", "dt", "dd", "tr", "caption", "summary")
_CODE = ("code", "kbd", "samp", "tt")
_RAISED = str.maketrans("0123456789-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")
LABELLED = 3  # columns; from so many, a listener cannot keep count of them


class Layout:
    """`literal` is for every Run."""

    def __init__(self, origin: Origin, literal: bool = False) -> None:
        self._origin, self._literal = origin, literal
        self._runs: list[Run] = []
        self._ids: list[str] = []
        self._number: Run | None = None  # of an item whose text has not begun
        self._before = ""  # the end of the block's text so far
        self._line, self._line_break = 0, -1  # its length; the index of a <br> that ended the last
        self._rest, self._heading = lines.PARAGRAPH, 0  # of the block that is open

    def blocks(self, root: Element) -> Iterator[Block]:
        yield from self._children(root, PLAIN)
        yield from self._end_block()

    def _children(self, parent: Element, style: Style) -> Iterator[Block]:
        number = _integer(parent.get("start"), 1)
        for node in parent.children:
            if isinstance(node, Text):
                self._add(Run(node.text, node.source, style, literal=self._literal))
                continue
            if node.tag == "li" and parent.tag == "ol":
                yield from self._end_block()
                number = _integer(node.get("value"), number)
                self._number, number = _item_number(node, number, parent.get("type")), number + 1
            if node.tag in BLOCKS:
                yield from self._end_block()
            self._ids += filter(None, map(node.get, ("id", "name")))
            if not is_spoken(node):
                if node.tag == "img" and re.fullmatch("[A-Z]", node.get("alt")):  # a drop capital
                    self._add(Run(node.get("alt"), (node.start, node.start), style))
            elif node.tag in BLOCKS:
                yield from self._block(node, style)
            else:
                yield from self._inline(node, style)

    def _block(self, element: Element, style: Style) -> Iterator[Block]:
        outer, tag = (self._rest, self._heading), element.tag
        if tag in HEADINGS:
            self._rest, self._heading = lines.HEADING, int(tag[1])
        elif tag in _ITEMS:
            self._rest = lines.ITEM
        if tag == "pre":
            yield from (Block(self._origin, *line) for line in code_lines(element))
        elif tag == "table" and (rows := _rows(element)):
            yield from self._table(element, rows)
        else:
            yield from self._children(element, style)
        yield from self._end_block()
        self._rest, self._heading = outer
        if tag == "li":
            self._number = None
        elif tag == "hr" or (tag in ("ul", "ol", "dl", "table", "pre") and outer[0] > lines.ITEM):
            yield Block(self._origin, [], lines.SCENE if tag == "hr" else lines.PARAGRAPH)

    def _inline(self, element: Element, style: Style) -> Iterator[Block]:
        tag, first = element.tag, len(self._runs)
        if tag == "br":
            yield from self._break_line(element.start)
        elif tag in ("a", "sup") and is_note_mark(element, self._before):
            return
        elif tag in _CODE and not any(element.find(*BLOCKS, "br")):
            for run in code_runs(element, style):
                self._add(run)
        else:
            if tag in _EMPHASES and not self._heading and _is_stressed(element, self._before):
                style = style._replace(emphasis=max(_EMPHASES[tag], style.emphasis))
            runs, said = self._runs, _reading(element, self._before)
            yield from self._children(element, style)
            if said and runs is self._runs and runs[first:] and self._line_break < first:
                source = runs[first].source[0], runs[-1].source[1]
                shown = said if tag == "sup" else element.text(2000)
                runs[first:] = [Run(shown, source, style, said)]

    def _add(self, run: Run) -> None:
        if not (text := run.text.strip()):
            if self._runs and run.text:
                self._runs.append(run)
                self._before = self._before.rstrip() + " "
            return
        if self._line_break >= 0:
            # After a full line, lower case goes on with the sentence, as in wrapped prose.
            goes_on = text[0].islower() or self._before.rstrip()[-1:] in ",;"
            said = "\n\n" if not goes_on else ", " if self._line <= lines.SHORT_LINE else " "
            gap = self._runs[self._line_break]
            gap.said = " " if lines.is_punctuated(self._before) else said
            gap.event = None if goes_on else Break(rest=lines.ITEM)
            self._line, self._line_break = 0, -1
        if self._number:
            self._runs.append(self._number)
            self._number = None
        self._runs.append(run)
        self._before, self._line = (self._before + run.text)[-20:], self._line + len(text)

    def _break_line(self, at: int) -> Iterator[Block]:
        if self._line_break >= 0 and not self._heading:  # two in a row part paragraphs
            yield from self._end_block()
        elif self._runs and self._line_break < 0:
            self._line_break = len(self._runs)
            self._runs.append(Run(" ", (at, at)))

    def _take_runs(self) -> list[Run]:
        runs, self._runs, self._before = self._runs, [], ""
        self._line, self._line_break = 0, -1
        return runs

    def _end_block(self) -> Iterator[Block]:
        if not self._runs:
            return
        block = Block(self._origin, self._take_runs(), self._rest, self._heading)
        block.ids, self._ids = tuple(self._ids), []
        if not any(run.said or re.search(r"[^\W_]", run.text) for run in block.runs):
            block.runs, block.rest = [], lines.SCENE * bool(re.match(lines.ORNAMENT, block.text))
        elif all(run.style.emphasis or not run.text.strip() for run in block.runs) and (
            not lines.is_punctuated(block.text.rstrip(":"))
        ):  # bold type that stands for a heading
            block.runs = [replace(run, style=PLAIN) for run in block.runs]
        yield block

    def _cell(self, cell: Element) -> list[Run]:
        runs = [
            run
            for block in Layout(self._origin, self._literal).blocks(cell)
            for run in (*block.runs, _added(" ", cell.start, ", "))
        ][:-1]
        texts = [node for node in cell.walk(is_spoken) if isinstance(node, Text)]
        if not runs and (mark := next((text for text in texts if text.text.strip()), None)):
            return [Run(mark.text.strip(), mark.source, said=SayAs("tick"))]
        return runs

    def _table(self, table: Element, rows: list[list[Element]]) -> Iterator[Block]:
        """A row is a sentence. In a wide table, each cell but the first follows its heading."""
        for caption in table.elements("caption"):
            yield from self._block(caption, PLAIN)
        labels: list[str] = []
        for row in rows:
            cells, runs = list(map(self._cell, row)), list[Run]()
            labelled = len(labels) == len(row) >= LABELLED
            for index, cell in enumerate(cells):
                if cell and runs:
                    runs.append(_added(", ", cell[0].source[0]))
                if cell and index and labelled and labels[index] and not _is_blank(cell):
                    runs.append(_added(f"{labels[index]}: ", cell[0].source[0]))
                runs += cell
            if all(cell.tag == "th" or not cell.text(1) for cell in row):
                labels = [Block(self._origin, cell).text for cell in cells]
                labels = [label * (len(label) <= lines.SHORT_LINE) for label in labels]
            yield Block(self._origin, runs, lines.ITEM, ids=tuple(self._ids))
            self._ids = []


def _added(text: str, at: int, said: str | None = None) -> Run:
    return Run(text, (at, at), said=said, literal=True)


def _is_blank(cell: list[Run]) -> bool:
    return len(cell) == 1 and cell[0].text in "-–—"


def _integer(written: str, default: int) -> int:
    return int(written) if re.fullmatch(r"-?[0-9]{1,9}", written) else default


def _item_number(item: Element, number: int, kind: str) -> Run:
    """It leads into the item's sentence, since a voice says one word alone less well."""
    start, end = map(int, (item.get("number-source") or f"{item.start} {item.start}").split())
    if kind in ("a", "A") and 1 <= number <= 26:
        letter = chr(ord(kind) + number - 1)
        return Run(f"{letter}. ", (start, end), said=f"{letter.upper()}, ")
    return Run(f"{number}. ", (start, end), said=f"{number}, ")


def _rows(table: Element) -> list[list[Element]]:
    """Each row's cells. None of a table that only lays out a page."""
    parts = [table, *table.elements("thead", "tbody", "tfoot")]
    rows = [row for part in parts for row in part.elements("tr") if is_spoken(row)]
    cells = [list(filter(is_spoken, row.elements("td", "th"))) for row in rows]
    held = {id(node) for node in (*table.elements("caption"), *(c for row in cells for c in row))}
    outside = table.walk(lambda element: is_spoken(element) and id(element) not in held)
    if any(isinstance(node, Text) and node.text.strip() for node in outside):
        return []
    if table.get("role") == "presentation" or any(table.find("table", "pre", *HEADINGS)):
        return []
    return cells if max(map(len, cells), default=0) > 1 else []


def _is_stressed(element: Element, before: str) -> bool:
    """<i> is also how names of ships and books are set."""
    text = element.text(100)
    is_name = element.tag == "i" and text.istitle() and len(text) > 1 and before.strip()
    return is_heard(text) and not (is_name and not lines.is_punctuated(before))


def _reading(element: Element, before: str) -> str | None:
    """What to say in place of an element's own text."""
    if element.tag not in ("a", "sup"):
        return None
    text = element.text()
    if element.tag == "sup":
        raised = text.translate(_RAISED)
        if re.fullmatch("[⁰¹²³⁴-⁹⁻]+", raised):
            return raised
        return f"^{text}" if re.fullmatch("[a-z]", text) and before[-1:].isalnum() else None
    if phones := element.get("phones"):
        return phones
    # Of an address, a person would give only the site.
    address = re.fullmatch(r"(?:https?|ftp)://(?:www\.)?([\w.-]+)\S*", text)
    return address[1] if address else None
