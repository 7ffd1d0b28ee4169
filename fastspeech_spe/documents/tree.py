"""What the parsers give: elements and text, each with its place in the source."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from html import unescape
from typing import NamedTuple

from fastspeech_spe.documents.blocks import Origin
from fastspeech_spe.tokens import Span

DEEPEST = 200  # elements within one another
_ENTITY = r"&#?\w{1,32};?"


class Text(NamedTuple):
    text: str
    source: Span  # as a Run's


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    start: int = 0
    children: list["Element | Text"] = field(default_factory=list)

    def get(self, name: str) -> str:
        return self.attributes.get(name, "").strip()

    def walk(self, enter: Callable[["Element"], bool] | None = None) -> Iterator["Element | Text"]:
        """All that it holds, in order, less the elements that `enter` turns down."""
        stack = [iter(self.children)]
        while stack:
            if (node := next(stack[-1], None)) is None:
                stack.pop()
            elif isinstance(node, Text):
                yield node
            elif not enter or enter(node):
                yield node
                stack.append(iter(node.children))

    def find(self, *tags: str) -> Iterator["Element"]:
        """By their names, less any namespace's prefix."""
        found = (node for node in self.walk() if isinstance(node, Element))
        return (element for element in found if element.tag.rpartition(":")[2] in tags)

    def elements(self, *tags: str) -> list["Element"]:
        return [node for node in self.children if isinstance(node, Element) and node.tag in tags]

    def text(self, most: int = 300) -> str:
        """With single spaces. It stops once it has `most` characters."""
        text = ""
        for node in self.walk():
            text += node.text[:most] if isinstance(node, Text) else " " * (node.tag == "br")
            if len(text) >= most and len(text := re.sub(r"\s+", " ", text)) >= most:
                break
        return " ".join(text.split())[:most]


class Builder:
    def __init__(self, origin: Origin) -> None:
        self.origin, self.root = origin, Element("")
        self.open = [self.root]

    def add(self, node: Element | Text) -> None:
        self.open[-1].children.append(node)

    def enter(self, element: Element) -> None:
        if len(self.open) > DEEPEST:
            message = f"Elements are nested over {DEEPEST} deep. Is one never closed?"
            raise self.origin.error(element.start, message)
        self.add(element)
        self.open.append(element)

    def add_encoded(self, start: int, end: int) -> None:
        """Text of the source that may have entities."""
        source = self.origin.text
        for found in re.compile(_ENTITY).finditer(source, start, end):
            # Without its semicolon it is more likely a firm's name or a query than an entity.
            if found[0].endswith(";") or found[0] in ("&amp", "&nbsp", "&lt", "&gt", "&copy"):
                self.add(Text(source[start : found.start()], (start, found.start())))
                self.add(Text(unescape(found[0]), found.span()))
                start = found.end()
        self.add(Text(source[start:end], (start, end)))


def offsets(text: str) -> Callable[[int], int]:
    """From a count of `text`'s bytes in UTF-8 to one of characters. Near counts are quick."""
    if text.isascii():
        return int
    data, bytes_before, before = text.encode(), 0, 0

    def characters(count: int) -> int:
        nonlocal bytes_before, before
        if count >= bytes_before:
            before += len(data[bytes_before:count].decode())
        else:
            before -= len(data[count:bytes_before].decode())
        bytes_before = count
        return before

    return characters
