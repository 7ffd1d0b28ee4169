"""Code is read by its words and operators, a line at a time. Brackets and quotes are only seen."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from fastspeech_spe.documents.blocks import PLAIN, Run, Style
from fastspeech_spe.documents.tree import Element, Text
from fastspeech_spe.documents.unspoken import is_spoken
from fastspeech_spe.text import lines
from fastspeech_spe.text.reader import SayAs

LONGEST_NAMED = 3  # characters of code that is only symbols, as in "the `|` operator"
_SYMBOLS = (
    r"(?P<flag>(?<![\w-])--?(?=[A-Za-z]))"
    r"|(?P<operator>[=!]==?|[<>]=|&&|\|\||[-=]>|(?<=\s)[-*%<>|](?=\s)|(?<![\w#<])!(?=[\w(]))"
    r"|(?P<bracket>(?<=\w)\(|\)|[][{}<>`\\]|(?<!\S)(?://+|/\*+|\*/|#+|\$|>>>)(?!\S)"
    r"|\$(?!\d)|#(?=[A-Za-z!])|!(?![\"']|\s*$)|::)"
)
_SAID: dict[str, str | SayAs] = {
    "flag": SayAs("characters"),
    "operator": SayAs("operator"),
    "bracket": " ",
}
_PROSE = r"(?!.*(?:[=_{}/$]|--|\w\()).*[a-z][,;]?"


def _texts(element: Element, style: Style) -> Iterator[Run]:
    for node in element.walk(is_spoken):
        if isinstance(node, Text) and node.text:
            yield Run(node.text, node.source, style, literal=True, code=True)
        elif isinstance(node, Element) and node.tag in ("br", "div", "p"):
            yield Run("\n", (node.start, node.start))


def _with_symbols(texts: list[Run]) -> list[Run]:
    """A highlighter parts a line anywhere, so its symbols are found in the whole."""
    line = "".join(text.text for text in texts)
    if not re.search(r"[^\W_]", line):
        return []
    starts = [0, *accumulate(len(text.text) for text in texts)]

    def between(start: int, end: int) -> list[Run]:
        held = range(bisect_right(starts, start) - 1, bisect_left(starts, end))
        edges = ((i, max(start, starts[i]), min(end, starts[i + 1])) for i in held)
        return [texts[i].part(a - starts[i], b - starts[i]) for i, a, b in edges if a < b]

    runs, done = [], 0
    for symbol in re.finditer(_SYMBOLS, line):
        parts, said = between(*symbol.span()), _SAID[symbol.lastgroup or ""]
        source = parts[0].source[0], parts[-1].source[1]
        runs += between(done, symbol.start())
        runs.append(replace(parts[0], text=symbol[0], source=source, said=said))
        done = symbol.end()
    return runs + between(done, len(line))


def code_runs(element: Element, style: Style) -> list[Run]:
    """Of code within a sentence."""
    texts = list(_texts(element, style))
    code = "".join(text.text for text in texts).strip()
    if 0 < len(code) <= LONGEST_NAMED and not any(map(str.isalnum, code)):
        return [Run(code, (texts[0].source[0], texts[-1].source[1]), style, SayAs("characters"))]
    return _with_symbols(texts) or [replace(text, said=" ") for text in texts]


def code_lines(element: Element) -> Iterator[tuple[list[Run], float]]:
    """Each line's runs and rest. Preformatted prose flows on from a full line."""
    held, line = list[Run](), list[str]()
    for text in _texts(element, PLAIN):
        for found in re.finditer(r"\n|[^\n]+", text.text):
            held.append(text.part(*found.span()))
            if found[0] != "\n":
                line.append(found[0])
                continue
            whole, line = "".join(line).strip(), []
            if not (len(whole) > lines.SHORT_LINE and re.fullmatch(_PROSE, whole)):
                yield _with_symbols(held), lines.ITEM if whole else lines.PARAGRAPH
                held = []
    yield _with_symbols(held), lines.ITEM
