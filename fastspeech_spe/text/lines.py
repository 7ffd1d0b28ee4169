"""The layout of plain text: which lines are headings or items, and how long each rests."""

import re
from collections.abc import Iterator
from dataclasses import replace

from fastspeech_spe.text.characters import roles
from fastspeech_spe.text.draft import Draft, Edit, compiled
from fastspeech_spe.text.rules import word_set
from fastspeech_spe.tokens import GAP, Lead, Span, Word

# Seconds of silence after each, in any kind of document. A sentence has 0.3.
ITEM, PARAGRAPH, HEADING, SCENE, CHAPTER = 0.45, 0.7, 0.9, 1.6, 2.0
BEFORE_HEADING = Lead(rest=0.5)  # on top of what ends there

SHORT_LINE, LONGEST_LINE = 50, 100  # characters; prose is wrapped between the two
_BULLET = r" *(?:[-*+•] |\d\d?[.)] )"
# A line that only parts two scenes, or underlines a heading.
ORNAMENT = r"(?m)^(?=[^\n]*?[-*#~_=+•·⁂§–—∗─-➿])(?:[^\w\n]|_)++$"
_LEADS_ON = word_set("""
    a an the of to in on at by for from with and or but that as is are was were my his her their our
""")


def short_line_ends(text: str, column: int = 0) -> Iterator[Edit]:
    """What to add to each short line with no mark at its end. Wrapped prose flows on.

    `column` is how much of its first line came before `text`.
    """
    lines, end = text.split("\n"), -1
    opens, listing, wrapped = not column, False, False  # what the lines before this one say
    for whole, following in zip(lines, map(str.strip, lines[1:]), strict=False):
        end, line, length = end + len(whole) + 1, whole.strip(), column + len(whole.rstrip())
        words, column = line.split(), 0
        short = bool(line and following) and length <= SHORT_LINE and not wrapped
        if short and re.search(r"[\w%)*]$", line) and words[-1] not in _LEADS_ON:
            few = len(words) <= (5 if listing else 2 * opens) and length <= SHORT_LINE // 2
            fresh = re.match(r"""["'“*]{0,3}(\w)""", following)
            if few or (fresh and (fresh[1].isupper() or fresh[1].isdigit())):
                more = listing and len(following) <= SHORT_LINE and following[-1].isalnum()
                yield end, end, "," if more else "\n"
                opens = True
                continue
        opens, listing = not line, line.endswith(":")
        wrapped = length > SHORT_LINE // 2 and line[-1:].isalpha() and following[:1].islower()
        wrapped = wrapped and len(following) > length - 12


def end_lines(draft: Draft, column: int = 0) -> None:
    """End the headings and items, and put blank lines in place of ornaments."""
    if "\n" in draft.text:
        ornaments = compiled(ORNAMENT).finditer(draft.text)
        draft.edit((*found.span(), "") for found in ornaments if found.start() or not column)
        draft.edit(short_line_ends(draft.text, column))


def is_punctuated(line: str) -> bool:
    return roles(line.rstrip(" )\"'”’»]")[-1:]) in (",", ".", "?", "!") or "…" in line[-3:]


def _is_heading(above: str, line: str, below: list[str], following: str) -> bool:
    """`below` has the wordless lines between it and the `following` one."""
    if re.match("#{1,6} ", line) or (below and re.fullmatch(r" *([-=~])\1{2,} *", below[0])):
        return len(line) <= LONGEST_LINE and not (above.strip() and line[0] != "#")
    if is_punctuated(line) or re.match(_BULLET, line):
        return False
    if below:
        return not above.strip() and len(line) <= LONGEST_LINE
    listed = above.rstrip().endswith(":") or (above.strip() and not is_punctuated(above))
    return not listed and (len(following) > SHORT_LINE or is_punctuated(following))


def with_rests(words: list[Word], spans: list[Span], text: str, before: str, last: bool) -> None:
    """Give the `words` of a passage, at `spans` in its `text`, the rests of its layout.

    `before` is the end of the text so far, and `last` says that none follows.
    """
    text, first = before + text, 0  # the first word of the line
    starts = [len(before) + start for start, _ in spans[1:]] + [len(text)] * (not last)
    for index, following in enumerate(starts[: len(words)]):
        word, end = words[index], text.find("\n", len(before) + spans[index][1], following)
        if end < 0:
            continue
        start, below = text.rfind("\n", 0, end) + 1, text[end:following].split("\n")[1:-1]
        above, line = text[: max(start - 1, 0)].rpartition("\n")[2], text[start:end]
        next_line = text[text.rfind("\n", 0, following) + 1 :].partition("\n")[0]
        ended, rest = word.after not in (GAP, ","), 0.0
        if ended and _is_heading(above, line, below, next_line):
            rest = HEADING
            if start >= len(before) and (first or before):
                words[first] = replace(words[first], lead=BEFORE_HEADING)
        elif any(re.match(ORNAMENT, between) for between in below):
            rest = SCENE
        elif below or (ended and len(line) > LONGEST_LINE):
            rest = PARAGRAPH
        elif ended and (re.match(_BULLET, next_line) or not is_punctuated(line)):
            rest = ITEM
        elif ended and next_line.startswith("  ") and not line.startswith("  "):
            rest = PARAGRAPH
        if rest:
            words[index] = replace(words[index], rest=rest)
            owner = spans.index(spans[index], first)  # of the item's caption
            words[owner] = replace(words[owner], caption=words[owner].caption.rstrip() + "\n")
        first = index + 1
