"""SSML → a tree → blocks."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from xml.parsers import expat

from fastspeech_spe.documents import ssml_values as values
from fastspeech_spe.documents.blocks import PLAIN, Block, Break, Cast, Origin, Phrase, Run, Style
from fastspeech_spe.documents.tree import Builder, Element, Text, offsets
from fastspeech_spe.text import lines
from fastspeech_spe.text.markup import escaped
from fastspeech_spe.text.reader import SayAs
from fastspeech_spe.text.rules import table, word_set

DEEPEST_PHRASE = 3  # words are spoken twice more, to be timed, for each duration around them
_UNSPOKEN = word_set("desc lexicon meta metadata")
_SAME_KINDS = table("""
    spell-out=characters, verbatim=characters, letters=characters, number=cardinal, bleep=expletive
    number_digit=digits, phone=telephone
""")
_FORMS = {
    "strength": ", ".join(values.STRENGTHS),
    "level": ", ".join(values.LEVELS),
    "time": "250ms or 3s",
    "duration": "250ms or 3s",
    "rate": f"80%, +10%, or {', '.join(values.RATES)}",
    "pitch": f"+2st, -10%, 180Hz, or {', '.join(values.PITCHES)}",
    "volume": f"-6dB, or {', '.join(values.VOLUMES)}",
    "contour": "(0%,+2st) (100%,-10%)",
    "alphabet": ", ".join(values.ALPHABETS[:3]),
    "ph": f"up to {values.MOST_PHONES} characters of its alphabet",
}
_HINTS = {
    "mismatched tag": "Expected </{open}> here.",
    "no element found": "<{open}> is never closed.",
    "not well-formed (invalid token)": "This is not XML. Put quotes around a value, and write "
    "& as &amp; and < as &lt;.",
    "undefined entity": "XML knows only &amp; &lt; &gt; &quot; &apos; and numbers like &#160;.",
    "junk after document element": "Nothing may follow </speak>.",
    "syntax error": "SSML begins with <speak>.",
}


def parse_ssml(origin: Origin) -> Element:
    """The <speak> element. Expat opens no file or address, since no handler here does."""
    text = origin.text.lstrip()
    skipped, in_characters = len(origin.text) - len(text), offsets(text)
    # Without namespaces, since services' own prefixes are seldom declared.
    builder, parser = Builder(origin), expat.ParserCreate("utf-8")

    def here() -> int:
        return skipped + in_characters(parser.CurrentByteIndex)

    def add_text(data: str) -> None:
        start = here()
        entity = len(data) == 1 and re.match(r"&#?\w+;", origin.text[start : start + 20])
        builder.add(Text(data, (start, start + (entity.end() if entity else len(data)))))

    def refuse(message: str) -> Callable[..., None]:
        def handle(*_: Any) -> None:
            raise origin.error(here(), message)

        return handle

    parser.StartElementHandler = lambda tag, given: builder.enter(Element(tag, given, here()))
    parser.EndElementHandler = lambda tag: builder.open.pop()
    parser.CharacterDataHandler = add_text
    parser.EntityDeclHandler = refuse("Entities may not be declared. Write them out.")
    parser.AttlistDeclHandler = refuse("Attributes may not be declared. Write them out.")
    parser.SkippedEntityHandler = refuse(_HINTS["undefined entity"])
    try:
        parser.Parse(text.encode(), True)
    except expat.ExpatError as error:
        fault, at = expat.errors.messages[error.code], max(parser.ErrorByteIndex, 0)
        hint = _HINTS.get(fault, f"{fault.capitalize()}.").format(
            open=builder.open[-1].tag or "speak"
        )
        before = len(text.encode()[:at].decode(errors="ignore"))
        raise origin.error(skipped + before, f"Broken SSML. {hint}") from None
    root = next(node for node in builder.root.children if isinstance(node, Element))
    if root.tag != "speak":
        raise origin.error(root.start, f"Broken SSML. {_HINTS['syntax error']}")
    return root


class Script:
    def __init__(self, origin: Origin, cast: Cast) -> None:
        self._origin, self._cast = origin, cast
        self._runs: list[Run] = []

    def blocks(self, speak: Element) -> Iterator[Block]:
        yield from self._children(speak, PLAIN)
        yield self._end_block()

    def _end_block(self, rest: float = 0.0) -> Block:
        runs, self._runs = self._runs, []
        return Block(self._origin, runs, rest)

    def _children(self, parent: Element, style: Style) -> Iterator[Block]:
        for node in parent.children:
            if isinstance(node, Text):
                self._runs.append(Run(node.text, node.source, style, literal=True))
            elif node.tag in ("p", "s"):
                rest = lines.PARAGRAPH * (node.tag == "p")
                yield self._end_block(rest)
                yield from self._children(node, style)
                yield self._end_block(rest)
            elif node.tag in ("sub", "say-as", "phoneme"):
                self._runs += self._item(node, style)
            elif node.tag not in _UNSPOKEN:
                at = node.start, node.start
                if node.tag == "break":
                    self._runs.append(Run(" ", at, event=self._break(node)))
                elif node.tag == "mark":
                    self._runs.append(Run("", at, event=self._needed(node, "name")))
                yield from self._children(node, self._style(node, style))

    def _needed(self, element: Element, name: str) -> str:
        if name not in element.attributes:
            raise self._origin.error(element.start, f'<{element.tag}> needs {name}="…".')
        return element.get(name)

    def _value(
        self, element: Element, name: str, default: Any, read: Callable[..., Any], *context: Any
    ) -> Any:
        try:
            return read(element.get(name), *context) if element.get(name) else default
        except (ValueError, KeyError):
            given = f'{name}="{element.get(name)[:40]}"'
            message = f"<{element.tag}> cannot take {given}. Write {_FORMS[name]}."
            raise self._origin.error(element.start, message) from None

    def _break(self, element: Element) -> Break:
        strengths = values.STRENGTHS
        rest = self._value(element, "strength", strengths["medium"], strengths.__getitem__)
        pause = self._value(element, "time", None, values.seconds)
        return Break(rest=rest) if pause is None else Break(pause)

    def _item(self, element: Element, style: Style) -> list[Run]:
        """Text that is read in another way, between the spaces that it begins and ends with."""
        texts = [Run(*node) for node in element.walk() if isinstance(node, Text)]
        whole, start, end = "".join(text.text for text in texts), element.start, element.start
        if written := [text for text in texts if text.text.strip()]:
            first, last = written[0], written[-1]
            start = first.source_of(len(first.text) - len(first.text.lstrip()), 0)[0]
            end = last.source_of(0, len(last.text.rstrip()))[1]
        text = " ".join(whole.split())
        return [
            Run(" " * whole[:1].isspace(), (start, start)),
            Run(text, (start, end), style, self._said(element, text)),
            Run(" " * whole[-1:].isspace(), (end, end)),
        ]

    def _said(self, element: Element, text: str) -> str | SayAs:
        if element.tag == "sub":
            return escaped(self._needed(element, "alias"))
        if element.tag == "say-as":
            kind = self._needed(element, "interpret-as").lower()
            return SayAs(_SAME_KINDS.get(kind, kind), element.get("format"), element.get("detail"))
        self._needed(element, "ph")
        alphabet = self._value(element, "alphabet", "ipa", values.alphabet)
        phones = self._value(element, "ph", "", values.phones, alphabet)
        label = re.sub("[{}|]", " ", text)[:80].strip()
        return f"{{{label}{'|' * bool(label)}{phones}}}" if phones else " "

    def _style(self, element: Element, style: Style) -> Style:
        speaker, pitches = style.speaker or self._cast.speaker, self._cast.pitches
        if element.tag == "voice":
            chosen = values.speaker(element, speaker, pitches)
            return style._replace(speaker=None if chosen == self._cast.speaker else chosen)
        if element.tag == "emphasis":
            level = self._value(element, "level", 1.0, values.LEVELS.__getitem__)
            return style._replace(emphasis=level)
        if element.tag == "prosody":
            return self._prosody(element, style, pitches[speaker])
        return style

    def _prosody(self, element: Element, style: Style, hertz: float) -> Style:
        """`contour` wins over `pitch`, and `duration` over `rate`. No voice changes its `range`."""
        value = partial(self._value, element)
        contour = value("contour", (), values.contour, style.pitch, hertz)
        seconds = value("duration", None, values.seconds)
        if (contour or seconds) and len(style.phrases) == DEEPEST_PHRASE:
            message = f"Durations and contours may be nested at most {DEEPEST_PHRASE} deep."
            raise self._origin.error(element.start, message)
        pitch = value("pitch", style.pitch, values.pitch, style.pitch, hertz)
        return style._replace(
            speed=value("rate", style.speed, values.rate, style.speed),
            pitch=style.pitch if contour else pitch,
            energy=value("volume", style.energy, values.volume, style.energy),
            phrases=style.phrases + (Phrase(seconds, contour),) * bool(contour or seconds),
        )
